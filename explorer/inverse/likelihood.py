"""Maximum likelihood by exact sums. Ackley, Hinton and Sejnowski, Cogn. Sci. 9, 147 (1985).

With θ = (h, then J by pairs) and μ the data's means of s_i and s_i s_j, it minimises the convex
ln Z(θ) − θ·μ + (l2/2M) Σ J². Where μ lies on the edge of what spins can do, the minimum is at
infinity and the gradient vanishes on the way there. So the search stops on the size of its step,
never of the gradient, and only where the curvature is well above rounding error.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from explorer.data import Moments
from explorer.forward.exact import marginals
from explorer.forward.fisher import fisher_information
from explorer.inverse import matching
from explorer.inverse.fit import Declined, Estimate
from explorer.inverse.prior import held_pairs_message, named_pairs
from explorer.inverse.tables import EMPTY_CELL, inverse_correlations
from explorer.model import Array, pairs

_TOLERANCE = 1e-8
_FLATTEST = 1e-11  # at this curvature, rounding in the moments moves θ by about 1e-4
_ROUNDING = 2e-15
_IMPOSSIBLE = 1e-5  # a probability below minus this is more than the rounding of a written file
_MOST_STEPS = 300


def solve(data: Moments, l2: float) -> Estimate:
    strength = 0.0 if data.size is None else 1 / data.size
    _check_reachable(data, has_prior=l2 * strength > 0)
    likelihood = _Likelihood(data, l2 * strength)
    theta = _minimise(likelihood, _start(likelihood), _TOLERANCE)
    J, h = _unpack(theta, data.n)

    def refit(weaker: float) -> Array:
        other = _Likelihood(data, weaker * strength)
        return _unpack(_minimise(other, other.at(theta), 1e-3), data.n)[0]

    return Estimate(J, h, message=held_pairs_message(J, refit, data, l2))


def _pack(J: Array, h: Array) -> Array:
    return np.concatenate([h, J[pairs(len(h))]])


def _unpack(theta: Array, n: int) -> tuple[Array, Array]:
    J = np.zeros((n, n))
    J[pairs(n)] = theta[n:]
    return J + J.T, theta[:n]


@dataclass(frozen=True, eq=False)
class _Point:
    theta: Array
    value: float
    gradient: Array


class _Likelihood:
    def __init__(self, data: Moments, prior: float) -> None:
        self.data, self.n = data, data.n
        self.target = _pack(data.C + data.m[:, None] * data.m, data.m)
        self.prior = np.where(np.arange(len(self.target)) < data.n, 0, prior)

    def at(self, theta: Array) -> _Point:
        sums = marginals(*_unpack(theta, self.n))
        m, products = sums.means_and_products()
        surprise, pull = sums.log_z - theta @ self.target, self.prior * theta
        if surprise < -_IMPOSSIBLE * (1 + np.abs(theta).sum()):  # it is at least the entropy
            raise _impossible("they imply a negative entropy")
        gradient = _pack(products, m) - self.target + pull
        return _Point(theta, float(surprise + 0.5 * theta @ pull), gradient)

    def inverse_curvature(self, point: _Point) -> Array:
        """The inverse Hessian, damped far from the minimum, where it can be nearly singular."""
        hessian = fisher_information(*_unpack(point.theta, self.n))
        damping = 0.01 * _FLATTEST + 0.01 * np.abs(point.gradient).max() ** 2
        hessian.flat[:: len(hessian) + 1] += self.prior + damping
        return np.asarray(np.linalg.inv(hessian), float)

    def descend(self, start: _Point, step: Array) -> _Point | None:
        """The first of ever shorter steps that lowers the value, give or take rounding."""
        step = step / max(np.abs(step[self.n :]).max(initial=0), np.abs(step).max() / self.n, 1)
        slack = _ROUNDING * (10 + np.abs(start.theta).sum())
        for _ in range(20):
            trial = self.at(start.theta + step)
            if trial.value <= start.value + 0.1 * (start.gradient @ step) + slack:
                return trial
            step = step / 2
        return None


def _start(likelihood: _Likelihood) -> _Point:
    """Independent spins, moved towards the mean-field fit for as long as that helps."""
    data = likelihood.data
    best = likelihood.at(_pack(np.zeros_like(data.C), np.arctanh(data.m)))
    with suppress(Declined):
        guess = matching.solve(data, "nmf", "dm")
        step = (_pack(guess.J, guess.h) - best.theta) / max(np.abs(guess.J).max(), 1)
        for trial in (likelihood.at(best.theta + share * step) for share in (1, 0.5)):
            if trial.value < best.value:
                return trial
    return best


def _minimise(likelihood: _Likelihood, point: _Point, tolerance: float) -> Array:
    """Newton's method. A Hessian is kept, with BFGS updates, while steps shrink quickly."""
    inverse, last = likelihood.inverse_curvature(point), np.inf
    for _ in range(_MOST_STEPS):
        step = -inverse @ point.gradient
        if np.abs(step).max() > 0.6 * last:
            inverse = likelihood.inverse_curvature(point)
            step = -inverse @ point.gradient
        last, softness = np.abs(step).max(), np.linalg.norm(inverse)
        if softness * _FLATTEST > 1 and -(point.gradient @ step) < 100 * _FLATTEST:
            raise _no_optimum(likelihood, inverse)
        if last < max(tolerance, _ROUNDING * softness):
            return point.theta + step
        if not np.isfinite(last) or (better := likelihood.descend(point, step)) is None:
            break
        moved, change = better.theta - point.theta, better.gradient - point.gradient
        if (bend := moved @ change) > 0:
            pushed = inverse @ change
            half = np.outer(moved / bend, 0.5 * (1 + change @ pushed / bend) * moved - pushed)
            inverse += half + half.T
        point = better
    raise Declined("not-converged", "The search for the likelihood's peak stalled. Try plm.")


