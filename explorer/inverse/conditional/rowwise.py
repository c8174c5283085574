"""Each spin's true Hessian, kept as the rows that make it up, for data with few rows.

A product with it costs one pass, so conjugate gradients find a Newton step in less time than N
Hessians take to factorise, and in no more memory than the rows take.
"""

from dataclasses import dataclass

import numpy as np

from explorer.inverse.conditional.curvature import Curvature
from explorer.inverse.conditional.design import Floats
from explorer.inverse.conditional.objective import Mask, Objective, Point
from explorer.model import Array

_FEWEST_SPINS = 65  # below this, factorising is as quick
_MOST_ROWS = 10  # for each spin
_NEGLIGIBLE = 1e-20  # smaller weights make subnormal products, which are slow
_LEAST_RIDGE = 5e-4  # in units of a row's weight; conjugate gradients crawl under a weaker one


@dataclass(eq=False)
class Rowwise:
    """S_i = ridge + Σ_rows v_i (x − centre_i)(x − centre_i)ᵀ − slope_i slope_iᵀ."""

    x: Floats
    v: Floats
    centre: Array
    slope: Array | None
    ridge: float
    diagonal: Array

    def times(self, steps: Array) -> Array:
        fields = self.x @ steps.T.astype(np.float32)
        fields -= np.vecdot(self.centre, steps).astype(np.float32)
        fields *= self.v
        bent = self.ridge * steps
        bent += fields.T @ self.x
        bent -= self.centre * fields.sum(axis=0)[:, None]
        if self.slope is not None:
            bent -= self.slope * np.vecdot(self.slope, steps)[:, None]
        return bent

    def solve(self, forces: Array, free: Mask) -> Array:
        return forces * free / self.diagonal


def suits(objective: Objective) -> bool:
    rows, n = objective.design.rare.shape
    # Where a spin is predicted without fail, the log-exponential puts all its weight on a few rows.
    least = _LEAST_RIDGE * (10 if objective.loss == "log-exponential" else 1)
    return n >= _FEWEST_SPINS and rows <= _MOST_ROWS * n and objective.ridge * rows >= least


def measure(objective: Objective, point: Point) -> Curvature:
    """Rows are kept in float32: the next step's gradient corrects what their rounding spoils."""
    mass, first, blocks = np.full_like(point.loss, 1e-300), np.zeros(objective.others.shape), []
    for x, v in objective.bends(point, 0):
        mass[:, 0] += v.sum(axis=0)
        first += v.T @ x
        blocks.append(np.where(v > _NEGLIGIBLE, v, 0).astype(np.float32))
    x, v = objective.design.rare.astype(np.float32), np.concatenate(blocks)
    if objective.loss == "log-exponential":
        pull = point.gradient[:, -1:]
        slope = point.gradient[:, :-1] - objective.ridge * point.theta[:, :-1]
        left = np.maximum(mass - pull * pull, 1e-13 * mass)
        centre = (first - pull * slope) / left
        slope -= pull * centre
        spread = first * (1 - 2 * centre) + mass * centre * centre - slope * slope
        mass = left
    else:
        centre, slope = first / mass, None
        spread = first * (1 - centre)
    diagonal = np.maximum(spread, 0) + objective.ridge
    return Curvature(mass, centre, Rowwise(x, v, centre, slope, objective.ridge, diagonal))
