"""What the page says about a job's result, or in its place."""

import re

from markupsafe import Markup

from explorer.analysis.dependence import TURN_OFF
from explorer.app.markup import macro
from explorer.app.tabs.data.jobs import Kind, Skipped
from explorer.app.tabs.data.scripts import fit_command
from explorer.app.tabs.data.study import Study

# The engine's messages name options of Python and the command, for which the page has controls.
_ON_THE_PAGE = {
    TURN_OFF: "If the order means nothing, set the rows to Independent.",
    "Give it as size=.": "Enter it as the number of samples.",
}
_NOUNS = {"fit": "fit", "errors": "standard errors", "checks": "checks", "held out": "score"}


def reworded(message: str) -> str:
    for general, own in _ON_THE_PAGE.items():
        message = message.replace(general, own)
    return re.sub("^From ", "Standard errors are from ", message)


def remark(study: Study, kind: Kind, method: str) -> str | Markup:
    """The result's message, or why there is no result."""
    result = study.result(kind, method)
    if result is None:
        if study.dataset.kind == "result":
            return f"The result file holds no {_NOUNS[kind]}."
        return macro("data_parts.html", "working")(f"Computing the {_NOUNS[kind]}…")
    if isinstance(result, Skipped) and result.too_heavy:
        command = fit_command(study, method) if kind in ("fit", "errors") else ""
        return macro("data_parts.html", "too_heavy")(_NOUNS[kind], command)
    return reworded(result.message)
