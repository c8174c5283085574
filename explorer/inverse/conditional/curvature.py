"""Each spin's Hessian: guessed from the moments, measured in outline, or exact."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray

from explorer.inverse.conditional.objective import Mask, Objective, Point
from explorer.model import Array

_NODES, _MASSES = hermegauss(24)
_MASSES /= _MASSES.sum()
_BLOCK_CELLS = 2**17
_TINY = 1e-300


class Couplings(Protocol):
    """S_i, the curvature in spin i's couplings when its intercept follows them."""

    diagonal: Array

    def times(self, steps: Array) -> Array: ...

    def solve(self, forces: Array, free: Mask) -> Array:
        """S_i⁻¹ forces_i over the `free` couplings, or a good guess at it."""


@dataclass(frozen=True, eq=False)
class Curvature:
    """Step [k, a] bends spin i's objective by mass_i (a + centre_i·k)² + kᵀ S_i k."""

    mass: Array
    centre: Array
    couplings: Couplings


class Exact:
    """S_i in full, which takes N³ numbers."""

    def __init__(self, matrices: Array) -> None:
        self.matrices = matrices
        self.diagonal = np.einsum("ijj->ij", matrices)
        self._free: Mask | None = None
        self._inverse: Array | None = None
        self._places: tuple[Any, Any]

    def times(self, steps: Array) -> Array:
        return (self.matrices @ steps[:, :, None])[:, :, 0]

    def solve(self, forces: Array, free: Mask) -> Array:
        # Inverting costs three solves, so it waits until the same system comes a second time.
        if free is self._free:
            if self._inverse is None:
                self._inverse = np.linalg.inv(self._system)
            steps = self._inverse @ self._gathered(forces)
        else:
            self._restrict(free)
            steps = np.linalg.solve(self._system, self._gathered(forces))
        whole = np.zeros_like(forces)
        whole[self._places] = self._scale * steps[:, :, 0]
        return whole

    def _restrict(self, free: Mask) -> None:
        """Each spin's system over its free couplings, padded to one size, with a unit diagonal."""
        rows, width = np.arange(len(free))[:, None], free.sum(axis=1).max()
        if 2 * width > free.shape[1]:
            self._places, system = np.s_[:, :], self.matrices
        else:
            columns = np.argsort(~free, axis=1, kind="stable")[:, :width]
            self._places = rows, columns
            system = self.matrices[rows[:, :, None], columns[:, :, None], columns[:, None, :]]
        self._free, self._inverse = free, None
        self._scale = (free / np.sqrt(self.diagonal))[self._places]
        self._system = system * self._scale[:, :, None]
        self._system *= self._scale[:, None, :]
        np.einsum("ijj->ij", self._system)[:] = 1 + 1e-14

    def _gathered(self, forces: Array) -> Array:
        return (self._scale * forces[self._places])[:, :, None]


@dataclass(eq=False)
class Shared:
    """S_i = D_i (R + (stretch_i − 1) R k_i k_iᵀ R) D_i, with one correlation matrix R for all.

    D_i is the root of `diagonal`, and k_i, the row of `along`, has k_iᵀ R k_i = 1 or 0.
    """

    spins: NDArray[np.intp]
    diagonal: Array
    R: Array
    inverse: Array
    along: Array
    stretch: Array

    def __post_init__(self) -> None:
        self._root = np.sqrt(self.diagonal)
        self._excess = (self.stretch - 1) * (self.along @ self.R)
        self._own = self.inverse[self.spins] / self.inverse[self.spins, self.spins, None]

    def times(self, steps: Array) -> Array:
        scaled = steps * self._root
        bent = scaled @ self.R
        bent += _dot(self.along, bent) * self._excess
        return bent * self._root

    def solve(self, forces: Array, free: Mask) -> Array:
        scaled = forces * free / self._root
        steps = scaled @ self.inverse
        steps -= self._own * steps[np.arange(len(steps)), self.spins, None]
        steps += (1 / self.stretch - 1) * _dot(self.along, scaled) * self.along
        return steps * free / self._root


