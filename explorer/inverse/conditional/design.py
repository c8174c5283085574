"""The data as the regressions see them, and the way back to J and h.

Each spin is recoded as x = 1 for its rarer value and 0 for the other. Sums over a rare event then
hold no terms that must cancel, which keeps their digits, and they visit few rows. The parameters
are a row per spin, [K_i1 … K_iN, a_i], and a_i + Σ_j K_ij x_j is the log odds of x_i = 1.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.counting import merge_rows
from explorer.data import Patterns
from explorer.inverse.prior import rarest_cells
from explorer.model import Array

Floats = NDArray[np.floating[Any]]

_GLANCE = 1024  # rows that are looked at to see whether patterns repeat
_SMALL = 2**14  # cells, below which a pass is mostly overhead


class Design:
    """`rare` (rows × N) says where x = 1, and the rows' `weights` sum to 1."""

    def __init__(self, data: Patterns) -> None:
        data = _merged(data)
        self.n, self.size, self.weights = data.n, data.size, data.weights
        self.moments = data.moments()
        self.signs = np.where(self.moments.m > 0, -1, 1).astype(np.int8)
        self.rare = data.spins == self.signs
        self.small = self.rare.size <= _SMALL
        self.even = bool(self.weights.min() == self.weights.max())
        self.means = (1 - np.abs(self.moments.m)) / 2
        self.spreads = np.sqrt(self.moments.C.diagonal()) / 2
        signed = 2 * self.spreads * self.signs
        self.correlations: Array = self.moments.C / signed / signed[:, None]

    def blocks(self, dtype: type, step: int) -> Iterator[tuple[Floats, Floats]]:
        """x and the weights, about `step` rows at a time."""
        step = max(step, 512)
        for start in range(0, len(self.rare), step):
            rows = slice(start, start + step)
            yield self.rare[rows].view(np.int8).astype(dtype), self.weights[rows].astype(dtype)

    @cached_property
    def observed(self) -> Array:
        """The means of x_i x_j and of x_i, laid out like the parameters."""
        means, spreads = self.means[:, None], self.spreads[:, None]
        return np.hstack([self.correlations * spreads * spreads.T + means * means.T, means])

    @cached_property
    def products(self) -> Array:
        """x_j x_k for each row, flattened over j and k. For small data only."""
        return (self.rare[:, :, None] & self.rare[:, None, :]).reshape(-1, self.n**2).astype(float)

    @cached_property
    def precision(self) -> Array | None:
        """The inverse of `correlations`, or None where that is singular."""
        try:
            inverse = np.asarray(np.linalg.inv(self.correlations), np.float64)
        except np.linalg.LinAlgError:
            return None
        return inverse if 0 < inverse.diagonal().min() <= inverse.diagonal().max() < 1e11 else None

    @cached_property
    def rarest(self) -> Array:
        """The probability of each pair's rarest joint state."""
        return rarest_cells(self.moments)

    @cached_property
    def mild(self) -> bool:
        """Whether no direction can be so flat that a short step would hide a long way to go."""
        return bool(
            self.size >= 10 * self.n
            and self.precision is not None
            and self.precision.diagonal().max() < 5
            and self.rarest.min() > max(1e-3, 5 / self.size)
        )

    def independent(self) -> Array:
        """The parameters of independent spins with the data's means."""
        return self.parameters(np.zeros((self.n, self.n)), np.arctanh(self.moments.m))

    def parameters(self, J: Array, h: Array) -> Array:
        J = J * self.signs * self.signs[:, None]
        return np.column_stack([4 * J, 2 * (h * self.signs - J.sum(axis=1))])

    def model(self, theta: Array) -> tuple[Array, Array]:
        """J, whose row i is spin i's own estimate, and h."""
        J = theta[:, :-1] / 4
        return J * self.signs * self.signs[:, None], self.signs * (theta[:, -1] / 2 + J.sum(axis=1))


def extent(step: Array) -> Array:
    """The most that each row of `step` changes any J or h, as a column."""
    couplings = step[:, :-1]
    field = np.abs(2 * step[:, -1:] + couplings.sum(axis=1, keepdims=True))
    return np.maximum(np.abs(couplings).max(axis=1, keepdims=True), field) / 4


def _merged(data: Patterns) -> Patterns:
    """Repeated rows as one, where there are enough of them to repay the sorting."""
    if data.size == np.inf:
        return data
    glance = data.spins[:: -(len(data.spins) // -_GLANCE)]
    if len(merge_rows(glance, np.ones(len(glance)))[0]) > 0.99 * len(glance):
        return data
    return Patterns(*merge_rows(data.spins, data.weights), data.size, data.names)
