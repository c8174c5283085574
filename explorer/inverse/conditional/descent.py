"""L-BFGS from a given curvature, with a history and a line search for each separate problem."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from explorer.inverse.conditional.objective import Objective, Point
from explorer.inverse.conditional.quadratic import Mask, Quadratic, orthant, ratio
from explorer.model import Array

_MEMORY = 8
_ROUNDING = {np.float32: 1e-5, np.float64: 1e-13}  # a relative change in value that means nothing


class Descent:
    """Proposes a step from `point`, and takes as much of it as lowers the objective."""

    def __init__(self, model: Quadratic, point: Point) -> None:
        self.model, self.objective, self.point = model, model.objective, point
        self.history: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)

    def propose(self) -> tuple[Array, Array]:
        """A step, and for each problem whether it is the model's best, so that its size tells."""
        objective, point, whole = self.objective, self.point, np.ones((1, 1), bool)
        if not self.history:
            return self.model.newton(point)
        if objective.lasso is None:
            return self._two_loop(-point.gradient, objective.others, self.history), whole
        K, forces = point.theta[:, :-1], -point.gradient
        signs = orthant(objective, K, self.model.reduced(forces))
        forces[:, :-1] -= objective.lasso * signs
        free = signs != 0
        on_face = [(self.model.confined(s, free), y) for s, y in self.history]
        step = self._two_loop(forces, free, on_face)
        crossing = (K + step[:, :-1]) * signs < 0
        excess = (K + step[:, :-1]) * crossing
        step -= self.model.followed(excess)
        step[:, :-1][crossing] = -K[crossing]
        if (self.slope(point, step) > 0).any():
            self.history.clear()
            return self.model.newton(point)
        return step, objective.largest(np.abs(excess)) <= objective.largest(np.abs(step))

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
        noise = _ROUNDING[objective.dtype] * np.abs(value)
        if objective.loss == "log-exponential":
            noise += _ROUNDING[objective.dtype]
        length, pending, point = moving * 1.0, moving, start
        for _ in range(12):
            point = _revisited(objective, point, start.theta + length * step, pending)
            rise, after = objective.value(point) - value, self.slope(point, step)
            # Where values are too close to tell apart, convexity lets the slopes decide.
            level = ~(rise > noise) & ((after <= -0.8 * slope) | (-slope < 1e-15 * noise))
            accepted = level | (rise < 0.1 * length * slope - noise)
            pending = pending & ~(accepted & np.isfinite(after))
            if not pending.any():
                break
            shrink = np.clip(np.nan_to_num(slope / (slope - after)), 0.2, 0.6)
            length = np.where(pending, length * shrink, length)
        else:
            length = length * ~pending
            point = Point(*(np.where(pending, a, b) for a, b in zip(start, point, strict=True)))
        self.history.append((length * step, point.gradient - start.gradient))
        self.point = point
        return length

    def _two_loop(self, forces: Array, free: Mask, history: Iterable[tuple[Array, Array]]) -> Array:
        total, corrections = self.objective.total, []
        for s, y in reversed(list(history)):
            weight = ratio(np.ones((1, 1)), total(s * y))
            along = weight * total(s * forces)
            forces = forces - along * y
            corrections.append((s, y, weight, along))
        step = self.model.solve(forces, free)
        for s, y, weight, along in reversed(corrections):
            step += (along - weight * total(y * step)) * s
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
