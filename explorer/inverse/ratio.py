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
_LARGEST_INVERSE = 1e11  # of the scaled normal matrix: beyond it, fewer than five digits are left
_WELL_USED = 0.99  # with a smaller share of partners, the bias is about as large as the noise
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
    if step:
        return _stepped(solution, spins, weights)
    message = ""
    if used.mean() < _WELL_USED:
        message = (
            f"Only {np.floor(1000 * used.mean()) / 10:g}% of the data could be used: for the rest,"
            " the pattern one flip away was never seen. That shrinks J. Try ratio+step."
        )
    return _estimate(solution, message)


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
        try:
            inverse = np.linalg.inv(normal * scale[:, None] * scale)
        except np.linalg.LinAlgError:
            return None
        if not np.linalg.norm(inverse) < _LARGEST_INVERSE:
            return None
        sums = np.bincount(unknown.ravel(), self.sums.ravel())
        return (scale * (inverse @ (scale * sums)))[unknown]


def _stepped(solution: Array, spins: Spins, weights: Array) -> Estimate:
    start, equations = _estimate(solution), _Equations(len(solution))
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
    moved, message = np.abs(_estimate(change).J).max(), ""
    if moved > _LONG_STEP:
        message = (
            f"Patterns seldom repeat, and the step moved a βJ by {moved:.2g}."
            " One step from so rough a start may not be enough: try plm."
        )
    return _estimate(solution + change, message)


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
