"""The Plefka expansion to any order, for given couplings. Kiwata, Phys. Rev. E 89, 062135, III C.

Hold the means fixed and scale the couplings by α. The k-th terms of the free energy's gradient
and of its Hessian's diagonal are then the Taylor coefficients in α of the exact h(α) and
diag C(α)⁻¹, which power-series arithmetic over the 2^N states gives.
"""

from dataclasses import replace

import numpy as np

from explorer.data import Data, Moments
from explorer.forward.exact import all_states
from explorer.inverse.fit import Estimate, Fit
from explorer.inverse.inference import as_fit, infer
from explorer.inverse.methods import HIGHEST_ORDER
from explorer.inverse.tables import inverse_correlations
from explorer.model import Array


def solve(data: Moments, matched: bool, order: int, couplings: Array) -> Estimate:
    return _estimates(data, matched, order, couplings)[-1]


def all_orders(data: Data, method: str, couplings: Array) -> list[Fit]:
    """What `infer` gives for `plefka` or `plefka+dm` at orders 1 to 8, from one expansion."""
    first = infer(data, method, couplings=couplings, order=1)
    options = [{**first.options, "order": k} for k in range(1, HIGHEST_ORDER + 1)]
    if not first.ok:
        return [replace(first, options=chosen) for chosen in options]
    J = data.beta * first.options["couplings"]
    with np.errstate(all="ignore"):
        estimates = _estimates(data.moments(), method.endswith("+dm"), HIGHEST_ORDER, J)
        return [as_fit(e, method, data, o) for e, o in zip(estimates, options, strict=True)]


def _estimates(data: Moments, matched: bool, order: int, J: Array) -> list[Estimate]:
    fields, diagonals = (np.cumsum(terms, axis=0)[1:] for terms in _terms(data.m, J, order))
    if not matched:
        return [Estimate(J, h) for h in fields]
    Lambdas = inverse_correlations(data).diagonal() - diagonals  # Eq. 34
    return [Estimate(J, h + x * data.m, x) for h, x in zip(fields, Lambdas, strict=True)]


def _terms(m: Array, J: Array, order: int) -> tuple[Array, Array]:
    """The coefficients of α⁰ … α^order in h(α) and in diag C(α)⁻¹, a row for each.

    A state's weight is that of free spins times exp Σ α^k u_k. Here u_1 is the coupling between
    the deviations s − m, and each later u_k is the field that keeps the means where they are.
    """
    n, L, states = len(m), 1 - m * m, all_states(len(m))
    deviations = states - m
    u, weights = np.zeros((2, order + 1, len(states)))
    fields, products = np.zeros((order + 1, n)), np.zeros((order + 1, n, n))
    u[1], weights[0] = 0.5 * np.vecdot(deviations @ J, deviations), (0.5 + 0.5 * states * m).prod(1)
    fields[0], fields[1], products[0] = np.arctanh(m), -(J @ m), np.diag(L)
    for k in range(1, order + 1):
        # (exp u)' = u' exp u, term by term.
        weights[k] = np.arange(1, k + 1) / k @ (u[1 : k + 1] * weights[k - 1 :: -1])
        if k > 1:
            fields[k] = -(weights[k] @ deviations) / L
            u[k] = deviations @ fields[k]
            weights[k] += u[k] * weights[0]
        products[k] = (deviations.T * weights[k]) @ deviations

    # C = products / Z, so products × C⁻¹ = Z.
    Z, inverse = weights.sum(axis=1), np.zeros_like(products)
    for k in range(order + 1):
        lower = (products[k:0:-1] @ inverse[:k]).sum(axis=0)
        inverse[k] = (Z[k] * np.eye(n) - lower) / L[:, None]
    return fields, inverse.diagonal(axis1=1, axis2=2)
