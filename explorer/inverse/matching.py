"""Diagonal matching on top of any theory: h = ∂G/∂m + Λm.

Kiwata, Phys. Rev. E 89, 062135 (2014), Eqs. 13, 14 and 34.
"""

import numpy as np

from explorer.data import Moments
from explorer.inverse import methods
from explorer.inverse.fit import Declined, Estimate
from explorer.inverse.tables import inverse_correlations, unsolved_pairs
from explorer.inverse.theories import THEORIES
from explorer.model import Array


def solve(data: Moments, theory: str, matching: str, couplings: Array | None = None) -> Estimate:
    m, L, free_energy = data.m, data.C.diagonal(), THEORIES[theory]
    if couplings is None or matching == "dm":
        A = inverse_correlations(data)
        diagonal = A.diagonal().copy()
        A.flat[:: len(m) + 1] = 0
    J = free_energy.couplings(m, A) if couplings is None else couplings
    gradient, curvature = free_energy.expansion(m, J)
    h, Lambda = np.arctanh(m) + gradient, None
    if matching:
        # With inferred couplings the matched Hessian is C⁻¹ itself, so Eq. 13 is Eq. 34.
        if matching == "adaptive" and couplings is not None:
            diagonal = _adaptive_diagonal(free_energy.off_diagonal(m, J), L)
        Lambda = diagonal - 1 / L - curvature
        h += Lambda * m
    if unsolved := unsolved_pairs(J):
        message = f"{methods.THEORIES[theory][0]} has no real solution for {unsolved}."
        return Estimate(J, h, Lambda, "no-solution", f"{message} Try nmf+dm or plm.")
    return Estimate(J, h, Lambda)


def _adaptive_diagonal(off_diagonal: Array, L: Array) -> Array:
    """The diagonal d for which the Hessian's inverse has diagonal L (Eq. 13).

    It maximises the concave log det(Hessian) − d·L. In units where L = 1 that function is
    self-concordant, so Newton steps damped by 1/(1 + decrement) stay positive definite.
    """
    spread = np.sqrt(L)
    scaled = off_diagonal * spread[:, None] * spread
    if not np.isfinite(scaled).all():
        raise Declined("no-solution", "The couplings are too strong for a finite Hessian.")
    d = np.full(len(L), 1 - np.linalg.eigvalsh(scaled)[0])
    try:
        for _ in range(1000):
            response = np.linalg.inv(scaled + np.diag(d))
            gradient = response.diagonal() - 1
            step = np.linalg.solve(response * response, gradient)
            decrement = np.sqrt(abs(gradient @ step))
            d += step / (1 + decrement) if decrement > 0.25 else step
            if decrement < 1e-7:  # the step just taken squares this
                return d / L
    except np.linalg.LinAlgError:
        pass
    raise Declined("not-converged", "Rounding defeats Eq. 13 at couplings this strong. Try +dm.")
