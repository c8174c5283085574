"""Whether neighbouring rows are correlated, and which rows may then count as independent."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.counting import merge_rows
from explorer.data import Samples
from explorer.errors import InputError

Counts = NDArray[np.int64]

TURN_OFF = "If the order means nothing, pass independent=True (--independent-rows on the command)."

# Standard deviations from chance, for all variables together and for any one.
_POOLED, _SINGLE = 4, 5.5
_FEWEST_REPEATS = 5  # a rare event that falls twice in a row by chance is many deviations out


def is_time_series(data: Samples, independent: bool | None = None) -> bool:
    """Whether the rows depend on their neighbours, unless `independent` already says.

    A table with counts has no order, and neither have rows that are merely sorted.
    """
    if independent is not None:
        if independent not in (True, False):
            raise InputError(f"independent must be True, False or None, not {independent!r}")
        return not independent
    size = len(data.spins)
    if data.size != size or size < 10:
        return False
    changed = data.spins[1:] != data.spins[:-1]
    changes = changed.sum(axis=0)
    C = data.moments().C
    lagged = C.diagonal() * size / (size - 1) - 2 * changes / (size - 1)
    excess = size * np.abs(np.append(lagged, lagged.sum()))
    chance = size**0.5 * np.append(_SINGLE * C.diagonal(), _POOLED * np.linalg.norm(C))
    if not (excess > np.maximum(chance, 4 * _FEWEST_REPEATS)).any():
        return False
    runs = 1 + np.count_nonzero(changed.any(axis=1))
    return not ((changes == 1).any() and runs == len(merged(data).spins))


def merged(data: Samples) -> Samples:
    """The distinct patterns, with their counts."""
    return Samples(*merge_rows(data.spins, data.counts), data.beta, names=data.names)


def stretches(counts: Counts, number: int) -> NDArray[np.intp]:
    """Each row's place among at most `number` runs of rows, of about equal total count."""
    place = (counts.cumsum() - counts + 0.5) / counts.sum() * number
    return np.unique(place.astype(np.intp), return_inverse=True)[1]


def blocks(counts: Counts) -> NDArray[np.intp]:
    """Each row's block of about √M rows."""
    return stretches(counts, max(math.isqrt(counts.sum()), 2))


class Groups(NamedTuple):
    """Rows in groups whose sums are independent.

    For any centred value x of the rows, the variance of its total is the sum over the groups of
    (Σ weight × x)².
    """

    label: NDArray[np.intp]
    weight: NDArray[np.floating]

    @property
    def number(self) -> int:
        return int(self.label.max()) + 1


def block_groups(counts: Counts) -> Groups:
    label = blocks(counts)
    return Groups(label, counts * math.sqrt(1 + 1 / max(label.max(), 1)))


def random_groups(counts: Counts, most: int, rng: np.random.Generator) -> Groups:
    """For independent rows. Exact up to `most` rows; beyond, a variance is off by √(2/most)."""
    label = rng.permutation(len(counts)) % most
    weight = np.sqrt(counts.astype(np.float64))
    weight *= rng.choice([-1, 1], len(counts))
    return Groups(label, weight)
