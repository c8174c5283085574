"""Exact sums over all 2^N states, as three matrix products.

With the spins split into thirds a, b and c, a state's weight factors as P[a,b] Q[b,c] R[c,a],
so the (a, b) marginal is P ∘ (QR)ᵀ, and likewise for the other two.
"""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from explorer.counting import decode
from explorer.data import Moments, Patterns, variable_names
from explorer.errors import InputError
from explorer.model import Array, IsingModel, Spins

MAX_EXACT = 30
MAX_TABULATED = 18  # the largest N whose whole distribution is handed to full-data methods

# Below this, frustration has pushed the states that matter close to underflow.
SMALLEST_SAFE_Z = 1e-250
_CYCLE = ((0, 1), (1, 2), (2, 0))


def all_states(n: int) -> Spins:
    """The 2^n states. Spin i of row k is +1 where bit i of k is set."""
    return decode(np.arange(2**n), n)


def third_sizes(n: int) -> tuple[int, int, int]:
    return n // 3, (n + 1) // 3, (n + 2) // 3


@cache
def _stacked_thirds(n: int) -> tuple[Array, list[slice]]:
    """Each third's states, padded with zeros to N columns and stacked; and each third's rows.

    A last column of ones lets the matrix products also add constants and take sums.
    """
    sizes = third_sizes(n)
    rows = [slice(*ends) for ends in pairwise([0, *accumulate(2**size for size in sizes)])]
    stack = np.zeros((rows[-1].stop, n + 1))
    stack[:, n] = 1
    for block, size, end in zip(rows, sizes, accumulate(sizes), strict=True):
        stack[block, end - size : end] = all_states(size)
    return stack, rows


def log_factors(J: Array, h: Array) -> list[Array]:
    """ln P[a,b], ln Q[b,c] and ln R[c,a], with β absorbed in J and h."""
    if (n := len(h)) > MAX_EXACT:
        raise InputError(f"exact sums go up to N = {MAX_EXACT}, not {n}: use samples")
    stack, rows = _stacked_thirds(n)
    model = np.zeros((n + 1, n + 1))
    model[:n, :n], model[:n, n] = J, 2 * h
    fields = stack @ model
    fields[:, n] = 0.5 * np.vecdot(fields, stack)  # each third's own energy
    return [fields[rows[x]] @ stack[rows[y]].T for x, y in _CYCLE]


@dataclass(frozen=True, eq=False)
class Marginals:
    """The joint distributions of the thirds (a,b), (b,c) and (c,a), and ln Z."""

    n: int
    tables: list[Array]
    log_z: float

    def means_and_products(self) -> tuple[Array, Array]:
        """⟨s_i⟩ and ⟨s_i s_j⟩."""
        stack, rows = _stacked_thirds(self.n)
        partners = np.concatenate(
            [table @ stack[rows[y]] for table, (_, y) in zip(self.tables, _CYCLE, strict=True)]
        )
        single = partners[:, -1:]
        half = (stack.T @ (partners + 0.5 * single * stack))[:-1, :-1]
        return (single[:, 0] @ stack)[:-1], half + half.T


def scaled_factors(J: Array, h: Array) -> tuple[list[Array], float]:
    """P, Q and R, each divided by its greatest entry, and the logarithm of what was taken out."""
    factors, shift = log_factors(J, h), 0.0
    for factor in factors:
        top = factor.max()
        shift += top
        factor -= top
        np.exp(factor, out=factor)
    return factors, shift


def marginals(J: Array, h: Array) -> Marginals:
    """Sum over all states, with β absorbed in J and h."""
    (P, Q, R), shift = scaled_factors(J, h)
    first = (R.T @ Q.T) * P
    z = first.sum()
    if z >= SMALLEST_SAFE_Z:
        tables = [first, (P.T @ R.T) * Q, (Q.T @ P.T) * R]
    else:
        tables, shift = _sum_in_logs(*log_factors(J, h))
        z = tables[0].sum()
    for table in tables:
        table *= 1 / z
    return Marginals(len(h), tables, float(shift + np.log(z)))


def _sum_in_logs(P: Array, Q: Array, R: Array) -> tuple[list[Array], float]:
    """The three marginals divided by the greatest weight, and that weight's logarithm."""

    def log_weights(a: int | np.integer) -> Array:
        return P[a, :, None] + R[:, a] + Q

    negligible = 80  # 2^30 states of weight e^-80 change nothing in a float64
    bounds = (P + Q.max(axis=1)).max(axis=1) + R.max(axis=0)
    peaks = np.full(len(P), -np.inf)
    for a in np.argsort(-bounds):
        if bounds[a] >= peaks.max() - negligible:
            peaks[a] = log_weights(a).max()
    top = peaks.max()
    ab, bc, ca = np.zeros_like(P), np.zeros_like(Q), np.zeros_like(R)
    for a in np.flatnonzero(peaks >= top - negligible):
        weights = np.exp(log_weights(a) - top)
        ab[a], ca[:, a] = weights.sum(axis=1), weights.sum(axis=0)
        bc += weights
    return [ab, bc, ca], float(top)


def absorbed(model: IsingModel) -> tuple[Array, Array]:
    """βJ and βh, which are all that the distribution depends on."""
    if not isinstance(model, IsingModel):
        raise InputError(f"expected an IsingModel, not {type(model).__name__}")
    if model.beta * float(max(np.abs(model.J).max(), np.abs(model.h).max())) > 1e300:
        raise InputError("βJ or βh is too large for floating-point numbers")
    return model.beta * model.J, model.beta * model.h


def exact_moments(model: IsingModel) -> Moments:
    """The model's means and connected correlations, for N up to 30 at any temperature."""
    m, products = marginals(*absorbed(model)).means_and_products()
    moments = Moments(m, products - m[:, None] * m, model.beta)
    moments.model = model
    return moments


def state_probabilities(model: IsingModel) -> Array:
    """The probability of each row of `all_states(N)`."""
    P, Q, R = log_factors(*absorbed(model))
    log_weights = (P.T + Q.T[:, :, None] + R[:, None, :]).ravel()
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def exact_patterns(model: IsingModel) -> Patterns:
    """Every state that has any weight, with its exact probability."""
    weights = state_probabilities(model)
    seen = weights > 0
    return Patterns(all_states(model.n)[seen], weights[seen], np.inf, variable_names(None, model.n))
