"""eLasso: van Borkulo et al., Sci. Rep. 4, 5918 (2014).

Each spin is regressed on the others, standardised, along a path of lasso penalties, and takes the
penalty with the least EBIC = −2ℓ + k ln M + 2γk ln(N − 1), where k counts its couplings. An edge
stays if both of its estimates are non-zero, as their mean. h is each regression's own intercept.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.data import Patterns
from explorer.inverse import conditional
from explorer.inverse.conditional.design import Design
from explorer.inverse.conditional.estimate import refuse_twins
from explorer.inverse.conditional.objective import Objective
from explorer.inverse.conditional.solver import minimise
from explorer.inverse.fit import Declined, Estimate
from explorer.inverse.prior import HELD, named_pairs
from explorer.model import Array

Places = NDArray[np.intp]

GAMMA = 0.25
PATH = np.geomspace(1, 1e-4, 100)  # as shares of the least penalty that removes every coupling
_TIE_BREAK = 1e-10  # a ridge that shares a coupling evenly where the lasso has many optima
_FIRST = (25, 49, 74, 99)  # the places on the path that are solved first, a factor of ten apart
_BATCH = 2**21  # numbers in the Hessians of the regressions that are solved together


def solve(data: Patterns) -> Estimate:
    if data.size == np.inf or data.n == 1:  # EBIC then takes the limit of no penalty
        return conditional.solve(data, "logistic", joint=False, l1=0, l2=0)
    design = Design(data)
    refuse_twins(design, "Or try plm.")
    paths = _Paths(design)
    chosen = paths.search()
    J, h = design.model(paths.theta[np.arange(data.n), chosen])
    J = np.where(J * J.T != 0, (J + J.T) / 2, 0.0)
    last_decade = paths.theta[:, _FIRST[-1]] - paths.theta[:, _FIRST[-2]]
    growth = np.abs(design.model(last_decade)[0]) * (chosen == _FIRST[-1])[:, None]
    if held := named_pairs(((growth + growth.T) / 2 > HELD) & (J != 0), data.names):
        message = f"The smallest penalty, more than the data, sets the coupling of {held}."
        return Estimate(J, h, message=f"{message} Do not rely on its size there.")
    return Estimate(J, h)


class _Paths:
    """Each spin's parameters, −2ℓ and EBIC, indexed by spin and by place on its path."""

    def __init__(self, design: Design) -> None:
        n = design.n
        self.design, self.price = design, np.log(design.size) + 2 * GAMMA * np.log(n - 1)
        self.objective = Objective(design, "logistic", False, np.arange(n), _TIE_BREAK)
        self.theta = np.zeros((n, len(PATH), n + 1))
        self.deviance, self.ebic = np.full((2, n, len(PATH)), np.inf)
        top = self.objective.at(design.independent())
        self.theta[:, 0] = top.theta
        self.ebic[:, 0] = self.deviance[:, 0] = 2 * design.size * top.loss[:, 0]
        largest = np.abs(top.gradient[:, :-1] / design.spreads).max(axis=1, keepdims=True)
        self.lasso = largest * design.spreads

    def search(self) -> Places:
        """The place of each spin's least EBIC, by halving the stretches that could hold it."""
        spins = self.objective.spins
        for before, place in pairwise((0, *_FIRST)):
            self._fit(spins, np.full_like(spins, place), self.theta[spins, before])
            # Once half of a spin's couplings cost more than its best EBIC, no later fit can pay.
            k = np.count_nonzero(self.theta[spins, place, :-1], axis=1)
            spins = spins[self.price * (k // 2 - 1) < self.ebic[spins].min(axis=1)]
        while True:
            spins, places = np.isfinite(self.ebic).nonzero()
            spins, left, right = spins[1:], places[:-1], places[1:]
            gaps = right > left + 1
            spins, left, right = spins[gaps], left[gaps], right[gaps]
            hopeful = self._bound(spins, left, right) < self.ebic.min(axis=1)[spins]
            if not hopeful.any():
                return self.ebic.argmin(axis=1)
            spins, left, right = spins[hopeful], left[hopeful], right[hopeful]
            middle = (left + right) // 2
            share = ((PATH[left] - PATH[middle]) / (PATH[left] - PATH[right]))[:, None]
            guess = (1 - share) * self.theta[spins, left] + share * self.theta[spins, right]
            self._fit(spins, middle, guess)

    def _bound(self, spins: Places, left: Places, right: Places) -> Array:
        """The least EBIC to be expected between two places.

        −2ℓ only falls along the path. A coupling that has one sign at both ends is taken to keep
        it in between, but for one that may vanish where the stretch is long or eventful.
        """
        a, b = np.sign(self.theta[spins, left, :-1]), np.sign(self.theta[spins, right, :-1])
        kept = np.count_nonzero(a * b > 0, axis=1)
        spare = (a != b).any(axis=1) | (right - left > 13)
        return self.deviance[spins, right] + self.price * np.maximum(kept - spare, 0)

    def _fit(self, spins: Places, places: Places, guess: Array) -> None:
        design = self.design
        step = max(_BATCH // design.n**2, 1)
        for rows in (slice(start, start + step) for start in range(0, len(spins), step)):
            lasso = PATH[places[rows], None] * self.lasso[spins[rows]]
            objective = replace(self.objective, spins=spins[rows], lasso=lasso)
            found = minimise(objective, guess[rows])
            if not found.settled.all():
                raise Declined("not-converged", "The path of penalties did not settle. Try plm.")
            at, k = (spins[rows], places[rows]), np.count_nonzero(found.theta[:, :-1], axis=1)
            self.theta[at] = found.theta
            self.deviance[at] = 2 * design.size * objective.at(found.theta).loss[:, 0]
            self.ebic[at] = self.deviance[at] + self.price * k
