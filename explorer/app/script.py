"""Short Python scripts that reproduce what the page shows."""

from dataclasses import fields

from explorer.analysis.experiment import Experiment
from explorer.app.session import Session

_ALWAYS = ("graph", "n", "sigma", "beta", "seed", "methods")
_IMPORTS = {"replace(": "from dataclasses import replace\n\n", "np.": "import numpy as np\n"}


def with_imports(body: str) -> str:
    imports = "".join(line for use, line in _IMPORTS.items() if use in body)
    return f"{imports}import explorer as ex\n\n{body}"


def experiment_source(session: Session) -> str:
    """Statements that define `experiment` as it is on the page."""
    experiment, default = session.settings.experiment, Experiment()
    own = experiment.template is not None
    arguments = "".join(
        f"    {name}={getattr(experiment, name)!r},\n"
        for name in (entry.name for entry in fields(Experiment))
        if name != "template"
        and (name in _ALWAYS or getattr(experiment, name) != getattr(default, name))
        and not (own and name in ("graph", "n"))
    )
    call = "replace(\n    ex.Experiment.of(model),\n" if own else "ex.Experiment(\n"
    return f"{session.own_model_source if own else ''}experiment = {call}{arguments})\n"


def instance_script(session: Session, more: str = "") -> str:
    """The current instance's `model`, `data` and `outcomes`, their table, and then `more`."""
    return with_imports(
        experiment_source(session) + "model = experiment.model()\n"
        "data = experiment.data(model)\n"
        "outcomes = experiment.evaluate(model, data)\n"
        "for outcome in outcomes:  # outcome.fit holds J, h and Lambda\n"
        "    print(outcome.series.label, outcome.fit.status, outcome.error_J, outcome.error_h)\n"
        + more
    )
