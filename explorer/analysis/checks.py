"""A fitted model against the data, on statistics that it was and was not fitted to."""

import math
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from explorer.analysis.dependence import merged
from explorer.data import Data, Moments, Patterns, Samples
from explorer.errors import InputError, whole
from explorer.forward.exact import (
    MAX_EXACT,
    MAX_TABULATED,
    absorbed,
    exact_moments,
    exact_patterns,
    marginals,
)
from explorer.forward.sampling import sample
from explorer.inverse.fit import Fit
from explorer.model import Array, IsingModel, pairs

MAX_TRIPLETS = 1000

_EXACT_DRAWS, _CHAIN_DRAWS = 200_000, 50_000
_MOST_SEEN_ONCE = 0.1  # their share of the samples estimates the weight of patterns never seen
_LARGEST_BIAS = 0.25  # of the data's entropy, as a share of the multi-information

Indices = NDArray[np.intp]


class Comparison(NamedTuple):
    """A statistic of the `data` and of the `model`; row k of `where` says of what."""

    where: Indices
    data: Array
    model: Array

    @property
    def rms(self) -> float:
        return math.sqrt(((self.data - self.model) ** 2).sum() / max(len(self.data), 1))


@dataclass(frozen=True, eq=False)
class Checks:
    """Means, connected correlations of pairs and triplets, and P(k variables are +1).

    `share` is of the multi-information. What cannot be had is None or NaN; `message` says why.
    """

    means: Comparison
    pairs: Comparison
    triplets: Comparison | None
    active: Comparison | None
    share: float
    message: str


def check_fit(data: Data, fit: Fit | IsingModel, seed: int = 0) -> Checks:
    """Compare a model with the data. Above N = 19 the triplets are a random 1,000."""
    model, seed = _model_for(data, fit), whole("seed", seed)
    n, seen, notes = data.n, _patterns(data), []
    if n <= MAX_TABULATED:
        expected = exact_patterns(model)
    elif seen or n > MAX_EXACT:
        drawn = sample(model, _EXACT_DRAWS if n <= MAX_EXACT else _CHAIN_DRAWS, seed=seed)
        expected = drawn.patterns()
        what = "triplets and activity" if n <= MAX_EXACT else "statistics"
        notes += [f"The model's {what} are from {drawn.size:,} samples of it.", drawn.warning]
    ours, theirs = data.moments(), exact_moments(model) if n <= MAX_EXACT else expected.moments()
    means = Comparison(np.arange(n)[:, None], ours.m, theirs.m)
    twos = Comparison(np.column_stack(pairs(n)), ours.C[pairs(n)], theirs.C[pairs(n)])
    if seen is None:
        notes.append("The other checks need the samples themselves, not only their moments.")
        return Checks(means, twos, None, None, math.nan, " ".join(filter(None, notes)))
    sites = _triplets(n, np.random.default_rng(seed))
    threes = Comparison(sites, _third_moments(seen, sites), _third_moments(expected, sites))
    active = Comparison(np.arange(n + 1)[:, None], _activity(seen), _activity(expected))
    share, doubt = _share(seen, ours, model)
    return Checks(means, twos, threes, active, share, " ".join(filter(None, [*notes, doubt])))


def _model_for(data: Data, fit: Fit | IsingModel) -> IsingModel:
    if not isinstance(data, Data) or not isinstance(fit, Fit | IsingModel):
        raise InputError("expected Samples or Moments, then a Fit or an IsingModel")
    model = fit.model() if isinstance(fit, Fit) else fit
    if model.n != data.n:
        raise InputError(f"the model has {model.n} variables, and the data have {data.n}")
    return model


def _patterns(data: Data) -> Patterns | None:
    if isinstance(data, Samples):
        return merged(data).patterns()
    return exact_patterns(data.model) if data.model and data.n <= MAX_TABULATED else None


def _triplets(n: int, rng: np.random.Generator) -> Indices:
    if math.comb(n, 3) <= MAX_TRIPLETS:
        return np.array(list(combinations(range(n), 3)), np.intp).reshape(-1, 3)
    chosen: set[tuple[int, ...]] = set()
    while len(chosen) < MAX_TRIPLETS:
        chosen.add(tuple(sorted(rng.choice(n, 3, replace=False))))
    return np.array(sorted(chosen))


def _third_moments(patterns: Patterns, sites: Indices) -> Array:
    columns, weights = np.ascontiguousarray(patterns.spins.T), patterns.weights
    moments = patterns.moments()
    m, C, (i, j, k) = moments.m, moments.C, sites.T
    raw = np.array([(columns[a] * columns[b] * columns[c]) @ weights for a, b, c in sites])
    return raw - m[i] * C[j, k] - m[j] * C[i, k] - m[k] * C[i, j] - m[i] * m[j] * m[k]


def _activity(patterns: Patterns) -> Array:
    active = (patterns.spins > 0).sum(axis=1)
    return np.bincount(active, patterns.weights, patterns.n + 1).astype(float)


def _share(seen: Patterns, moments: Moments, model: IsingModel) -> tuple[float, str]:
    """1 − KL(data ‖ model) / KL(data ‖ independent variables), or NaN and the reason.

    For `mle` this is (S₁ − S₂)/(S₁ − S), of Schneidman et al., Nature 440, 1007 (2006).
    """
    refusal = "No share of the multi-information:"
    if seen.n > MAX_EXACT:
        return math.nan, f"{refusal} it goes up to N = {MAX_EXACT}. Choose fewer variables."
    once = seen.weights[seen.weights < 1.5 / seen.size].sum()
    if once > _MOST_SEEN_ONCE:
        return math.nan, (
            f"{refusal} {once:.0%} of the samples are patterns seen only once, so the data's"
            " entropy is unknown. Choose fewer variables."
        )
    m, (J, h) = moments.m, absorbed(model)
    independent = scipy.special.entr([(1 + m) / 2, (1 - m) / 2]).sum()
    information = independent - scipy.special.entr(seen.weights).sum()
    bias = (len(seen.weights) - 1) / (2 * seen.size)
    if information < max(bias / _LARGEST_BIAS, 1e-12):
        return math.nan, f"{refusal} the variables are too near independent for this many samples."
    log_likelihood = h @ m + np.vdot(J, moments.C + np.outer(m, m)) / 2 - marginals(J, h).log_z
    return float((log_likelihood + independent) / information), ""
