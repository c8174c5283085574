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
    if couplings is None:
        # The matched Hessian is then C⁻¹ itself, so Eq. 13 is Eq. 34.
        J, h, diagonal, matched, unsolved = data.derived(_inferred, theory)
    else:
        J, unsolved = couplings, ""
        h, diagonal = _expanded(data, theory, J)
        if matching == "adaptive":
            off_diagonal = THEORIES[theory].off_diagonal(data.m, J)
            matched = _adaptive_diagonal(off_diagonal, data.C.diagonal())
        elif matching:
            matched, _ = data.derived(_split_inverse)
    Lambda = None
    if matching:
        Lambda = matched - diagonal
        h = h + Lambda * data.m
    if unsolved:
        message = f"{methods.THEORIES[theory][0]} has no real solution for {unsolved}."
        return Estimate(J, h, Lambda, "no-solution", f"{message} Try nmf+dm or plm.")
    return Estimate(J, h, Lambda)


def _split_inverse(data: Moments) -> tuple[Array, Array]:
    """The diagonal of C⁻¹, and the rest of it."""
    A = inverse_correlations(data)
    diagonal = A.diagonal().copy()
    A.flat[:: data.n + 1] = 0
    return diagonal, A


def _inferred(data: Moments, theory: str) -> tuple[Array, Array, Array, Array, str]:
    matched, off_diagonal = data.derived(_split_inverse)
    J = THEORIES[theory].couplings(data.m, off_diagonal)
    return J, *_expanded(data, theory, J), matched, unsolved_pairs(J)


def _expanded(data: Moments, theory: str, J: Array) -> tuple[Array, Array]:
    """The gradient of G, and its Hessian's diagonal."""
    gradient, curvature = THEORIES[theory].expansion(data.m, J)
    return np.arctanh(data.m) + gradient, 1 / data.C.diagonal() + curvature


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
