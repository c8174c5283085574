"""L-BFGS from a given curvature, with a history and a line search for each separate problem."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.inverse.conditional.objective import Mask, Objective, Point
from explorer.inverse.conditional.quadratic import Quadratic, orthant, ratio
from explorer.model import Array

Secant = tuple[Array, Array, Array]  # a step s, the gradient's change y, and 1/(s·y)

_MEMORY = 8


@dataclass(frozen=True, eq=False)
class Solution:
    """For each spin: its parameters, the last step proposed, and whether it settled or is flat."""

    theta: Array
    step: Array
    settled: Mask
    flat: Mask

    def update(self, rows: Mask | NDArray[np.intp], part: "Solution") -> None:
        self.theta[rows], self.step[rows] = part.theta, part.step
        self.settled[rows], self.flat[rows] = part.settled, part.flat


class Descent:
    """Proposes a step from `point`, and takes as much of it as lowers the objective."""

    def __init__(self, model: Quadratic, point: Point) -> None:
        self.model, self.objective, self.point = model, model.objective, point
        self.history: deque[Secant] = deque(maxlen=_MEMORY)

    def propose(self) -> tuple[Array, Mask]:
        """A step, and for each problem whether it is the model's best, so that its size tells."""
        objective, model, forces = self.objective, self.model, -self.point.gradient
        if not self.history:
            return model.newton(self.point)
        if objective.lasso is None:
            step = self._two_loop(forces, objective.others, list(self.history))
            return step, np.array([[model.accurate]])
        K = self.point.theta[:, :-1]
        signs = orthant(objective, K, model.reduced(forces))
        forces[:, :-1] -= objective.lasso * signs
        free = signs != 0
        secants = [self._confined(s, y, free) for s, y, _ in self.history]
        step = self._two_loop(forces, free, secants)
        crossing = (K + step[:, :-1]) * signs < 0
        excess = (K + step[:, :-1]) * crossing
        step -= model.followed(excess)
        step[:, :-1][crossing] = -K[crossing]
        if (self.slope(self.point, step) > 0).any():  # stopping at zero has spoilt the step
            self.history.clear()
            return model.newton(self.point)
        barely_cut = objective.largest(np.abs(excess)) <= objective.largest(np.abs(step))
        return step, barely_cut & model.accurate

    def solution(self, step: Array, settled: Mask, flat: Mask) -> Solution:
        """Where the descent stands. Problems that have settled take their last step unchecked."""
        each = np.ones(len(step), bool)
        theta = self.point.theta + np.where(settled, step, 0)
        return Solution(theta, step, each & settled[:, 0], each & flat[:, 0])

    def slope(self, point: Point, step: Array) -> Array:
        """The objective's derivative along a step that starts at `self.point`."""
        objective = self.objective
        slope = objective.total(point.gradient * step)
        if objective.lasso is not None:
            K, move = self.point.theta[:, :-1], step[:, :-1]
            slope += objective.total(objective.lasso * np.sign(2 * K + move) * move)
        return slope

    def advance(self, step: Array, moving: Mask) -> Array:
        """Backtrack along `step` for the `moving` rows. Returns the share of it that each took."""
        objective, start = self.objective, self.point
        value, slope = objective.value(start), self.slope(start, step)
        scale = np.abs(value) + (objective.loss == "log-exponential")
        noise = scale * (1e-13 if objective.dtype is np.float64 else 1e-5)
        length, pending, point = moving.astype(np.float64), moving, start
        for _ in range(12):
            point = _revisited(objective, point, start.theta + length * step, pending)
            rise, after = objective.value(point) - value, self.slope(point, step)
            # Where values are missing or too close to tell apart, the slopes decide, unless they
            # too are lost in rounding.
            level = ~(rise > noise) & ((after <= -0.8 * slope) | (-slope < 1e-15 * noise))
            accepted = level | (rise < 0.1 * length * slope - noise)
            pending = pending & ~(accepted & np.isfinite(after))
            if not pending.any():
                break
            shrink = np.fmin(np.fmax(slope / (slope - after), 0.2), 0.6)
            length = np.where(pending, length * shrink, length)
        else:
            length = length * ~pending
            point = Point(*(np.where(pending, a, b) for a, b in zip(start, point, strict=True)))
        self.history.append(self._secant(length * step, point.gradient - start.gradient))
        self.point = point
        return length

    def _secant(self, s: Array, y: Array) -> Secant:
        return s, y, ratio(1.0, self.objective.total(s * y))

    def _confined(self, s: Array, y: Array, free: Mask) -> Secant:
        """A secant within the `free` couplings. One that lay much outside them would mislead."""
        total, outside = self.objective.total, s[:, :-1] * ~free
        usable = total(outside * outside) < 0.1 * total(s[:, :-1] ** 2) + 1e-300
        return self._secant(usable * (s - self.model.followed(outside)), y)

    def _two_loop(self, forces: Array, free: Mask, secants: list[Secant]) -> Array:
        total, shares = self.objective.total, []
        for s, y, weight in reversed(secants):
            shares.append(weight * total(s * forces))
            forces = forces - shares[-1] * y
        step = self.model.solve(forces, free)
        for s, y, weight in secants:
            step += (shares.pop() - weight * total(y * step)) * s
        return step


def _revisited(objective: Objective, point: Point, theta: Array, rows: Mask) -> Point:
    """`point` with some rows moved to `theta`. The pass leaves out the other spins."""
    if rows.all():
        return objective.at(theta)
    chosen = rows[:, 0]
    merged = Point(*(part.copy() for part in point))
    for whole, part in zip(merged, objective.rows(chosen).at(theta[chosen]), strict=True):
        whole[chosen] = part
    return merged
