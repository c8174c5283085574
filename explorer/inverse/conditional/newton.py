"""Newton's method in rounds, each Hessian serving for about as many L-BFGS steps as it cost.

A fit has settled when the step that is left is within the tolerance in every J and h. The
gradient's size is no guide: it also vanishes on the way to an optimum at infinity. There the steps
stay long while the objective stands still, and the fit is called flat.
"""

import numpy as np

from explorer.inverse.conditional import curvature, rowwise
from explorer.inverse.conditional.descent import Descent, Solution
from explorer.inverse.conditional.design import extent
from explorer.inverse.conditional.objective import Mask, Objective, Point
from explorer.inverse.conditional.quadratic import Quadratic
from explorer.model import Array

EXACT_UP_TO = 256  # spins; their exact Hessians take N³ numbers
_MOST_STEPS = 600
_OUTLINE_DOUBT = 2000  # by how much a step from an outlined curvature may fall short
_ROWWISE_DOUBT = 5  # and one from conjugate gradients that stop early
_FLAT = 1e-11  # a curvature this far below the Hessian's diagonal leaves a step five digits


def newton(objective: Objective, theta: Array, tolerance: float, rounds: int = 150) -> Solution:
    """Spins that have ended are left out of later rounds."""
    design, point = objective.design, objective.at(theta)
    if rowwise.suits(objective):
        measure, steps = rowwise.measure, 1
    elif design.n > EXACT_UP_TO:
        measure, steps = curvature.outlined, 30
    else:
        measure = curvature.exact
        steps = 1 if design.small else 3 + int(design.means.sum() / 4)
    found = Solution(theta.copy(), np.zeros_like(theta), *np.zeros((2, len(theta)), bool))
    rows, reach = np.arange(len(theta)), np.ones((1 if objective.joint else len(theta), 1))
    for _ in range(min(rounds, _MOST_STEPS // steps)):
        try:
            descent = Descent(Quadratic(objective, measure(objective, point)), point)
            ending, reach = _round(descent, steps, reach, tolerance)
        except np.linalg.LinAlgError:  # rounding has ruined a Hessian, so the rest stay unsettled
            break
        found.update(rows, ending)
        point, going = descent.point, ~ending.settled & ~ending.flat & (reach[:, 0] > 0)
        if not going.any():
            break
        if not going.all():
            objective, point = objective.rows(going), point.rows(going)
            rows, reach = rows[going], reach[going]
    return found


def _round(descent: Descent, steps: int, reach: Array, tolerance: float) -> tuple[Solution, Array]:
    """Steps from one curvature, none longer than `reach`.

    Also returns the new reach, which grows with success and is 0 where nothing helps.
    """
    objective, model, origin = descent.objective, descent.model, descent.point
    step, best = descent.propose()
    size = objective.largest(extent(step))
    # What an exact Newton step leaves undone is of the order of its square.
    doubt = (30 * size).clip(0.1, 1) if model.exact else _OUTLINE_DOUBT
    if isinstance(model.couplings, rowwise.Rowwise):
        doubt = _ROWWISE_DOUBT
    settled = best & (size * doubt < tolerance)
    flat = ~settled & (best & _flat(descent, step) | _separated(objective, origin))
    if objective.design.size == np.inf and settled.any():
        flat = flat | (settled & (_blur(model) > tolerance))
        settled = settled & ~flat
    for taken in range(1, steps + 1):
        moving = ~settled & ~flat & (size > tolerance / _OUTLINE_DOUBT)
        if not moving.any():
            break
        share = descent.advance(step * np.minimum(reach / size, 1), moving)
        covered = share * np.minimum(size, reach)
        new_reach = np.where(share == 1, np.maximum(reach, 3 * covered), np.maximum(covered, 0.5))
        reach = np.where(moving, new_reach * ((share > 0) | (taken > 1)), reach)
        if steps > 1:
            following, best = descent.propose()
            step = np.where(moving, following, step)
            size = objective.largest(extent(step))
            drift = objective.largest(extent(descent.point.theta - origin.theta))
            doubt = np.where(drift < 0.05, 3 if model.exact else _OUTLINE_DOUBT, np.inf)
            settled = settled | (moving & best & (size * doubt < tolerance))
    return descent.solution(step, settled, flat), reach


def _flat(descent: Descent, step: Array) -> Mask:
    """Whether the Newton step runs along a direction that has no curvature to speak of."""
    objective = descent.objective
    squares = step * step
    length = objective.total(squares)
    floor = _FLAT * objective.total(squares * descent.model.scales) / length
    if not objective.ridge:  # here a standard error would be in the thousands
        floor = np.maximum(floor, 1e-8 / objective.design.size)
    return -descent.slope(descent.point, step) < floor * np.minimum(length, 1)


def _blur(model: Quadratic) -> Array:
    """How far rounding in the gradient can move the optimum."""
    objective, scales = model.objective, model.scales
    noise = np.sin(np.arange(scales.size) ** 2.0).reshape(scales.shape) * scales
    return np.finfo(float).eps * objective.largest(extent(model.solve(noise, objective.others)))


def _separated(objective: Objective, point: Point) -> Mask:
    """Whether the value is so low that every row is predicted, so that it can fall for ever."""
    lightest, logarithmic = 1 / objective.design.size, objective.loss == "log-exponential"
    if objective.ridge or not (logarithmic or objective.lasso is None):
        return np.zeros((1, 1), bool)
    return objective.value(point) < (np.log(lightest) if logarithmic else lightest * np.log(2))
