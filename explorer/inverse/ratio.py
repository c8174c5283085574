"""Count ratios, reconstructed from the abstract of Kiwata, Physica A 436, 321 (2015).

Two seen patterns that differ only in spin i, with counts n₊ and n₋, give one linear equation,
½ ln(n₊/n₋) = h_i + Σ_j J_ij s_j. All of them are solved together for one symmetric J, by least
squares with weights n₊n₋/(n₊ + n₋).

The `step` is our addition. It is one Newton step on the pseudo-likelihood from that solution,
and so also uses the patterns whose partner was never seen.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from explorer.counting import bit_codes, decode, merge_codes
from explorer.data import Patterns
from explorer.inverse.fit import Declined, Estimate, listing
from explorer.model import Array, Spins, pairs

Indices = NDArray[np.intp]

_BLOCK_ROWS = 2048
_LARGEST_DOUBT = 1e11  # times the rounding error: beyond it, fewer than five digits are left
_WELL_USED = 0.99  # with a smaller share of partners, the bias is about as large as the noise
_USED_ENOUGH_TO_STEP = 0.75  # the same, after the step
_LONG_STEP = 0.25  # a Newton step that moves some βJ further than this has not arrived


def solve(data: Patterns, step: bool) -> Estimate:
    n = data.n
    merged, weights = merge_codes(bit_codes(data.spins), data.weights, n)
    codes = merged[:, 0].view(np.int64)
    spins = decode(codes, n)
    equations, used = _Equations(n), np.zeros(n)
    for i, (down, up) in enumerate(_partners(codes, n)):
        for start in range(0, len(up), _BLOCK_ROWS):
            rows = up[start : start + _BLOCK_ROWS]
            plus, minus = weights[rows], weights[down[start : start + _BLOCK_ROWS]]
            both = plus + minus
            trust = plus / both * minus
            targets = 0.5 * (np.log(plus) - np.log(minus))
            equations.add(i, spins.take(rows, axis=0).astype(float), trust, trust * targets)
            used[i] += both.sum()
    if (solution := equations.solve()) is None:
        raise Declined("undetermined", _why_undetermined(data, used))
    share = f"The ratios could use only {np.floor(1000 * used.mean()) / 10:g}% of the data"
    if not step:
        message = (
            f"{share}: for the rest, the pattern one flip away was never seen."
            " That shrinks J. Try ratio+step."
        )
        return _estimate(solution, message if used.mean() < _WELL_USED else "")
    change = _newton_step(_estimate(solution), spins, weights)
    rough = used.mean() < _USED_ENOUGH_TO_STEP or np.abs(_estimate(change).J).max() > _LONG_STEP
    message = f"{share}, and one step from so rough a start may not be enough. Try plm."
    return _estimate(solution + change, message if rough else "")


def _partners(codes: NDArray[np.int64], n: int) -> Iterator[tuple[Indices, Indices]]:
    """For each spin, the rows of the ascending `codes` that differ in it alone: −1, then +1."""
    table = None
    if 2**n <= 32 * len(codes):
        table = np.zeros(2**n, np.int32)
        table[codes] = np.arange(len(codes))
    for i in range(n):
        (up,) = (codes & 1 << i != 0).nonzero()
        wanted = codes[up] - (1 << i)
        down = np.searchsorted(codes, wanted) if table is None else table[wanted]
        (seen,) = (codes[down] == wanted).nonzero()
        yield down[seen], up[seen]


class _Equations:
    """The normal equations of all spins, for a symmetric matrix with h on its diagonal."""

    def __init__(self, n: int) -> None:
        self.grams, self.sums = np.zeros((n, n, n)), np.zeros((n, n))

    def add(self, i: int, rows: Array, weights: Array, weighted_targets: Array) -> None:
        """Equations for spin i's local field. Column i of `rows` is 1, and stands for h_i."""
        self.grams[i] += (rows.T * weights) @ rows
        self.sums[i] += weighted_targets @ rows

    def solve(self) -> Array | None:
        """The least-squares solution, or None if the equations leave it open."""
        n = len(self.sums)
        size = n * (n + 1) // 2
        unknown = np.diag(np.arange(n))
        unknown[pairs(n)] = unknown.T[pairs(n)] = np.arange(n, size)
        cells = (size * unknown[:, :, None] + unknown[:, None, :]).ravel()
        normal = np.bincount(cells, self.grams.ravel(), size * size).reshape(size, size)
        scale = normal.diagonal() ** -0.5
        normal *= scale[:, None] * scale
        try:
            inverse = np.linalg.inv(normal)
        except np.linalg.LinAlgError:
            return None
        sums = scale * np.bincount(unknown.ravel(), self.sums.ravel())
        found = inverse @ sums
        found += inverse @ (sums - normal @ found)
        # Skeel's bound on what rounding does to each unknown, taking none to be smaller than 1.
        doubt = scale * (np.abs(inverse) @ (np.abs(normal) @ (np.abs(found) + 1 / scale)))
        return (scale * found)[unknown] if doubt.max() < _LARGEST_DOUBT else None


def _newton_step(start: Estimate, spins: Spins, weights: Array) -> Array:
    equations = _Equations(len(start.h))
    for first in range(0, len(spins), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        columns = spins[block].T.astype(float, order="C")
        # The chance of the other value, which unlike 1 − tanh keeps its digits when it is small.
        other = 1 / (1 + np.exp(2 * columns * (start.J @ columns + start.h[:, None])))
        residuals = 2 * other * weights[block]
        curvatures = 2 * (1 - other) * residuals
        for i, own in enumerate(columns.copy()):
            columns[i] = 1
            equations.add(i, columns.T, curvatures[i], residuals[i] * own)
            columns[i] = own
    if (change := equations.solve()) is None:
        raise Declined("undetermined", "The count ratios are too wild a start to correct. Try plm.")
    return change


def _estimate(solution: Array, message: str = "") -> Estimate:
    h = solution.diagonal().copy()
    return Estimate(solution - np.diag(h), h, message=message)


def _why_undetermined(data: Patterns, used: Array) -> str:
    if data.size == np.inf:
        return "The spins are frozen into too few states to fix every coupling. Lower β or σ."
    (lone,) = (used == 0).nonzero()
    if lone.size == data.n:
        reason = "No two patterns in the data are one flip apart"
    elif lone.size:
        names = listing((data.names[i] for i in lone), lone.size)
        reason = f"No two patterns in the data differ only in {'one of ' * (lone.size > 1)}{names}"
    else:
        reason = "Too few patterns in the data are one flip apart"
    return f"{reason}, so their ratios cannot fix the model. Take more samples, or try plm."