def _check_reachable(data: Moments, has_prior: bool) -> None:
    """Decline at once where two or three variables show that there is no finite optimum.

    Up to reversal, three spins have four joint states, whose probabilities follow from their
    products. With a spin that is always +1 as one of the three, they are a pair's 2×2 table.
    """
    means = np.append(data.m, 1)
    products = np.pad(data.C, (0, 1)) + means[:, None] * means
    ij, ik, jk = products[:, :, None], products[:, None, :], products
    rarest = np.minimum(1 + ij - np.abs(ik + jk), 1 - ij - np.abs(ik - jk)) / 4
    i, j, k = np.ogrid[: data.n + 1, : data.n + 1, : data.n + 1]
    rarest[(i >= j) | (j >= k)] = 1
    trio = [data.names[x] for x in np.unravel_index(rarest.argmin(), rarest.shape) if x < data.n]
    if rarest.min() < -_IMPOSSIBLE:
        raise _impossible(f"a joint state of {', '.join(trio)} would have a negative probability")
    if np.linalg.eigvalsh(data.C)[0] < -_IMPOSSIBLE * data.n:
        raise _impossible("C has a negative eigenvalue")
    if has_prior:
        return
    if empty := named_pairs(rarest[:-1, :-1, -1] <= EMPTY_CELL, data.names):
        raise _undetermined(data, f"one of the four joint states never occurs for {empty}")
    if rarest.min() <= EMPTY_CELL:
        raise _undetermined(data, f"a joint state of {', '.join(trio)} and its reverse never occur")
    try:
        inverse_correlations(data)
    except Declined:
        raise _undetermined(data, "some variables are fixed by the others") from None


def _no_optimum(likelihood: _Likelihood, inverse: Array) -> Declined:
    data = likelihood.data
    loose, _ = _unpack(inverse.diagonal(), data.n)
    named = named_pairs(loose > 0.1 * loose.max(), data.names, loose)
    return _undetermined(data, f"the data put no bound on {named or 'the fields'}")


def _undetermined(data: Moments, reason: str) -> Declined:
    if data.model is not None:
        message = "Some states are too rare for floating-point moments to fix J. Lower β or σ."
        return Declined("undetermined", message)
    advice = "Set l2 to 1 or more" if data.size else "Give the number of samples, so that l2 acts"
    return Declined(
        "undetermined", f"The likelihood has no finite optimum: {reason}. {advice}, or add data."
    )


def _impossible(reason: str) -> Declined:
    return Declined(
        "undetermined",
        f"No ±1 variables have these moments: {reason}. Take them all from the same rows.",
    )
