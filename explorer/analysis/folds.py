"""Splitting samples into folds, without expanding their counts."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.dependence import (
    TURN_OFF,
    Counts,
    block_groups,
    is_time_series,
    random_groups,
    stretches,
)
from explorer.data import Samples
from explorer.inverse.fit import listing

_GROUPS = 2000

Indices = NDArray[np.intp]


class Folds:
    """Piece k is `counts[k]` of the samples in row `rows[k]` of `data`, and lies in `fold[k]`.

    The folds are contiguous for a time series, and otherwise random. `data` lacks the variables
    that are constant once some fold is held out, which no method could fit; the folds are not
    `usable` if too little is left. `groups` are of pieces, and `note` tells the user all this.
    """

    def __init__(
        self, data: Samples, number: int, independent: bool | None, rng: np.random.Generator
    ) -> None:
        if is_time_series(data, independent):
            self.rows, self.counts = np.arange(len(data.spins)), data.counts
            self.fold, self.groups = stretches(data.counts, number), block_groups(data.counts)
            self.note = f"The rows are a time series, so the folds are contiguous. {TURN_OFF}"
        else:
            self.rows, self.fold, self.counts = _deal(data.counts, number, rng)
            self.groups = random_groups(self.counts, _GROUPS, rng)
            self.note = f"The rows were split at random into {number} folds."
        self.data = data
        self.usable = data.size >= 2 * number and self.fold.min() < self.fold.max()
        if not self.usable:
            return
        rare = np.unique(np.concatenate([rest.constant() for rest, _ in self]))
        self.usable = rare.size < data.n
        if rare.size and self.usable:
            self.data = data.select(np.setdiff1d(np.arange(data.n), rare))
            names = listing((data.names[i] for i in rare), rare.size)
            self.note += f" Left out, for changing in one fold at most: {names}."

    def __iter__(self) -> Iterator[tuple[Samples, Indices]]:
        """For each fold: the samples of all the others, and its own pieces."""
        for fold in np.unique(self.fold):
            (held,) = (self.fold == fold).nonzero()
            rest = self.data.counts.copy()
            rest[self.rows[held]] -= self.counts[held]
            yield Samples(self.data.spins, rest, self.data.beta, names=self.data.names), held


def _deal(counts: Counts, number: int, rng: np.random.Generator) -> tuple[Indices, Indices, Counts]:
    """Single rows go round the folds like cards; a larger count is split sample by sample."""
    (single,), (repeated,) = (counts == 1).nonzero(), (counts > 1).nonzero()
    shares = rng.multinomial(counts[repeated], np.full(number, 1 / number))
    row, fold = shares.nonzero()
    return (
        np.concatenate([single, repeated[row]]),
        np.concatenate([rng.permutation(len(single)) % number, fold]),
        np.concatenate([counts[single], shares[row, fold]]),
    )
