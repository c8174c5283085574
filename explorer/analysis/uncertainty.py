"""Standard errors of a fit: how far its numbers would move with fresh samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from explorer.analysis.dependence import TURN_OFF, block_groups, blocks, is_time_series, merged
from explorer.analysis.floor import inverse_information
from explorer.analysis.sandwich import MAX_SANDWICH, Sandwich
from explorer.data import Data, Moments, Samples
from explorer.errors import whole
from explorer.inverse.fit import Fit
from explorer.inverse.inference import infer
from explorer.inverse.methods import TABLE
from explorer.inverse.prior import named_pairs
from explorer.inverse.tables import pair_tables
from explorer.model import Array, pairs

Variances = list[Array]  # of βJ, of βh, and of the field for 0/1 variables

_HEAVY = 1e8  # rows × N², beyond which hundreds of fits take too long
_RESAMPLES, _HEAVY_RESAMPLES = 200, 50


@dataclass(frozen=True, eq=False)
class StandardErrors:
    """The standard errors of a fit's `J` and `h`, and a `message` on how they were found.

    `h01` is that of 2h_i − 2Σ_j J_ij, the field for 0/1 variables, whose couplings are 4J.
    An error that cannot be had is NaN, and the message says why.
    """

    J: Array
    h: Array
    h01: Array
    message: str


def standard_errors(
    data: Data, method: str, *, independent: bool | None = None, seed: int = 0, **options: Any
) -> StandardErrors:
    """The sampling noise in `infer(data, method, **options)`.

    `mle` has the inverse Fisher information, `plm` the sandwich, and the others a bootstrap. Rows
    that are correlated with their neighbours are taken in blocks of about √M; `independent`
    overrides the test for that, either way.
    """
    return errors_of(data, infer(data, method, **options), independent=independent, seed=seed)


def errors_of(
    data: Data, fit: Fit, *, independent: bool | None = None, seed: int = 0
) -> StandardErrors:
    """`standard_errors`, for a `fit` that has already been made to `data`."""
    rng = np.random.default_rng(whole("seed", seed))
    dependent = isinstance(data, Samples) and is_time_series(data, independent)
    if isinstance(data, Moments) and data.model is not None and fit.ok:
        return _uniform(data.n, 0.0, "Exact statistics have no sampling noise.")
    if reason := _obstacle(data, fit):
        return _uniform(data.n, np.nan, f"No standard errors: {reason}")
    if isinstance(data, Samples) and not dependent:
        data = merged(data)
    try:
        with np.errstate(all="ignore"):
            variances, message = _variances(data, fit, dependent, rng)
    except np.linalg.LinAlgError:
        reason = (
            "the data leave some combination of couplings free. Raise l2, or take more samples."
        )
        return _uniform(data.n, np.nan, f"No standard errors: {reason}")
    if dependent:
        message += (
            " Neighbouring rows are correlated, as in a time series, so they were taken in blocks"
            f" of about {round((data.size or 0) ** 0.5):,}. {TURN_OFF}"
        )
    if fit.method != "mle" and "couplings" not in fit.options:
        message += _widen_unseen(data.moments(), variances)
    J, h, h01 = (np.sqrt(variance) / data.beta for variance in variances)
    J[np.isnan(fit.J)] = h[np.isnan(fit.h)] = h01[np.isnan(fit.h)] = np.nan
    np.fill_diagonal(J, 0)
    return StandardErrors((J + J.T) / 2, h, h01, message)


def _uniform(n: int, value: float, message: str) -> StandardErrors:
    J = np.full((n, n), value)
    np.fill_diagonal(J, 0)
    return StandardErrors(J, np.full(n, value), np.full(n, value), message)


def _obstacle(data: Data, fit: Fit) -> str:
    if not fit.ok and (isinstance(data, Moments) or np.isnan(fit.J[pairs(data.n)]).all()):
        return f"the fit is {fit.status}. {fit.message}"
    if data.size is None:
        return "the number of samples behind these moments is unknown. Give it as size=."
    if isinstance(data, Moments) and fit.method != "mle":
        return "a bootstrap needs the samples themselves. With moments alone, try mle."
    return ""


def _variances(
    data: Data, fit: Fit, dependent: bool, rng: np.random.Generator
) -> tuple[Variances, str]:
    if isinstance(data, Moments) or (fit.ok and fit.method == "mle"):
        return _fisher(data, fit, dependent), "From the inverse Fisher information."
    heavy = len(data.spins) * data.n**2 > _HEAVY
    analytic = fit.method == "plm" or (fit.method == "plm-nodewise" and heavy)
    if analytic and fit.ok and not fit.options["l1"] and data.n <= MAX_SANDWICH:
        J, h, joint = data.beta * fit.J, data.beta * fit.h, fit.method == "plm"
        changes = Sandwich(data, J, h, fit.options["l2"], joint).changes(dependent, rng)
        return _sum_of_squares(changes), "From the sandwich estimate."
    slow = heavy and (TABLE[fit.method].needs == "patterns" or data.n > 100)
    return _bootstrap(data, fit, dependent, _HEAVY_RESAMPLES if slow else _RESAMPLES, rng)


def _with_zero_one(J: Array, h: Array) -> list[Array]:
    # A variable that was left out of a fit has no couplings there.
    return [J, h, 2 * h - 2 * np.nansum(J, axis=1)]


def _sum_of_squares(changes: Iterable[tuple[Array, Array]]) -> Variances:
    totals: list[Any] = [0.0, 0.0, 0.0]
    for J, h in changes:
        totals = [t + np.vecdot(x, x) for t, x in zip(totals, _with_zero_one(J, h), strict=True)]
    if not np.isfinite(totals[2]).all():
        raise np.linalg.LinAlgError
    return totals


def _fisher(data: Data, fit: Fit, dependent: bool) -> Variances:
    n, size, (i, j) = data.n, data.size or 0, pairs(data.n)
    inverse = inverse_information(fit.model()) / size
    if isinstance(data, Samples) and dependent:
        groups = block_groups(data.counts)
        edges = np.flatnonzero(np.diff(groups.label)) + 1
        spins, weights = np.split(data.spins, edges), np.split(groups.weight, edges)
        sums = np.array(
            [[*w @ s, *((s.T * w) @ s)[i, j]] for s, w in zip(spins, weights, strict=True)]
        )
        shares = np.bincount(groups.label, data.counts) / size
        changes = inverse @ (sums - np.outer(shares, sums.sum(axis=0))).T
    else:
        changes = np.linalg.cholesky(inverse)
    J = np.zeros((n, n, changes.shape[1]))
    J[i, j] = J[j, i] = changes[n:]
    return _sum_of_squares([(J, changes[:n])])


def _resamples(data: Samples, dependent: bool, rng: np.random.Generator) -> Iterator[Samples]:
    block = blocks(data.counts) if dependent else None
    while True:
        if block is None:
            counts = rng.multinomial(data.size, data.counts / data.size)
        else:
            number = block[-1] + 1
            counts = data.counts * rng.multinomial(number, np.full(number, 1 / number))[block]
        yield Samples(data.spins, counts, data.beta)


def _bootstrap(
    data: Samples, fit: Fit, dependent: bool, rounds: int, rng: np.random.Generator
) -> tuple[Variances, str]:
    """Each number's variance over the resamples that gave it; NaN if a third or fewer did."""
    centres = _with_zero_one(fit.J, fit.h)
    sums, failed = [np.zeros((3, *centre.shape)) for centre in centres], 0
    for resample in islice(_resamples(data, dependent, rng), rounds):
        again = infer(resample, fit.method, **fit.options)
        failed += not again.ok
        for total, centre, x in zip(sums, centres, _with_zero_one(again.J, again.h), strict=True):
            change = data.beta * np.nan_to_num(x - centre)
            total += [np.isfinite(x), change, change**2]
    variances = [
        np.where(count > rounds / 3, np.abs(second - first**2 / count) / (count - 1), np.nan)
        for count, first, second in sums
    ]
    message = f"From a bootstrap of {rounds} resamples, which shows noise and not a method's bias."
    if failed:
        message += (
            f" The fit failed, wholly or in part, on {failed} of them; the errors come from the"
            " numbers that were found, and may be too small."
        )
    return variances, message


def _widen_unseen(moments: Moments, variances: Variances) -> str:
    """No resample or score can show the noise of a joint state that never occurred.

    Such a pair gets at least the variance of its lone 2×2 table, with ½ added to each cell.
    """
    cells = np.nan_to_num(pair_tables(moments.m, moments.C)) * (moments.size or 0)
    lone = (1 / (cells + 0.5)).sum(axis=(0, 1)) / 16
    extra = np.where(cells.min(axis=(0, 1)) < 0.5, np.fmax(lone - variances[0], 0), 0)
    np.fill_diagonal(extra, 0)
    variances[0] += extra
    variances[1] += extra @ moments.m**2
    variances[2] += extra @ (2 + 2 * moments.m) ** 2
    if widened := named_pairs(extra > 0, moments.names):
        return f" Some joint state never occurs, so the errors were widened, for {widened}."
    return ""
