"""Exact, independent samples of up to 30 spins, as counts.

M samples are dealt out spin by spin: those that share their first k spins split binomially on
the next. So the work follows the number of distinct patterns, however large M is.
"""

import numpy as np
from numpy.typing import NDArray

from explorer.forward.exact import all_states, marginals, third_sizes
from explorer.model import Array

Integers = NDArray[np.int64]

_BLOCK_CELLS = 2**16
_WIDEST_SAFE_RANGE = 500  # of a logarithm whose exponential must not underflow


def draw(
    J: Array, h: Array, size: int, rng: np.random.Generator
) -> tuple[NDArray[np.uint64], Integers]:
    """The bit codes of the patterns drawn and their counts, with β absorbed in J and h.

    The first two thirds of the spins come from their exact marginal, and the last given those.
    """
    a, b, _ = third_sizes(len(h))
    known = a + b
    codes, counts = _deal(marginals(J, h).tables[0].T.reshape(1, -1), np.array([size]), rng)
    from_a, from_b = all_states(a) @ J[:a, known:], all_states(b) @ J[a:known, known:] + h[known:]
    last = _LastThird(J[known:, known:])
    step = max(_BLOCK_CELLS // len(last.low), 1)
    parts = []
    for start in range(0, len(codes), step):
        block = codes[start : start + step]
        fields = from_a[block & (2**a - 1)] + from_b[block >> a]
        rows, states, dealt = last.draw(fields, counts[start : start + step], rng)
        parts.append((block[rows] | states << known, dealt))
    codes, counts = map(np.concatenate, zip(*parts, strict=True))
    return codes.view(np.uint64), counts


class _LastThird:
    """One small model in many different fields, drawn in two halves: `low`, then `high`."""

    def __init__(self, J: Array) -> None:
        n, states = len(J), all_states(len(J))
        energies = 0.5 * np.vecdot(states @ J, states)
        # Summing out `high` by a matrix product could underflow, so a cold model has none.
        self.split = (n + 1) // 2 if np.ptp(energies) < _WIDEST_SAFE_RANGE else n
        self.low, self.high = all_states(self.split), all_states(n - self.split)
        table = energies.reshape(len(self.high), len(self.low))
        self.peaks = table.max(axis=0)[:, None]
        self.links = _relative(table).T.copy()

    def draw(
        self, fields: Array, counts: Integers, rng: np.random.Generator
    ) -> tuple[Integers, Integers, Integers]:
        """For each pattern drawn: its row of `fields`, its code and its count."""
        high = _relative(self.high @ fields.T[self.split :])
        low = _relative(self.low @ fields.T[: self.split] + self.peaks) * (self.links @ high)
        cells, counts = _deal(low.T, counts, rng)
        rows, lows = np.divmod(cells, len(self.low))
        weights = high.T.copy().take(rows, axis=0)
        weights *= self.links.take(lows, axis=0)
        cells, counts = _deal(weights, counts, rng)
        parents, highs = np.divmod(cells, len(self.high))
        return rows[parents], lows[parents] | highs << self.split, counts


def _relative(log_weights: Array) -> Array:
    """Weights relative to the greatest of their column."""
    return np.exp(log_weights - log_weights.max(axis=0))


def _deal(weights: Array, counts: Integers, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """Share each row's count among its 2^k cells: the flat indices that get any, and how many.

    Unlike `rng.multinomial`, this skips empty halves and leaves no rounding to the last cell.
    """
    sums = [weights.ravel()]
    while len(sums[-1]) > len(weights):
        sums.append(sums[-1][0::2] + sums[-1][1::2])
    nodes = np.arange(len(weights))
    for parents, children in zip(sums[:0:-1], sums[-2::-1], strict=True):
        chance = children[2 * nodes + 1] / parents[nodes]
        second = (rng.random(len(nodes)) < chance).astype(np.int64)
        (several,) = (counts > 1).nonzero()
        second[several] = rng.binomial(counts[several], chance[several])
        # A node moves to one child, and is copied to the first where both children get some.
        (both,) = ((second > 0) & (second < counts)).nonzero()
        nodes = np.concatenate([2 * nodes + (second > 0), 2 * nodes[both]])
        counts = np.concatenate([counts, counts[both] - second[both]])
        counts[both] = second[both]
    return nodes, counts
