"""Which curvature and precision to use, and when to stop.

Mild data settles in a few float32 passes from a Gaussian guess at the curvature. Anything else is
finished in float64 by Newton's method, each Hessian serving for as many L-BFGS steps as it cost.
A fit has settled when its distance from the optimum, judged from the last step, is within the
tolerance in every J and h. It is flat when steps stay long while the objective stands still,
which is how an optimum at infinity shows.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from explorer.inverse.conditional import curvature
from explorer.inverse.conditional.descent import Descent
from explorer.inverse.conditional.design import Design, extent
from explorer.inverse.conditional.objective import Objective, Point
from explorer.inverse.conditional.quadratic import Mask, Quadratic
from explorer.model import Array

EXACT_UP_TO = 256  # spins; their Hessians take N³ numbers
_SMALL = 2**15  # cells of data, below which a pass is mostly overhead and Newton's method wins
_FLAT = 1e-11  # a curvature this far below the Hessian's diagonal leaves only five digits


class Outcome(IntEnum):
    UNFINISHED = 0
    SETTLED = 1
    FLAT = 2


@dataclass(frozen=True, eq=False)
class Solution:
    """The parameters, how each row ended, and the last step proposed for it."""

    theta: Array
    outcomes: NDArray[np.int64]
    step: Array

    @property
    def settled(self) -> bool:
        return bool((self.outcomes == Outcome.SETTLED).all())


def minimise(objective: Objective, start: Array | None = None, tolerance: float = 1e-6) -> Solution:
    design = objective.design
    theta = design.independent()[objective.spins] if start is None else start
    if design.rare.size > _SMALL and design.size < np.inf:
        rough = replace(objective, dtype=np.float32)
        if _mild(design):
            quick = _quick(rough, _mean_field(objective) if start is None else start, 5 * tolerance)
            if quick.settled:
                return quick
            theta = quick.theta
        elif start is None and design.rare.size > 8 * _SMALL:
            theta = _newton(rough, theta, 1e-4, rounds=6).theta
    return _newton(objective, theta, tolerance, rounds=200 if design.n <= EXACT_UP_TO else 20)


def _mild(design: Design) -> bool:
    """Whether no direction can be so flat that a short step would hide a long way to go."""
    return bool(
        design.size >= 10 * design.n
        and design.precision is not None
        and design.precision.diagonal().max() < 8
        and design.rarest.min() > max(1e-3, 5 / design.size)
    )


def _mean_field(objective: Objective) -> Array:
    """The `nmf+dm` solution."""
    design = objective.design
    assert design.precision is not None
    A = design.precision / design.spreads / design.spreads[:, None]
    theta = design.independent()
    K = -A * ~np.eye(design.n, dtype=bool)
    theta[:, -1] += (A.diagonal() - design.spreads**-2) * (
        0.5 - design.means
    ) * -1 - K @ design.means
    theta[:, :-1] = K
    return theta[objective.spins]


def _quick(objective: Objective, theta: Array, tolerance: float) -> Solution:
    point = objective.at(theta)
    descent = Descent(Quadratic(objective, curvature.gaussian(objective, theta)), point)
    sizes, settled = [], np.zeros((1, 1), bool)
    for _ in range(25):
        step, whole = descent.propose()
        sizes.append(size := objective.largest(extent(step)))
        if len(sizes) > 1:
            rate = (size / sizes[0]) ** (1 / (len(sizes) - 1))
            rate = np.clip(np.maximum(rate, size / sizes[-2]), 0.05, 0.8)
            settled = settled | (whole & (2 * size * rate / (1 - rate) < tolerance))
        if settled.all() or not np.isfinite(size).all():
            break
        moving = np.broadcast_to(~settled, size.shape)
        if not descent.advance(step / np.maximum(size, 1), moving).any():
            break
    theta = descent.point.theta + np.where(settled, step, 0)
    return Solution(theta, np.broadcast_to(settled, (len(theta), 1))[:, 0] * 1, step)


def _newton(objective: Objective, theta: Array, tolerance: float, rounds: int) -> Solution:
    """Rounds that each measure the curvature afresh. A spin that has ended is left out of them."""
    design, point = objective.design, objective.at(theta)
    found = Solution(theta.copy(), np.zeros(len(theta), int), np.zeros_like(theta))
    rows, reach = np.arange(len(theta)), np.ones((len(theta), 1))
    measure = curvature.exact if design.n <= EXACT_UP_TO else curvature.outlined
    for _ in range(rounds):
        model = Quadratic(objective, measure(objective, point))
        point, step, outcomes, reach = _round(model, point, reach, tolerance)
        outcomes = np.broadcast_to(outcomes, reach.shape)
        found.theta[rows] = point.theta + np.where(outcomes == Outcome.SETTLED, step, 0)
        found.outcomes[rows], found.step[rows] = outcomes[:, 0], step
        going = (outcomes[:, 0] == Outcome.UNFINISHED) & (reach[:, 0] > 0)
        if not going.any():
            break
        if not going.all():
            objective, point = objective.rows(going), point.rows(going)
            rows, reach = rows[going], reach[going]
    return found


def _round(
    model: Quadratic, point: Point, reach: Array, tolerance: float
) -> tuple[Point, Array, Array, Array]:
    """Steps from one curvature, none longer than `reach`, which grows with success.

    Returns the point, the last step, the outcomes and the reach, which is 0 where nothing helps.
    """
    objective, design = model.objective, model.objective.design
    descent, origin = Descent(model, point), point.theta
    if not model.exact:
        steps = 25
    elif design.rare.size <= _SMALL:
        steps = 1
    else:
        steps = 3 + int(design.rare.mean(dtype=np.float32) * design.n / 4)
    outcomes, last = np.zeros((1, 1), int), np.zeros_like(origin)
    for taken in range(steps):
        step, whole = descent.propose()
        last = np.where(outcomes == Outcome.UNFINISHED, step, last)
        size = objective.largest(extent(step))
        if not model.exact:
            doubt = 30 + 0 * size
        elif taken:
            drift = objective.largest(extent(descent.point.theta - origin))
            doubt = np.where(drift < 0.05, 1, np.inf)
        else:
            doubt = np.clip(30 * size, 0.02, 1)
        verdict = np.where(
            whole & model.accurate & (size * doubt < tolerance), Outcome.SETTLED, Outcome.UNFINISHED
        )
        if not taken and (verdict == Outcome.UNFINISHED).any():
            flat = _flat(model, step, -descent.slope(point, step)) & whole
            flat = flat | _separated(objective, point)
            verdict = np.where(flat & (verdict == Outcome.UNFINISHED), Outcome.FLAT, verdict)
        outcomes = np.where(outcomes == Outcome.UNFINISHED, verdict, outcomes)
        moving = (outcomes == Outcome.UNFINISHED) & (size > tolerance / 100)
        if not moving.any():
            break
        limit = reach[: len(size)]
        share = descent.advance(step * np.minimum(limit / size, 1), moving)
        taken_size = share * np.minimum(size, limit)
        grown = np.where(share == 1, np.maximum(limit, 3 * taken_size), np.maximum(taken_size, 0.5))
        reach = np.where(moving, grown * ((share > 0) | (taken > 0)), reach)
    return descent.point, last, outcomes, reach


def _flat(model: Quadratic, step: Array, energy: Array) -> Mask:
    """Whether the Newton `step`, which has this energy, runs along a direction with no curvature."""
    objective, design = model.objective, model.objective.design
    if objective.dtype is not np.float64:
        return np.zeros((1, 1), bool)
    squares = step * step
    length = objective.total(squares)
    floor = _FLAT * objective.total(squares * model.scales) / length
    if not objective.ridge:
        floor = np.maximum(floor, 1e-8 / design.size)
    return energy < floor * np.minimum(length, 1)


def _separated(objective: Objective, point: Point) -> Mask:
    """Whether the value is so low that every row is predicted, and scaling up lowers it for ever."""
    lightest, logarithmic = 1 / objective.design.size, objective.loss == "log-exponential"
    if objective.ridge or not (logarithmic or objective.lasso is None):
        return np.zeros((1, 1), bool)
    return objective.value(point) < (np.log(lightest) if logarithmic else lightest * np.log(2))
