"""Gibbs sampling of many chains at once, each at a temperature of its own."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.model import Array

Floats = NDArray[np.float32]

_BLOCK = 16
_SPARSE_DENSITY = 0.1
_REACH = np.float32(2**31 + 256)  # just beyond every int32, so that the noise is finite


class Gibbs:
    """A model laid out for sweeps over states of shape (N, chains), in float32.

    Row k of a state is spin `order[k]`. J and h are divided by `scale`, so the model itself is at
    an inverse temperature of `scale`. A sparse model is updated a colour of its graph at a time.
    A dense one takes a matrix product for each block of spins, and then goes through the block.
    `cost` is the work in one chain's sweep, in updates of a spin with few neighbours.
    """

    def __init__(self, J: Array, h: Array, rng: np.random.Generator) -> None:
        self.n, self.rng = len(h), rng
        self.scale = max(np.abs(J).max(), np.abs(h).max(), 1.0)
        self.J: Any = (J / self.scale).astype(np.float32)
        self.J[np.abs(self.J) < 1e-30] = 0  # subnormal numbers are very slow
        self.blocks: list[tuple[slice, Any, list[Floats]]] = []
        if (links := int(np.count_nonzero(self.J))) < _SPARSE_DENSITY * J.size:
            self._lay_out_sparse()
            self.cost = self.n + links // 30
        else:
            self._lay_out_dense()
            self.cost = self.n + self.n**2 // 200
        self.h = (h[self.order] / self.scale).astype(np.float32)

    def _lay_out_sparse(self) -> None:
        from scipy.sparse import csr_array  # slow to import, and dense models do without it

        colours = np.full(self.n, -1)
        for i, row in enumerate(self.J):
            taken = set(colours[row != 0].tolist())
            colours[i] = min(set(range(len(taken) + 1)) - taken)
        self.order = np.argsort(colours, kind="stable")
        self.J = csr_array(self.J[np.ix_(self.order, self.order)])
        for start, stop in pairwise([0, *np.bincount(colours).cumsum()]):
            self.blocks.append((slice(start, stop), self.J[start:stop], []))

    def _lay_out_dense(self) -> None:
        self.order = np.arange(self.n)
        width = _BLOCK if self.n <= 256 else 2 * _BLOCK
        for start in range(0, self.n, width):
            rows = slice(start, start + width)
            earlier = np.tril(self.J[rows, rows])
            others = self.J[rows].copy()
            others[:, rows] -= earlier
            np.fill_diagonal(earlier, 1)
            self.blocks.append((rows, others, [row[: k + 1] for k, row in enumerate(earlier)]))

    def random_states(self, chains: int) -> Floats:
        return np.copysign(np.float32(1), self.noise(self.n, chains))

    def noise(self, rows: int, chains: int) -> Floats:
        """Logistic noise: a spin in the field f is +1 where 2βf + noise is positive."""
        bits = self.rng.bit_generator.random_raw((rows * chains + 1) // 2).view(np.int32)
        x = bits[: rows * chains].astype(np.float32).reshape(rows, chains)
        below = _REACH - x
        x += _REACH
        x /= below
        return np.log(x, out=x)

    def sweep(self, states: Floats, beta: Array | float, fields: bool = True) -> None:
        """Redraw every spin in turn, in place. `beta` is one number, or one for each chain."""
        width = np.maximum(0.5 / np.asarray(beta), 1e-30).astype(np.float32)
        one, total = np.float32(1), np.empty(states.shape[1], np.float32)
        for rows, others, earlier in self.blocks:
            block = states[rows]
            pull = self.noise(*block.shape)
            pull *= width
            if fields:
                pull += self.h[rows, None]
            np.add(pull, others @ states, out=block)
            if not earlier:
                np.copysign(one, block, out=block)
            # Rows before k are new spins by now, and row k is the rest of spin k's pull.
            for k, couplings in enumerate(earlier):
                np.copysign(one, couplings.dot(block[: k + 1], total), block[k])

    def reverse(self, states: Floats, beta: Array | float) -> None:
        """Redraw each chain's overall sign, which single flips cannot do in an ordered state."""
        pull = 2 * np.asarray(beta) * (self.h @ states).astype(float)
        states *= np.copysign(1, pull + self.rng.logistic(size=len(pull))).astype(np.float32)

    def log_weights(self, states: Floats) -> Array:
        """Minus the energy of each chain."""
        pairs = np.einsum("ic,ic->c", self.J @ states, states)
        return 0.5 * pairs.astype(float) + self.h @ states

    def run(self, states: Floats, beta: float) -> Iterator[Floats]:
        """Advance `states` in place for ever, handing them out after each sweep."""
        while True:
            self.sweep(states, beta)
            self.reverse(states, beta)
            yield states
