"""The pieces of work on a dataset, what each roughly costs, and the methods that suit it."""

from typing import Any, Literal, NamedTuple

from explorer.analysis.checks import check_fit
from explorer.analysis.experiment import Experiment, Series
from explorer.analysis.heldout import held_out
from explorer.analysis.sandwich import MAX_SANDWICH
from explorer.analysis.uncertainty import errors_of
from explorer.app import cost
from explorer.app.tabs.data.dataset import Dataset
from explorer.forward.exact import MAX_EXACT
from explorer.inverse.fit import Fit
from explorer.inverse.inference import infer
from explorer.inverse.methods import TABLE, Method

Kind = Literal["fit", "errors", "checks", "held out"]

BUDGET = 120  # estimated seconds for one job
_UNASKED = 3  # and for the fit of a method that the visitor has not chosen
_HARDER = 5  # rare events make real data slower to fit than a random model's samples
_FOLDS, _RESAMPLES, _MODEL_SAMPLES = 5, 200, 50_000
_TRUSTED = ("plm", "plm-nodewise", "mle", "elasso")
# Mean field comes last, but is the one that always has an answer.
_USUAL = {
    "samples": ("plm", "mle", "elasso", "bethe+dm", "nmf+dm"),
    "moments": ("mle", "bethe+dm", "tap+dm", "nmf+dm"),
}


class Job(NamedTuple):
    """`l2` and `independent` are None where they are the default, or make no difference."""

    kind: Kind
    method: str
    l2: float | None = None
    independent: bool | None = None

    @property
    def options(self) -> dict[str, float]:
        return {} if self.l2 is None else {"l2": self.l2}


class Skipped(NamedTuple):
    """In place of a job's result: it is `too_heavy` for the page, or was lost."""

    message: str
    too_heavy: bool = False


def perform(job: Job, dataset: Dataset, fit: Fit) -> Any:
    """Errors and checks are of the `fit` that an earlier job made."""
    data = dataset.data()
    match job.kind:
        case "fit":
            return infer(data, job.method, **job.options)
        case "errors":
            return errors_of(data, fit, independent=job.independent)
        case "checks":
            return check_fit(data, fit)
        case "held out":
            options: dict[str, Any] = job.options
            return held_out(data, job.method, folds=_FOLDS, independent=job.independent, **options)


def seconds(job: Job, dataset: Dataset) -> float:
    n, method = dataset.n, TABLE[job.method]
    one_pass = dataset.rows * (1e-7 + n * (5e-9 + 2e-11 * n))
    solving = cost.fit_seconds(Experiment(n=n, samples=dataset.patterns or 1), Series(job.method))
    fit = one_pass + solving * (_HARDER if method.needs == "patterns" and n > MAX_EXACT else 1)
    match job.kind:
        case "fit":
            return fit
        case "errors":
            formula = job.method in ("mle", "plm", "plm-nodewise") and n <= MAX_SANDWICH
            return fit * (3 if formula or dataset.kind == "moments" else _RESAMPLES)
        case "checks":
            return 5 * one_pass + cost.data_seconds(Experiment(n=n, samples=_MODEL_SAMPLES))
        case "held out":
            return _FOLDS * (fit + one_pass)


def suitable(dataset: Dataset) -> list[Method]:
    """The methods that can infer couplings from this kind of data, at this N."""
    return [
        method
        for method in TABLE.values()
        if method.couplings != "required"
        and dataset.n <= method.max_n
        and (method.needs == "moments" or dataset.kind == "samples")
    ]


def usual(dataset: Dataset) -> list[str]:
    """The methods to run unasked: the most trusted one that can be afforded, and quick ones."""
    keys = [key for key in _USUAL[dataset.kind] if TABLE[key] in suitable(dataset)]
    if keys[0] == "plm" and seconds(Job("fit", "plm"), dataset) > _UNASKED:
        keys[0] = "plm-nodewise"  # several times quicker, and on so much data nearly the same
    fits = {key: seconds(Job("fit", key), dataset) for key in keys}
    keys = [key for key in keys if fits[key] <= BUDGET] or keys[-1:]
    return [key for key in keys if key in (keys[0], keys[-1]) or fits[key] <= _UNASKED]


def trust(key: str) -> tuple[int, bool]:
    """Sorts methods by how much they are trusted before any is scored."""
    return _TRUSTED.index(key) if key in _TRUSTED else len(_TRUSTED), not TABLE[key].consistent
