"""Each spin's loss and penalties, with their derivatives, in one pass over the rows.

With z = s_i(h_i + Σ_j J_ij s_j), the losses are mean ln(1 + e^(−2z)) (`logistic`), mean e^(−z)
(`exponential`) and ln mean e^(−z) (`log-exponential`).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from explorer.inverse.conditional.design import Design, Floats
from explorer.model import Array

Mask = NDArray[np.bool_]

_PASS_CELLS = 2**15  # a block and its few companions stay in the processor's cache


class Point(NamedTuple):
    """Parameters, a row per spin, with each row's loss and the gradient of its loss and ridge.

    `loss` is a column. It is NaN after the quickest kind of pass, which finds only the gradient.
    """

    theta: Array
    loss: Array
    gradient: Array

    def rows(self, chosen: Mask) -> "Point":
        return Point(self.theta[chosen], self.loss[chosen], self.gradient[chosen])


@dataclass(frozen=True, eq=False)
class Objective:
    """Loss + ½ ridge Σ_j K_ij² + Σ_j lasso_ij |K_ij| for each spin i in `spins`.

    A `joint` objective is the sum over all spins, with one symmetric K.
    """

    design: Design
    loss: str
    joint: bool
    spins: NDArray[np.intp]
    ridge: float = 0.0
    lasso: Array | None = None
    dtype: type = np.float64

    def rows(self, chosen: Mask) -> Self:
        lasso = None if self.lasso is None else self.lasso[chosen]
        return replace(self, spins=self.spins[chosen], lasso=lasso)

    @cached_property
    def others(self) -> Mask:
        """Which couplings exist: all but a spin's own."""
        return self.spins[:, None] != np.arange(self.design.n)

    def total(self, terms: Array) -> Array:
        """Sums over each separate problem: a column of one entry per spin, or one in all."""
        return np.add.reduce(terms, None if self.joint else 1, keepdims=True)

    def largest(self, terms: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduce(terms, None if self.joint else 1, keepdims=True)

    def value(self, point: Point) -> Array:
        K = point.theta[:, :-1]
        penalty = self.ridge / 2 * K * K
        if self.lasso is not None:
            penalty += self.lasso * np.abs(K)
        return self.total(point.loss) + self.total(penalty)

    def at(self, theta: Array) -> Point:
        """One pass over the rows."""
        if self.loss == "logistic" and self.dtype is np.float32 and self.lasso is None:
            loss, gradient = np.full((len(theta), 1), np.nan), self._rough_logistic_gradient(theta)
        else:
            loss, gradient = self._loss_and_gradient(theta)
        gradient[:, :-1] *= self.others
        gradient[:, :-1] += self.ridge * theta[:, :-1]
        return Point(theta, loss, gradient)

    def _rough_logistic_gradient(self, theta: Array) -> Array:
        """Expected less observed moments, which takes the fewest operations on each row.

        A lasso can leave many rows with one and the same term, whose rounding errors would add up.
        """
        design, odds = self.design, np.exp(theta[:, -1:])
        against, offset = (
            (-theta[:, :-1].T).astype(np.float32, order="C"),
            odds.T.astype(np.float32),
        )
        first, second = np.zeros(len(theta)), np.zeros((len(theta), design.n))
        ones = np.ones(_PASS_CELLS, np.float32)
        for x, weights in design.blocks(np.float32, _PASS_CELLS // max(theta.shape)):
            chance = x @ against  # on its way to P(x_i = 1) / odds, times the row's weight
            np.exp(chance, out=chance)
            chance += offset
            np.divide(weights[0] if design.even else weights[:, None], chance, out=chance)
            first += ones[: len(x)] @ chance
            second += chance.T @ x
        return odds * np.column_stack([second, first]) - design.observed[self.spins]

    def _loss_and_gradient(self, theta: Array) -> tuple[Array, Array]:
        """Each row adds only its error, so that small gradients keep their digits."""
        loss, gradient = np.zeros((len(theta), 1)), np.zeros_like(theta)
        peak: Floats = np.full(len(theta), -np.inf, self.dtype)
        for x, weights, sides, exponents in self._exponents(theta, _PASS_CELLS):
            if self.loss == "log-exponential":  # sums are kept relative to their largest term
                before, peak = peak, np.maximum(peak, exponents.max(axis=0))
                exponents -= peak
                loss *= np.exp(before - peak)[:, None]
                gradient *= np.exp(before - peak)[:, None]
            odds = np.exp(exponents, out=exponents)
            if self.loss != "logistic":
                loss[:, 0] += weights @ odds
            else:
                loss[:, 0] += weights @ np.log1p(odds)
                odds /= 1 + odds
            odds *= sides
            gradient[:, -1] += weights @ odds
            if not self.design.even:
                odds *= weights[:, None]
            gradient[:, :-1] += odds.T @ x
        if self.design.even:
            gradient[:, :-1] *= self.design.weights[0]
        if self.loss != "logistic":
            gradient /= 2
        if self.loss == "log-exponential":
            gradient /= loss
            loss = np.log(loss) + peak[:, None]
        return loss, gradient

    def bends(self, point: Point, cells: int) -> Iterator[tuple[Floats, Floats]]:
        """Blocks of x and of v, where spin i's loss has the Hessian Σ_rows v_i x xᵀ.

        The log-exponential's Hessian is that less the outer product of its gradient.
        """
        for x, weights, _, exponents in self._exponents(point.theta, cells):
            if self.loss == "log-exponential":
                exponents -= point.loss.T
            v = np.exp(exponents, out=exponents)
            if self.loss == "logistic":
                chance = 1 / (1 + v)
                v *= chance
                v *= chance
            else:
                weights = weights / 4
            v *= weights[:, None]
            yield x, v

    def _exponents(
        self, theta: Array, cells: int
    ) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        """Blocks of x, the weights, 1 − 2x_i, and −2z (logistic) or −z."""
        scaled: Floats = np.array(
            theta.T / (1 if self.loss == "logistic" else 2), self.dtype, order="C"
        )
        everyone = len(theta) == self.design.n and (self.spins == np.arange(len(theta))).all()
        for x, weights in self.design.blocks(self.dtype, cells // max(theta.shape)):
            sides = -2 * (x if everyone else x.take(self.spins, axis=1))
            sides += 1
            exponents = x @ scaled[:-1]
            exponents += scaled[-1]
            exponents *= sides
            yield x, weights, sides, exponents
