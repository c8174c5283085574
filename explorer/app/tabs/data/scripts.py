"""The tab's work as Python and as a command. Whatever came from a file is quoted."""

import shlex
from typing import Any

from explorer.app.script import with_imports
from explorer.app.tabs.data.dataset import Source
from explorer.app.tabs.data.study import Study
from explorer.coding.options import flag_words
from explorer.coding.questions import as_keywords

NO_DATA = with_imports(
    'data = ex.read("your-file.csv")\nprint(*data.notes, sep="\\n")\n'
    'fit = ex.infer(data, "plm")\nprint(fit.J, fit.h)\n'
)


def _call(function: str, *arguments: str, **options: Any) -> str:
    given = {name: value for name, value in options.items() if value is not None}
    return f"{function}({', '.join(filter(None, [*arguments, as_keywords(given)]))})"


def _data(source: Source) -> str:
    if not source.example:
        return f"data = {_call('ex.read', repr(source.name), **source.options)}\n"
    lines = f"from explorer.files.examples import EXAMPLES\n\ndata = EXAMPLES[{source.example!r}]"
    lines += ".samples()\n"
    if source.options:
        table = "np.column_stack([data.spins, data.counts]), names=data.names, counts=data.n"
        lines += f"data = {_call('ex.read', table, **source.options)}\n"
    return lines


def _fit(study: Study, method: str) -> str:
    """Statements that define `fit`."""
    if study.dataset.kind == "result":
        return (
            f"result = ex.open_result({study.source.name!r})\n"
            f"fit = next(fit for fit in result.fits if fit.method == {method!r})\n"
        )
    call = _call("ex.infer", "data", repr(method), **study.job("fit", method).options)
    return f"{_data(study.source)}fit = {call}\n"


def model_source(study: Study, method: str) -> str:
    return _fit(study, method) + "model = fit.model()\n"


def script(study: Study) -> str:
    """The fit on show with its errors and checks, and the ranking."""
    focus = study.focus() or next(iter(study.methods), study.offered[0])
    fit, job = study.found("fit", focus), study.job("errors", focus)
    lines = [_fit(study, focus) + "print(fit, fit.J, fit.h, sep='\\n')"]
    if study.dataset.kind == "result":
        return with_imports(f"{lines[0]}\nerrors = result.errors.get(fit.method)\n")
    options = {"l2": job.l2, "independent": job.independent}
    lines += [
        f"errors = {_call('ex.standard_errors', 'data', repr(focus), **options)}",
        "print(errors.message, errors.J, errors.h, sep='\\n')",
    ]
    if fit and fit.ok:
        lines += ["checks = ex.check_fit(data, fit)", "print(checks.share, checks.message)"]
    if study.dataset.kind == "samples":
        solved = [key for key in study.methods if getattr(study.found("fit", key), "ok", True)]
        ranking = _call("ex.rank_methods", "data", repr(solved), **options | {"l2": study.l2})
        lines += [
            f"ranking = {ranking}",
            "for line in ranking:",
            "    print(line.method, line.verdict, line.pseudolikelihood, line.gap, line.gap_error)",
        ]
    return with_imports("\n".join([*lines, ""]))


def command(source: Source, *more: str) -> str:
    """`ising-explorer fit` on this source, with `more` words after the reader's options."""
    path = f"./{source.name}" if source.name.startswith("-") else source.name
    words = [path, *flag_words(source.options), *more, "--out", "result.json"]
    return f"ising-explorer fit {shlex.join(words)}"


def fit_command(study: Study, method: str) -> str:
    job = study.job("errors", method)
    penalty = [] if job.l2 is None else ["--l2", str(job.l2)]
    rows = ["--independent-rows"] if job.independent else []
    return command(study.source, "--method", method, *penalty, "--errors", *rows)
