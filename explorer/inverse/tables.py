"""The 2×2 table of each pair of spins, and the inverse of the correlation matrix."""

import numpy as np

from explorer.data import Moments
from explorer.inverse.fit import Declined
from explorer.model import Array

EMPTY_CELL = 1e-13  # rounding hides an empty cell from a test against 0
_LARGEST_INVERSE = 1e11  # beyond this, rounding in C leaves fewer than five digits of C⁻¹
_SIGNS = np.array([1.0, -1.0])
_PARITY = np.outer(_SIGNS, _SIGNS)[:, :, None, None] / 4


def pair_tables(m: Array, C: Array) -> Array:
    """p[a, b, i, j] = P(s_i = ±1, s_j = ±1), with index 0 for +1. Empty cells are NaN.

    A spin is treated as independent of itself, so that the diagonal adds nothing to any sum.
    """
    single = 0.5 + 0.5 * _SIGNS[:, None] * m
    between = C.copy()
    between.flat[:: len(m) + 1] = 0
    tables = single[:, None, :, None] * single[None, :, None, :]
    tables += _PARITY * between
    tables[tables <= EMPTY_CELL] = np.nan
    sites = np.arange(len(m))
    tables[:, :, sites, sites] = single[:, None] * single
    return tables


def pair_coupling(p: Array) -> Array:
    """The coupling that gives a lone pair its table: a quarter of the log odds ratio."""
    J = 0.25 * np.log(p[0, 0] * p[1, 1] / (p[0, 1] * p[1, 0]))
    J.flat[:: len(J) + 1] = 0
    return J


def inverse_correlations(data: Moments) -> Array:
    """A = C⁻¹, or a refusal where C is singular to working precision."""
    try:
        np.linalg.cholesky(data.C)  # fails unless C is positive definite
        A = np.linalg.inv(data.C)
        if 0 < A.trace() < _LARGEST_INVERSE:
            return (A + A.T) / 2
    except np.linalg.LinAlgError:
        pass
    raise Declined("undetermined", f"C is singular: {_why_singular(data)}")


def _why_singular(data: Moments) -> str:
    if data.model is not None:
        return "the spins are frozen into too few states. Lower β or σ."
    if data.size is not None and data.size <= data.n:
        return f"{data.size:g} samples are too few for {data.n} variables. Try plm."
    spread = np.sqrt(data.C.diagonal())
    twins = np.argwhere(np.triu(np.abs(data.C) > (1 - 1e-9) * spread[:, None] * spread, 1))
    if len(twins):
        i, j = twins[0]
        return f"{data.names[i]} fixes {data.names[j]}. Leave one of them out, or try plm."
    return "some variables are fixed by the others. Take more samples, or try plm."


def unsolved_pairs(J: Array) -> str:
    """How many pairs are NaN, as "7 of 120 pairs", or nothing if none is."""
    count, total = np.count_nonzero(np.isnan(J)) // 2, len(J) * (len(J) - 1) // 2
    return f"{count:,} of {total:,} pair{'s' * (total > 1)}" if count else ""
