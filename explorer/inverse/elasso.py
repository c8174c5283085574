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

GAMMA = 0.25
PATH = np.geomspace(1, 1e-4, 100)  # as shares of the least penalty that removes every coupling


def solve(data: Patterns) -> Estimate:
    if data.size == np.inf or data.n == 1:
        return conditional.solve(data, "logistic", joint=False, l1=0, l2=0)
    design, n = Design(data), data.n
    refuse_twins(design, "Or try plm.")
    objective = Objective(design, "logistic", False, np.arange(n))
    point = objective.at(design.independent())
    largest = np.abs(point.gradient[:, :-1] / design.spreads).max(axis=1, keepdims=True)
    objective = replace(objective, lasso=largest * design.spreads)
    price = np.log(data.size) + 2 * GAMMA * np.log(n - 1)
    best, least = point.theta.copy(), 2 * data.size * point.loss[:, 0]
    theta = point.theta
    for share in PATH[1:]:
        solution = minimise(replace(objective, lasso=objective.lasso * share), theta)
        if not solution.settled:
            raise Declined("not-converged", "The lasso path did not settle. Try plm.")
        theta = solution.theta
        ebic = 2 * data.size * objective.at(theta).loss[:, 0] + price * np.count_nonzero(
            theta[:, :-1], axis=1
        )
        better = ebic < least
        best[better], least[better] = theta[better], ebic[better]
    J, h = design.model(best)
    return Estimate(np.where(J * J.T != 0, (J + J.T) / 2, 0.0), h)
