"""One column of a table, before it is known to be a variable."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.coding.values import Value, meaning, spelled, tidy
from explorer.errors import InputError

Mask = NDArray[np.bool_]
Labels = Sequence[str] | np.ndarray | None


def transposed(matrix: np.ndarray) -> np.ndarray:
    """A contiguous transpose, copied in tiles that stay in the cache."""
    if matrix.T.flags.c_contiguous:
        return matrix.T
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    height = max(256, 2**16 // matrix.shape[1])
    width = max(256, 2**16 // matrix.shape[0])
    for i in range(0, matrix.shape[0], height):
        for j in range(0, matrix.shape[1], width):
            result[j : j + width, i : i + height] = matrix[i : i + height, j : j + width].T
    return result


def unmasked(array: Any) -> Any:
    """A masked array with missing values where it is masked, and anything else as it is."""
    if not isinstance(array, np.ndarray) or not hasattr(array, "mask"):
        return array
    if not np.any(array.mask):
        return np.asarray(array)
    gap: Any = np.nan if array.dtype.kind in "iuf" else None
    return np.where(array.mask, gap, np.asarray(array))


def encoded(array: np.ndarray) -> tuple[np.ndarray, Labels]:
    """Numbers as they are; anything else as indices into a list of texts."""
    if array.dtype == bool:
        return np.minimum(array.view(np.uint8), 1), ["false", "true"]
    if array.dtype.kind in "iuf":
        return array, None
    if array.dtype.kind not in "OSUTMm":
        raise InputError(f"the values must be real numbers or words, not {array.dtype}")
    index: dict[Any, int] = {}
    texts = array.ravel().tolist()
    if array.dtype.kind == "S":
        texts = [text.decode(errors="replace") for text in texts]
    codes = [index.setdefault("" if t is None else str(t), len(index)) for t in texts]
    return np.array(codes, np.uint32).reshape(array.shape), list(index)


@dataclass(eq=False)
class Column:
    """`cells` are numbers, or indices into `labels`. The cells in `ignored` count as missing."""

    name: str
    cells: np.ndarray
    labels: Labels = None
    ignored: Collection[Value | None] = ()

    @cached_property
    def distinct(self) -> np.ndarray:
        low, high = self.cells.min(), self.cells.max()
        if ((self.cells == low) | (self.cells == high)).all():
            return np.array([low] if low == high else [low, high])
        return np.unique(self.cells, return_counts=True)[0]  # without counts, it imports numpy.ma

    def text(self, cell: Any) -> str:
        """A cell as the user wrote it."""
        if self.labels is not None:
            return tidy(self.labels[cell])
        return spelled(float(cell))

    def value(self, cell: Any) -> Value | None:
        value = meaning(float(cell) if self.labels is None else self.labels[cell])
        return None if value in self.ignored else value

    @cached_property
    def meanings(self) -> list[Value | None]:
        """The value of each of the `distinct` cells."""
        return [self.value(cell) for cell in self.distinct.tolist()]

    @cached_property
    def values(self) -> dict[Value, str]:
        """The different values with their spelling. The search stops at the third."""
        found: dict[Value, str] = {}
        for cell in self.distinct:
            if (value := self.value(cell)) is not None:
                found.setdefault(value, self.text(cell))
            if len(found) == 3:
                break
        return found

    @property
    def varied(self) -> bool:
        return len(self.values) > 2

    def where(self, value: Value | None) -> Mask:
        """The rows that hold `value`, in any of its spellings."""
        matching = self.distinct[[found == value for found in self.meanings]]
        if len(matching) == 1 and not np.isnan(matching[0]):
            return self.cells == matching[0]
        if not len(matching):
            return np.zeros(len(self.cells), bool)
        rows = np.isin(self.cells, matching)
        return rows | np.isnan(self.cells) if np.isnan(matching).any() else rows

    @cached_property
    def numbers(self) -> NDArray[np.float64] | None:
        """The cells as floats, with NaN where missing; None if any is a word."""
        if self.labels is None and not self.ignored and not np.isinf(self.cells).any():
            return self.cells.astype(float)
        if any(isinstance(value, str) for value in self.meanings):
            return None
        return np.array(self.meanings, float)[np.searchsorted(self.distinct, self.cells)]

    def commonest(self) -> list[Value]:
        """The first values in order of frequency."""
        cells, counts = np.unique(self.cells, return_counts=True)
        totals: dict[Value, int] = {}
        for k in np.argsort(-counts, kind="stable")[:1000]:
            if (value := self.value(cells[k])) is not None:
                totals[value] = totals.get(value, 0) + counts[k]
        return sorted(totals, key=lambda value: -totals[value])


@dataclass
class Table:
    """Columns of equal length. `lines` are the rows' places in a file, where there is one.

    `thousands` is whichever of the point and the comma may group the digits of a count.
    """

    columns: list[Column]
    lines: NDArray[np.integer] | None = None
    thousands: str = ","

    def place(self, row: int) -> str:
        if self.lines is None or self.lines[row] == row + 1:
            return f"row {row + 1}"
        return f"row {row + 1} (line {self.lines[row]} of the file)"


def array_table(
    cells: np.ndarray,
    labels: Labels = None,
    names: Iterable[str] | None = None,
    lines: NDArray[np.integer] | None = None,
) -> Table:
    """A matrix as columns, which have empty names unless given some."""
    named = zip(names or [""] * cells.shape[1], transposed(cells), strict=True)
    return Table([Column(name, column, labels) for name, column in named], lines)


def is_frame(value: Any) -> bool:
    """Whether `value` is a pandas DataFrame, found without importing pandas."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def frame_table(frame: Any) -> Table:
    """A pandas DataFrame as columns. Default column numbers are no names."""
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    columns = []
    for name, series in frame.items():
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufc":
            cells, labels = encoded(series.to_numpy())
        else:
            codes, texts = series.astype(str).where(series.notna(), "").factorize()
            cells, labels = codes, list(texts)
        columns.append(Column("" if numbered else tidy(name), cells, labels))
    return Table(columns)
