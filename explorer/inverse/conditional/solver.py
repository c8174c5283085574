"""Which curvature and which precision a problem gets.

Mild data settles in a few float32 passes from a Gaussian guess at the curvature. Anything else is
finished in float64 by Newton's method, after a float32 approach where passes are costly.
"""

from dataclasses import replace

import numpy as np

from explorer.inverse import matching
from explorer.inverse.conditional import curvature, rowwise
from explorer.inverse.conditional.descent import Descent, Solution
from explorer.inverse.conditional.design import Design, extent
from explorer.inverse.conditional.newton import newton
from explorer.inverse.conditional.objective import Objective
from explorer.inverse.conditional.quadratic import Quadratic
from explorer.model import Array

_COSTLY = 2**18  # cells of data
_QUICK_STEPS = 14
_STIFF = 1e-3  # a ridge that rivals the data's curvature spoils the Gaussian guess
_HEAVY = 30  # samples a row; float32 sums of such uneven weights lose too many digits


def minimise(objective: Objective, start: Array | None = None, tolerance: float = 5e-6) -> Solution:
    """Come within `tolerance` of the optimum in every J and h, or find why that cannot be done."""
    design, rough = objective.design, replace(objective, dtype=np.float32)
    theta = _first_guess(design)[objective.spins] if start is None else start
    if design.mild and not design.small and objective.ridge < _STIFF:
        heavy = design.size > _HEAVY * len(design.rare)
        found = _quick(objective if heavy else rough, theta, tolerance)
        if not found.settled.all():
            rest = ~found.settled
            found.update(rest, newton(objective.rows(rest), found.theta[rest], tolerance))
        return found
    if start is None and design.rare.size > _COSTLY and not rowwise.suits(objective):
        theta = newton(rough, theta, 1e-4, rounds=5).theta
    return newton(objective, theta, tolerance)


def _first_guess(design: Design) -> Array:
    """A closed form where the data is mild enough for one to be sane, else independent spins."""
    for theory in ("bethe", "nmf") if design.mild else ():
        guess = matching.solve(design.moments, theory, "dm")
        if np.isfinite(guess.h).all():
            # Symmetric to the last bit, or a lasso would bring K_ij and K_ji to zero apart.
            return design.parameters((guess.J + guess.J.T) / 2, guess.h)
    return design.independent()


def _quick(objective: Objective, theta: Array, tolerance: float) -> Solution:
    """L-BFGS, until the steps still to come, shrinking as the last ones did, add up to little."""
    model = Quadratic(objective, curvature.gaussian(objective, theta))
    descent, settled = Descent(model, objective.at(theta)), np.zeros((1, 1), bool)
    step, _ = descent.propose()
    first = size = objective.largest(extent(step))
    least_rate = _least_rate(objective)
    for taken in range(1, _QUICK_STEPS + 1):
        moving = np.broadcast_to(~settled, size.shape)
        descent.advance(step / np.maximum(size, 1), moving)
        following, best = descent.propose()
        step, before = np.where(moving, following, step), size
        size = objective.largest(extent(step))
        rate = np.fmax(size / before, (size / first) ** (1 / taken))
        rate = rate.clip(least_rate if taken > 1 else 0.5, 0.8)  # one ratio proves little
        # L-BFGS now and then takes one short step far from the optimum.
        to_come = np.maximum(size, before * rate) * rate / (1 - rate)
        settled = settled | (best & (2 * to_come < tolerance))
        if settled.all():
            break
    return descent.solution(step, settled, np.zeros_like(settled))


def _least_rate(objective: Objective) -> Array:
    """The fastest shrinking to believe in, since long early steps can hide a slow direction.

    That is likelier with a lasso, and where the other spins explain much of a spin's variance.
    """
    assert objective.design.precision is not None
    explained = 1 - 1 / objective.design.precision.diagonal()[objective.spins, None]
    return np.maximum(objective.largest(explained) ** 3, 0.05 if objective.lasso is None else 0.3)
