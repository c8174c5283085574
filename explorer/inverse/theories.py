"""Four approximations to the Gibbs free energy G(m). Equations: Kiwata, Phys. Rev. E 89, 062135.

β is absorbed throughout, L = 1 − m² and A = C⁻¹. A theory gives the J that makes the off-diagonal
of G's Hessian equal A's (Eq. 11), and what a given J adds to the gradient and the Hessian of free
spins, which are atanh m and diag(1/L). NaN marks a pair with no solution.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.inverse.fit import Declined
from explorer.inverse.tables import EMPTY_CELL, pair_coupling, pair_tables
from explorer.model import Array


@dataclass(frozen=True)
class Theory:
    """`couplings(m, A)`, then `expansion(m, J)` for the gradient and the Hessian's diagonal."""

    couplings: Callable[[Array, Array], Array]
    expansion: Callable[[Array, Array], tuple[Array, Array]]
    off_diagonal: Callable[[Array, Array], Array]


def _nmf_expansion(m: Array, J: Array) -> tuple[Array, Array]:
    return -(J @ m), np.zeros(len(m))


def _tap_couplings(m: Array, A: Array) -> Array:
    return -2 * A / (1 + np.sqrt(1 - 8 * (m[:, None] * m) * A))


def _tap_expansion(m: Array, J: Array) -> tuple[Array, Array]:
    reaction = (J * J) @ (1 - m * m)
    return reaction * m - J @ m, reaction


def _tap_off_diagonal(m: Array, J: Array) -> Array:
    return -J - 2 * (m[:, None] * m) * J * J


def _plefka3_expansion(m: Array, J: Array) -> tuple[Array, Array]:
    """Eq. 23, and its derivative."""
    gradient, curvature = _tap_expansion(m, J)
    L = 1 - m * m
    cubes = (J * J * J) @ (m * L)
    triangles = ((J * L) @ J * J) @ L
    gradient += triangles * m - 2 / 3 * (1 - 3 * m * m) * cubes
    return gradient, curvature + 4 * m * cubes + triangles


def _plefka3_off_diagonal(m: Array, J: Array) -> Array:
    skew, paths = 1 - 3 * m * m, (J * (1 - m * m)) @ J
    third = 2 / 3 * (skew[:, None] * skew) * J * J + 2 * (m[:, None] * m) * (paths + paths.T)
    return _tap_off_diagonal(m, J) - third * J


def _plefka3_couplings(m: Array, A: Array) -> Array:
    """Follow the root from J = 0 as A is switched on, to stay on the branch that joins mean field.

    A step that fails is halved; the branch has ended where steps of 1/64 fail.
    """
    J, reached, step = np.zeros_like(A), 0.0, 1.0
    while reached < 1:
        goal = min(reached + step, 1.0)
        root = _plefka3_root(m, goal * A, J)
        if root is not None:
            J, reached = root, goal
        elif (step := step / 2) < 1 / 64:
            raise Declined(
                "not-converged",
                "The third-order equations have no root that joins mean field's."
                " The couplings are too strong for this expansion: try bethe+dm or plm.",
            )
    return J


def _plefka3_root(m: Array, A: Array, J: Array) -> Array | None:
    """Newton's method pair by pair, while every pair's equation keeps the slope it has at 0."""
    products, skew = m[:, None] * m, 1 - 3 * m * m
    cubic, L = 2 * (skew[:, None] * skew), 1 - m * m
    smallest, stalled = np.inf, 0
    for _ in range(500):
        paths = (J * L) @ J
        slope = 1 + cubic * J * J + products * (4 * J + 2 * (paths + paths.T))
        np.fill_diagonal(slope, 1)
        change = (_plefka3_off_diagonal(m, J) - A) / slope
        size = np.abs(change).max()
        smallest, stalled = (size, 0) if size < smallest else (smallest, stalled + 1)
        if not slope.min() > 0 or stalled > 3:
            return None
        J = J + (0.5 if stalled else 1) * change
        if size < 1e-13 * max(np.abs(J).max(), 1e-3):
            return J
    return None


def _bethe_couplings(m: Array, A: Array) -> Array:
    L = 1 - m * m
    scaled = (L[:, None] * L) * A
    return pair_coupling(pair_tables(m, -2 * scaled / (1 + np.sqrt(1 + 4 * scaled * A))))


def _bethe_correlations(m: Array, J: Array) -> Array:
    """The connected correlation of each pair alone, at the given means.

    This is Eq. 40 (with coth for its cosh) less m_i m_j, written so that nothing cancels.
    """
    L, t = 1 - m * m, np.tanh(2 * J)
    variances, b = L[:, None] * L, 1 - (m[:, None] * m) * t
    return t * variances / (b + np.sqrt(b * b - t * t * variances))


def _bethe_expansion(m: Array, J: Array) -> tuple[Array, Array]:
    """Eqs. 42, 43 and 45."""
    L, c = 1 - m * m, _bethe_correlations(m, J)
    up, down, squares = 1 / (1 + m), 1 / (1 - m), c * c
    # Each cell of the pair's table over its value for independent spins: s_i = +1, then −1.
    plus, minus = c * up[:, None], c * down[:, None]
    above, below = (1 + plus * up) * (1 - plus * down), (1 - minus * up) * (1 + minus * down)
    odds = np.where(np.minimum(above, below) > EMPTY_CELL, above / below, np.nan)
    return 0.25 * np.log(odds).sum(axis=1), (squares / (L[:, None] * L - squares)).sum(axis=1) / L


def _bethe_off_diagonal(m: Array, J: Array) -> Array:
    L, c = 1 - m * m, _bethe_correlations(m, J)
    return -c / (L[:, None] * L - c * c)


THEORIES = {
    "nmf": Theory(lambda m, A: -A, _nmf_expansion, lambda m, J: -J),
    "tap": Theory(_tap_couplings, _tap_expansion, _tap_off_diagonal),
    "plefka3": Theory(_plefka3_couplings, _plefka3_expansion, _plefka3_off_diagonal),
    "bethe": Theory(_bethe_couplings, _bethe_expansion, _bethe_off_diagonal),
}
