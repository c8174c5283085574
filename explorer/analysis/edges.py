"""A fit's edges against the true graph. A pair with no estimate is never an edge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.errors import InputError, number
from explorer.model import Array, pairs

Pairs = NDArray[np.intp]


class Edges(NamedTuple):
    """Each is an array of (i, j) rows, with i < j."""

    found: Pairs
    missed: Pairs
    spurious: Pairs


class PrecisionRecall(NamedTuple):
    """Point k is what `edges_at` gives at `threshold[k]`. Recall is NaN if no edge is true."""

    threshold: Array
    precision: Array
    recall: Array

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)


def edges_at(J: ArrayLike, truth: ArrayLike, threshold: float) -> Edges:
    """Sort the pairs with |J| above `threshold`, and the true edges, into three kinds."""
    strength, real = _by_pair(J, truth)
    kept = strength > number("threshold", threshold, 0)
    ends = np.column_stack(pairs(len(np.asarray(J))))
    return Edges(ends[kept & real], ends[~kept & real], ends[kept & ~real])


def precision_recall(J: ArrayLike, truth: ArrayLike) -> PrecisionRecall:
    """The curve as the threshold on |J| falls to 0. Pairs of equal strength enter together."""
    strength, real = _by_pair(J, truth)
    order = np.argsort(-strength)
    next_strength = np.append(strength[order][1:], 0)
    (last,) = (strength[order] > next_strength).nonzero()
    found = real[order].cumsum()[last]
    return PrecisionRecall(next_strength[last], found / (last + 1), found / (real.sum() or np.nan))


def _by_pair(J: ArrayLike, truth: ArrayLike) -> tuple[Array, NDArray[np.bool_]]:
    J, truth = np.asarray(J, float), np.asarray(truth, float)
    if J.ndim != 2 or not J.shape == truth.shape == J.T.shape:
        raise InputError(f"expected two N×N matrices, not shapes {J.shape} and {truth.shape}")
    upper = pairs(len(J))
    return np.nan_to_num(np.abs(J[upper])), truth[upper] != 0
