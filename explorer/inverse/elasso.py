"""eLasso: van Borkulo et al., Sci. Rep. 4, 5918 (2014).

Each spin is regressed on the others, standardised, along a path of lasso penalties, and takes the
penalty with the least EBIC = −2ℓ + k ln M + 2γk ln(N − 1), where k counts its couplings. An edge
stays if both of its estimates are non-zero, as their mean. h is each regression's own intercept.
"""

from dataclasses import replace

import numpy as np

from explorer.data import Patterns
from explorer.inverse import conditional
from explorer.inverse.conditional.design import Design
from explorer.inverse.conditional.estimate import refuse_twins
from explorer.inverse.conditional.objective import Objective
from explorer.inverse.conditional.solver import minimise
from explorer.inverse.fit import Declined, Estimate
from explorer.inverse.prior import HELD, named_pairs
from explorer.model import Array

GAMMA = 0.25
PATH = np.geomspace(1, 1e-4, 100)  # as shares of the least penalty that removes every coupling
_TIE_BREAK = 1e-10  # a ridge that shares a coupling evenly where the lasso has many optima
_DECADE = 25  # steps of the path


def solve(data: Patterns) -> Estimate:
    if data.size == np.inf or data.n == 1:  # EBIC then takes the limit of no penalty
        return conditional.solve(data, "logistic", joint=False, l1=0, l2=0)
    design = Design(data)
    refuse_twins(design, "Or try plm.")
    theta, growth = _select(Objective(design, "logistic", False, np.arange(data.n), _TIE_BREAK))
    J, h = design.model(theta)
    J = np.where(J * J.T != 0, (J + J.T) / 2, 0.0)
    growth = np.abs(design.model(growth)[0])
    message = ""
    if held := named_pairs(((growth + growth.T) / 2 > HELD) & (J != 0), data.names):
        message = (
            f"The smallest penalty, more than the data, sets the coupling of {held}."
            " Do not rely on its size there."
        )
    return Estimate(J, h, message=message)


def _select(objective: Objective) -> tuple[Array, Array]:
    """The parameters with the least EBIC, and their change over the path's last factor of ten.

    That change is given only for spins that take the last penalty.
    """
    design = objective.design
    price = np.log(design.size) + 2 * GAMMA * np.log(design.n - 1)
    point, floor = objective.at(design.independent()), _least_deviance(objective)
    top = np.abs(point.gradient[:, :-1] / design.spreads).max(axis=1, keepdims=True)
    best, least = point.theta.copy(), 2 * design.size * point.loss[:, 0]
    theta, before, growth = best.copy(), best.copy(), np.zeros_like(best)
    for index in range(1, len(PATH)):
        spins = objective.spins
        objective = replace(objective, lasso=PATH[index] * top[spins] * design.spreads)
        found = minimise(objective, _extrapolated(before[spins], theta[spins]))
        if not found.settled.all():
            raise Declined("not-converged", "The path of penalties did not settle. Try plm.")
        before[spins], theta[spins] = theta[spins], found.theta
        k = np.count_nonzero(found.theta[:, :-1], axis=1)
        ebic = 2 * design.size * objective.at(found.theta).loss[:, 0] + price * k
        better = ebic < least[spins]
        best[spins[better]], least[spins[better]] = found.theta[better], ebic[better]
        if index >= len(PATH) - _DECADE:
            growth += theta - before
        # A spin stops once even a perfect fit with fewer couplings than it has would lose.
        hopeful = floor[spins] + price * (0.9 * k - 2) < least[spins]
        if not hopeful.any():
            break
        objective = objective.rows(hopeful)
    return best, growth * ((best == theta) & (index == len(PATH) - 1)).all(axis=1, keepdims=True)


def _least_deviance(objective: Objective) -> Array:
    """A lower bound on each spin's −2ℓ, from its fit with no lasso."""
    found = minimise(objective, tolerance=1e-2)
    deviance = 2 * objective.design.size * objective.at(found.theta).loss[:, 0]
    return np.where(found.settled, deviance - 1, 0)


def _extrapolated(before: Array, theta: Array) -> Array:
    """A guess at the next point of the path, in which no coupling changes sign."""
    guess = 2 * theta - before
    kept = (np.sign(guess) == np.sign(theta))[:, :-1].all(axis=1, keepdims=True)
    return np.where(kept, guess, theta)
