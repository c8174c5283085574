"""Files that hold only means and correlations."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.coding.decode import check_variables
from explorer.coding.options import Options, chosen, listed, positions
from explorer.coding.values import meaning
from explorer.data import Moments
from explorer.errors import InputError, finite_array
from explorer.files.arrays import as_names
from explorer.files.grid import Grid
from explorer.files.limits import Limits
from explorer.model import pairs

KEYS = ("m", "C", "size", "M", "beta", "names")
_ROUNDING = 2e-3  # what three decimals can do to C_ii + m²


def named_moments(entries: Mapping[str, Any]) -> Moments:
    """From `m` and `C`, with `size` (or `M`), `beta` and `names` where they are given."""

    def scalar(key: str, default: Any) -> Any:
        if entries.get(key) is None:
            return default
        if (value := finite_array(key, entries[key])).size != 1:
            raise InputError(f"{key} must be one number")
        return value.item()

    m = finite_array("m", entries["m"])
    names = entries.get("names")
    return Moments(
        m.ravel() if m.size in m.shape else m,
        entries["C"],
        scalar("beta", 1.0),
        scalar("size", scalar("M", None)),
        names=None if names is None else as_names(names),
    )


def ace_moments(text: str, limits: Limits) -> Moments:
    """ACE's format: N lines P(x_i = 1), then P(x_i = x_j = 1) for the pairs in row order.

    Barton, De Leonardis, Coucke and Cocco, Bioinformatics 32, 3089 (2016).
    """
    lines = text.strip().count("\n") + 1
    check_variables(math.isqrt(2 * lines), limits.variables)
    rows = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    n = math.isqrt(2 * len(rows))
    if not n or n * (n + 1) != 2 * len(rows):
        raise InputError(f"ACE's moments take N(N + 1)/2 lines, but this file has {len(rows):,}")
    numbers = list(map(meaning, rows))
    for row, number in zip(rows, numbers, strict=True):
        if not isinstance(number, float) or not -1e-6 <= number <= 1:  # a zero may be rounded
            raise InputError(f"ACE's binary moments are one probability a line, not {row[:60]!r}")
    p, both = np.array(numbers[:n], float), np.diag(np.array(numbers[:n], float))
    i, j = pairs(n)
    both[i, j] = both[j, i] = numbers[n:]
    note = "+1 is x = 1 in ACE's probabilities."
    return Moments(2 * p - 1, 4 * (both - np.outer(p, p)), notes=[note])


def grid_moments(grid: Grid, names: list[str] | None) -> Moments | None:
    """A row or column of means beside the matrix C, known by its diagonal of 1 - m²."""
    shape = grid.cells.shape
    if abs(shape[0] - shape[1]) != 1 or min(shape) < 2:
        return None
    cells = grid.cells if shape[0] > shape[1] else grid.cells.T

    def numbers(part: np.ndarray) -> np.ndarray:
        values = (meaning(grid.text(cell)) for cell in part.flat)
        return np.reshape([v if isinstance(v, float) else np.nan for v in values], part.shape)

    m, variances = numbers(cells[0]), numbers(cells[1:].diagonal())
    if np.isin(m, (-1, 0, 1)).all() and np.isin(numbers(cells[1]), (-1, 0, 1)).all():
        return None
    if not np.abs(m).max() <= 1 or not np.allclose(variances, 1 - m**2, atol=_ROUNDING):
        return None
    notes = ["Read the table as the means m and the connected correlations C."]
    if (gap := np.abs(variances - (1 - m**2)).max()) > 1e-5:
        notes.append(f"The numbers seem rounded: C's diagonal was up to {gap:.1g} from 1 − m².")
    C = numbers(cells[1:])
    np.fill_diagonal(C, 1 - m**2)
    return Moments(m, C, names=names and names[-len(m) :], notes=notes)


def adjusted(data: Moments, options: Options, size: float | None, beta: float | None) -> Moments:
    """Apply the options that moments can take."""
    for option in ("counts", "missing", "threshold", "positive"):
        if getattr(options, option) is not None:
            raise InputError(f"this file holds moments, so the option {option} does not apply")
    names = data.names if options.names is None else [str(n) for n in listed(options.names)]
    size, beta = data.size if size is None else size, data.beta if beta is None else beta
    notes = list(data.notes)
    if size is None:
        notes.append("The file does not say how many samples it stands for: give their size.")
    result = Moments(data.m, data.C, beta, size, names=names, notes=notes)
    if flipped := positions("flip", options.flip, result.names):
        signs = np.ones(data.n)
        signs[flipped] = -1
        result.m, result.C = result.m * signs, result.C * np.outer(signs, signs)
        result.notes.append(f"Flipped {', '.join(result.names[i] for i in flipped)}.")
    return result.select(chosen(options, result.names))
