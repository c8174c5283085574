"""Ranking methods with no truth: by how well each fit predicts rows that it has not seen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.dependence import Counts, Groups
from explorer.analysis.folds import Folds
from explorer.analysis.verdict import clearly_positive
from explorer.data import Data, Samples
from explorer.errors import InputError, choice, whole
from explorer.forward.exact import MAX_EXACT, absorbed, marginals
from explorer.inverse.fit import Status
from explorer.inverse.inference import OPTION_CHECKS, infer
from explorer.inverse.methods import Method, lookup
from explorer.model import Array, IsingModel, Spins

_BLOCK_CELLS = 2**17
_NEGLIGIBLE = 4  # nats over all the data; a smaller gap is within the noise of the folds


@dataclass(frozen=True, eq=False)
class Score:
    """A mean logarithm of a probability, in nats per variable; a coin scores −0.693.

    The squares of `noise` sum to the mean's variance. Scores on the same folds subtract term by
    term, which gives the much smaller error of their difference.
    """

    mean: float
    noise: Array

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.noise))

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.mean - other.mean, self.noise - other.noise)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One method's scores over `cells` values. A failed method has none, nor N > 30 a likelihood.

    `note` is about the folds, and so is the same for every method.
    """

    method: str
    status: Status
    message: str = ""
    note: str = ""
    pseudolikelihood: Score | None = None
    likelihood: Score | None = None
    cells: int = 0


class Standing(NamedTuple):
    """A line of the ranking; `verdict` is `best`, `tied` (with the best), `worse` or `failed`.

    `gap` is how far the method is behind the best. A number that it lacks is NaN.
    """

    method: str
    verdict: str
    pseudolikelihood: float
    pseudolikelihood_error: float
    likelihood: float
    likelihood_error: float
    gap: float
    gap_error: float
    status: Status
    message: str
    note: str


def rank_methods(data: Data, methods: Iterable[str], **options: Any) -> list[Standing]:
    """`rank` the `held_out` scores of `methods`. Each is given the options that it takes."""
    entries = dict.fromkeys(map(lookup, [methods] if isinstance(methods, str) else methods))
    for name in options:
        choice("option", name, ("folds", "independent", "seed", *OPTION_CHECKS))

    def taken(method: Method) -> dict[str, Any]:
        return {k: v for k, v in options.items() if k in method.options or k not in OPTION_CHECKS}

    return rank(held_out(data, method.key, **taken(method)) for method in entries)


def rank(results: Iterable[HeldOut], by: str = "pseudolikelihood") -> list[Standing]:
    """Order results from the same data, folds and seed, best first and failures last."""
    choice("score", by, ("pseudolikelihood", "likelihood"))
    results = sorted(results, key=lambda result: -getattr(getattr(result, by), "mean", -math.inf))
    scored = [result for result in results if result.status == "ok"]
    if any(getattr(result, by) is None for result in scored):
        raise InputError(f"the likelihood goes up to N = {MAX_EXACT}: rank by pseudolikelihood")
    if len({(result.cells, len(getattr(result, by).noise)) for result in scored}) > 1:
        raise InputError("these scores are not from the same data and folds")
    standings = []
    for result in results:
        gap, verdict = None, "failed"
        if result.status == "ok":
            gap = getattr(scored[0], by) - getattr(result, by)
            behind = gap.mean * result.cells > _NEGLIGIBLE
            behind = behind and clearly_positive(gap.mean, gap.error, len(gap.noise))
            verdict = "best" if result is scored[0] else "worse" if behind else "tied"
        standings.append(
            Standing(
                result.method,
                verdict,
                *_numbers(result.pseudolikelihood),
                *_numbers(result.likelihood),
                *_numbers(gap),
                result.status,
                result.message,
                result.note,
            )
        )
    return standings


def _numbers(score: Score | None) -> tuple[float, float]:
    return (math.nan, math.nan) if score is None else (score.mean, score.error)


def held_out(
    data: Data,
    method: str,
    *,
    folds: int = 5,
    independent: bool | None = None,
    seed: int = 0,
    **options: Any,
) -> HeldOut:
    """Score each fold by the fit to the others. A fit that fails on any fold fails the method."""
    lookup(method)
    if not isinstance(data, Data):
        raise InputError(f"data must be Samples, not {type(data).__name__}")
    folds, rng = whole("folds", folds, 2, 100), np.random.default_rng(whole("seed", seed))
    if not isinstance(data, Samples):
        return HeldOut(method, "unsupported", "Holding rows out needs the samples themselves.")
    split = Folds(data, folds, independent, rng)
    if not split.usable:
        reason = f"The samples are too few, or too alike, to split into {folds} folds."
        return HeldOut(method, "undetermined", reason)
    data = split.data
    logs = np.zeros((2, len(split.rows)))
    for k, (training, held) in enumerate(split, 1):
        fit = infer(training, method, **options)
        if not fit.ok:
            return HeldOut(method, fit.status, f"Fold {k} of {folds}: {fit.message}", split.note)
        logs[:, held] = _log_probabilities(fit.model(), data.spins[split.rows[held]])
    pseudo, full = (_score(values / data.n, split.counts, split.groups) for values in logs)
    exact = data.n <= MAX_EXACT
    return HeldOut(
        method, "ok", "", split.note, pseudo, full if exact else None, data.size * data.n
    )


def _log_probabilities(model: IsingModel, spins: Spins) -> Array:
    """Each row's log pseudo-likelihood and log likelihood; the second is NaN above N = 30."""
    J, h = absorbed(model)
    logs, step = np.empty((2, len(spins))), _BLOCK_CELLS // model.n
    for start in range(0, len(spins), step):
        block = spins[start : start + step].astype(float)
        aligned = block * (block @ J + h)
        logs[1, start : start + step] = (aligned.sum(axis=1) + block @ h) / 2
        # ln(1 + e^(−2z)), in a form that cannot overflow
        losses = np.log1p(np.exp(-2 * np.abs(aligned))) - 2 * np.minimum(aligned, 0)
        logs[0, start : start + step] = -losses.sum(axis=1)
    logs[1] -= marginals(J, h).log_z if model.n <= MAX_EXACT else np.nan
    return logs


def _score(values: Array, counts: Counts, groups: Groups) -> Score:
    mean = float(np.average(values, weights=counts))
    return Score(mean, np.bincount(groups.label, groups.weight * (values - mean)) / counts.sum())