def gaussian(objective: Objective, theta: Array) -> Curvature:
    """The curvature if each local field were Gaussian, which needs no pass over the rows."""
    design = objective.design
    assert design.precision is not None
    K = theta[:, :-1] * design.spreads
    covariance = K @ design.correlations
    width = np.sqrt(_dot(K, covariance)) + _TINY
    mean = theta[:, -1:] + (theta[:, :-1] @ design.means)[:, None]
    sech = 1 / np.cosh((mean + width * _NODES) / 2)
    v = (sech * sech if objective.loss == "logistic" else sech) * _MASSES / 4
    if objective.loss == "log-exponential":
        v /= 4 * v.sum(axis=1, keepdims=True)
    mass = v.sum(axis=1, keepdims=True)
    shift = _dot(v, _NODES) / mass
    stretch = _dot(v, _NODES * _NODES) / mass - shift * shift
    centre = design.means + shift / width * covariance * design.spreads
    diagonal = mass * design.spreads**2 + objective.ridge
    R, inverse = design.correlations, design.precision
    return Curvature(
        mass, centre, Shared(objective.spins, diagonal, R, inverse, K / width, stretch)
    )


def outlined(objective: Objective, point: Point) -> Curvature:
    """The Hessian's true diagonal, with the data's own correlations between the couplings."""
    n, k = objective.design.n, len(point.theta)
    mass, first = np.full((k, 1), _TINY), np.zeros((k, n))
    for x, v in objective.bends(point, _BLOCK_CELLS):
        mass[:, 0] += v.sum(axis=0, dtype=float)
        first += v.T @ x
    centre = first / mass
    diagonal = first * np.maximum(1 - centre, 1e-6) + objective.ridge + _TINY
    share = np.clip(np.median(objective.ridge / diagonal), 1e-6, 1)
    R = (1 - share) * objective.design.correlations + share * np.eye(n)
    shared = Shared(objective.spins, diagonal, R, np.linalg.inv(R), 0 * first, np.ones((k, 1)))
    return Curvature(mass, centre, shared)


def exact(objective: Objective, point: Point) -> Curvature:
    """Every Hessian in full, at the cost of a pass for every few x = 1 in an average row."""
    mass, second = _weighted_moments(objective, point)
    diagonal = np.einsum("ijj->ij", second)
    first = diagonal.copy()
    # A little damping keeps rounding from making a singular Hessian indefinite.
    damping = 100 * np.finfo(objective.dtype).eps * (1 + np.fmax(-point.loss, 0))
    mass *= 1 + damping
    diagonal += damping * first + objective.ridge + _TINY
    if objective.loss == "log-exponential":
        slopes = point.gradient[:, :-1] - objective.ridge * point.theta[:, :-1]
        mass -= point.gradient[:, -1:] ** 2
        first -= point.gradient[:, -1:] * slopes
        second -= slopes[:, :, None] * slopes[:, None, :]
    centre = first / mass
    second -= first[:, :, None] * centre[:, None, :]
    diagonal[~objective.others] = 1
    return Curvature(mass, centre, Exact(second))


def _weighted_moments(objective: Objective, point: Point) -> tuple[Array, Array]:
    """Σ_rows v_i, and Σ_rows v_i x_j x_k indexed [i, j, k]."""
    design, n, k = objective.design, objective.design.n, len(point.theta)
    if design.small and n <= 20:
        v = np.concatenate([v for _, v in objective.bends(point, _BLOCK_CELLS)])
        return v.sum(axis=0)[:, None] + _TINY, (v.T @ design.products).reshape(k, n, n)
    mass, sums = np.full((k, 1), _TINY), np.zeros((n, n, k))
    for x, v in objective.bends(point, max(_BLOCK_CELLS, n**3 // 4)):
        mass[:, 0] += v.sum(axis=0, dtype=float)
        for j, active in enumerate(np.ascontiguousarray((x > 0).T)):
            (rows,) = active.nonzero()
            sums[j, j:] += x.take(rows, axis=0)[:, j:].T @ v.take(rows, axis=0)
    for j in range(n):
        sums[j:, j] = sums[j, j:]
    return mass, np.ascontiguousarray(sums.transpose(2, 0, 1))


def _dot(a: Array, b: Array) -> Array:
    return np.vecdot(a, b)[:, None]
