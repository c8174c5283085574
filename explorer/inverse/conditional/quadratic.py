"""The step that minimises a quadratic model of the objective, with its symmetry and its lasso."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from explorer.inverse.conditional.curvature import Curvature, Exact
from explorer.inverse.conditional.objective import Mask, Objective, Point
from explorer.inverse.conditional.rowwise import Rowwise
from explorer.model import Array, pairs

_ALWAYS_DENSE = 24  # spins; above this a joint system is first tried by conjugate gradients
_EVER_DENSE = 64


class Quadratic:
    def __init__(self, objective: Objective, curvature: Curvature) -> None:
        self.objective, self.curvature = objective, curvature
        self.couplings = curvature.couplings
        self.exact = isinstance(self.couplings, Exact)
        self.accurate = True  # false where the last solution was cut short

    def solve(self, forces: Array, free: Mask) -> Array:
        """Hessian⁻¹ × forces, where only the intercepts and the `free` couplings move."""
        return self.followed(self._solve(self.reduced(forces), free), forces[:, -1:])

    def followed(self, couplings: Array, force: Array | float = 0.0) -> Array:
        """A step in the couplings, with the step that each intercept takes in answer."""
        drift = np.vecdot(self.curvature.centre, couplings)[:, None]
        return np.concatenate([couplings, force / self.curvature.mass - drift], axis=1)

    @property
    def scales(self) -> Array:
        """The diagonal of each spin's Hessian."""
        mass, centre = self.curvature.mass, self.curvature.centre
        return np.concatenate([self.couplings.diagonal + mass * centre * centre, mass], axis=1)

    def newton(self, point: Point) -> tuple[Array, Mask]:
        """The model's best step, and for each problem whether it was found in full.

        With a lasso, couplings keep their signs: one that reaches zero stays there, and the rest
        are solved again. Every round lowers the model, so stopping early still gives a descent.
        """
        objective, forces = self.objective, -point.gradient
        if objective.lasso is None:
            return self.solve(forces, objective.others), np.array([[self.accurate]])
        K, reduced = point.theta[:, :-1], self.reduced(forces)
        signs = orthant(objective, K, reduced)
        pull, step = reduced - objective.lasso * signs, np.zeros_like(K)
        for _ in range(12):
            residual = pull - self._times(step)
            move = self._solve(residual, signs != 0)
            crossing = (K + step + move) * signs < 0
            if not crossing.any():
                step += move
                break
            reach = np.where(crossing, -(K + step) / move, 1.0)
            nearest = -objective.largest(-reach)
            clipped = np.where(crossing, -(K + step), move)
            gain = objective.total(clipped * (residual - self._times(clipped) / 2))
            clip = gain >= objective.total(move * residual) * nearest * (1 - nearest / 2)
            stopped = crossing & (clip | (reach <= nearest))
            step = np.where(stopped, -K, step + np.where(clip, move, nearest * move))
            signs = np.where(stopped, 0, signs)
        return self.followed(step, forces[:, -1:]), self.accurate & ~objective.largest(crossing)

    def reduced(self, forces: Array) -> Array:
        return symmetric(self.objective, forces[:, :-1] - self.curvature.centre * forces[:, -1:])

    def _times(self, steps: Array) -> Array:
        return symmetric(self.objective, self.couplings.times(steps))

    def _solve(self, forces: Array, free: Mask) -> Array:
        objective = self.objective
        if isinstance(self.couplings, Rowwise):
            step, self.accurate = self._conjugate_gradients(forces * free, free, 300, 1e-3)
            return step
        if not objective.joint and (self.exact or objective.lasso is None):
            return self.couplings.solve(forces, free)
        if not isinstance(self.couplings, Exact):
            return self._conjugate_gradients(forces * free, free, 10, 1e-4)[0]
        if len(forces) > _EVER_DENSE:
            step, self.accurate = self._conjugate_gradients(forces * free, free, 300, 1e-8)
            return step
        if len(forces) > _ALWAYS_DENSE:
            rounds = len(forces) ** 3 // 600  # as costly as the dense solve
            step, reached = self._conjugate_gradients(forces * free, free, rounds, 1e-8)
            if reached:
                return step
        return _joint_solve(self.couplings.matrices, forces, free)

    def _conjugate_gradients(
        self, residual: Array, free: Mask, rounds: int, tolerance: float
    ) -> tuple[Array, bool]:
        """Preconditioned by each spin's own solution; of two spins, the stiffer counts more."""
        objective, diagonal = self.objective, self.couplings.diagonal
        share = diagonal / symmetric(objective, diagonal)
        step, direction, energy = np.zeros_like(residual), np.zeros_like(residual), np.ones((1, 1))
        for done in range(rounds):
            guess = symmetric(objective, share * self.couplings.solve(share * residual, free))
            before, energy = energy, objective.total(residual * guess)
            if not done:
                goal = tolerance * energy
            if not (energy > goal).any():
                return step, True
            direction = guess + ratio(energy, before) * direction
            bent = self._times(direction) * free
            length = ratio(energy, objective.total(direction * bent))
            step += length * direction
            residual = residual - length * bent
        return step, False


def symmetric(objective: Objective, couplings: Array) -> Array:
    return (couplings + couplings.T) / 2 if objective.joint else couplings


def orthant(objective: Objective, K: Array, forces: Array) -> Array:
    """Each coupling's sign. One at zero takes its force's, if that overcomes the lasso."""
    assert objective.lasso is not None
    released = (np.abs(forces) > objective.lasso) & objective.others
    return np.sign(np.where(K == 0, forces * released, K))


def ratio(top: Array | float, bottom: Array) -> Array:
    """top / bottom, and 0 where the bottom is not positive."""
    return np.where(bottom > 0, top / bottom, 0.0)


@lru_cache(maxsize=4)
def _joint_layout(n: int) -> NDArray[np.intp]:
    """Where entry [i, j, k] of the spins' Hessians falls in the Hessian over pairs, flattened."""
    i, j = pairs(n)
    index = np.full((n, n), i.size)  # a spare place for the couplings that do not exist
    index[i, j] = index[j, i] = np.arange(i.size)
    return (index[:, :, None] * (i.size + 1) + index[:, None, :]).ravel()


def _joint_solve(matrices: Array, forces: Array, free: Mask) -> Array:
    i, j = pairs(len(forces))
    hessian = np.bincount(_joint_layout(len(forces)), matrices.ravel()).reshape(i.size + 1, -1)
    (moving,) = free[i, j].nonzero()
    hessian = hessian[:-1, :-1] if moving.size == i.size else hessian[np.ix_(moving, moving)]
    i, j, scale = i[moving], j[moving], hessian.diagonal() ** -0.5
    step = np.zeros_like(forces)
    solution = np.linalg.solve(hessian * scale * scale[:, None], 2 * scale * forces[i, j])
    step[i, j] = step[j, i] = scale * solution
    return step
