"""A grid to a table with a column per variable: bit strings apart, and the right way up."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.coding.columns import encoded
from explorer.coding.questions import Question, plural
from explorer.coding.roles import is_count_name
from explorer.coding.values import USUAL_VALUES, meaning
from explorer.errors import InputError, whole
from explorer.files.grid import Grid
from explorer.files.header import split_header
from explorer.files.limits import Limits

Names = list[str] | None
_BITS = re.compile(r"[01]{2,}|[+-]{2,}")
_MOMENT = re.compile(r"(t|time|bin|trial|sample)?[ _]?[\d.]+", re.IGNORECASE)
_AXES = {"rows": 0, "columns": 1}


def checked_axis(axis: Any, dimensions: int) -> int | None:
    if axis is None:
        return None
    if isinstance(axis, str):
        if axis not in _AXES:
            raise InputError(f"axis must be 'rows', 'columns' or a number, not {axis!r}")
        return _AXES[axis]
    return whole("axis", axis, -dimensions, dimensions - 1) % dimensions


def array_axis(shape: tuple[int, ...], axis: Any, notes: list[str]) -> int:
    """The axis that holds the variables of an array."""
    if (checked := checked_axis(axis, max(len(shape), 2))) is not None:
        return checked
    long = [k for k, side in enumerate(shape) if side > 1]
    if len(long) == 2 and len(shape) > 2:
        return long[array_axis((shape[long[0]], shape[long[1]]), None, notes)]
    if len(shape) > 2:
        sides = " × ".join(f"{side:,}" for side in shape)
        answers = [(f"Axis {k}, {plural(shape[k], 'variable')}", {"axis": k}) for k in long]
        raise Question(f"The array is {sides}. Which axis holds the variables?", answers)
    if len(shape) < 2 or shape[1] <= shape[0]:
        return 1
    if shape[1] < max(10 * shape[0], 100):
        raise _which_way(*shape)
    notes.append(f"Took the {shape[0]:,} rows as the variables, since the table is so wide.")
    return 0


def _which_way(rows: int, columns: int) -> Question:
    return Question(
        f"The table has {plural(rows, 'row')} and {columns:,} columns. Which are the variables?",
        [
            (f"The {plural(rows, 'row')}", {"axis": "rows"}),
            (f"The {columns:,} columns", {"axis": "columns"}),
        ],
    )


def array_grid(array: np.ndarray, axis: int, notes: list[str]) -> Grid:
    """A grid with a column for each index of `axis`. Time is taken to be the longest other axis."""
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    others = sorted(set(range(array.ndim)) - {axis}, key=lambda k: (array.shape[k], k))
    if sum(array.shape[k] > 1 for k in others) > 1:
        notes.append(f"Joined the other axes into rows, with axis {others[-1]} changing fastest.")
    return Grid(*encoded(array.transpose(axis, *others).reshape(array.shape[axis], -1).T))


def check_not_prose(data: Grid) -> None:
    """Any two lines of words have two values in each column, and would pass for samples."""
    if len(data.cells) <= 2:
        values = [meaning(data.text(cell)) for cell in data.cells[:, :100].flat]
        words = {value for value in values if isinstance(value, str)} - USUAL_VALUES
        if 2 * len(words) > len(values):
            raise InputError(f"this is no table of binary values: it has {data.row(0)[0][:60]!r}")


def check_not_crosstab(names: Names, data: Grid) -> None:
    """A 2 × 2 table of counts has two values in each column too."""
    if names is None or data.cells.shape != (2, 3) or is_count_name(names[2]):
        return
    cells = [*data.row(0)[1:], *data.row(1)[1:]]
    if all(map(str.isdecimal, cells)) and all(set(cells[k::2]) - {"0", "1", "2"} for k in (0, 1)):
        raise InputError(
            "this looks like a cross-table of counts: give each combination of values a row,"
            " with a column named count"
        )


def upright(
    names: Names, data: Grid, axis: Any, header: bool | None, notes: list[str]
) -> tuple[Names, Grid]:
    """The header and rows of a text or a sheet, turned if its variables are in rows."""
    rows, columns = data.cells.shape
    turned = checked_axis(axis, 2) == 0
    if axis is None and columns > rows:
        if names is None or (_are_numbered(names) and _starts_with_names(data)):
            turned = array_axis((rows, columns), None, notes) == 0
        elif all(map(_MOMENT.fullmatch, names[1:100])) and columns >= max(10 * rows, 100):
            raise _which_way(rows, columns)
    if not turned:
        return names, data
    if _starts_with_names(data) or header:
        return [data.text(cell) for cell in data.cells[:, 0]], Grid(
            data.cells[:, 1:].T, data.labels
        )
    return split_header(Grid(data.cells.T, data.labels), header, notes)


def _are_numbered(names: list[str]) -> bool:
    """Whether the names are like t1, t2, …, and so may label samples."""
    return all(re.search(r"\d", name) for name in names[1:100])


def _starts_with_names(data: Grid) -> bool:
    first = {meaning(data.text(cell)) for cell in data.cells[:100, 0]}
    rest = {meaning(data.text(cell)) for cell in set(data.cells[:100, 1:100].flat)}
    distinct = len(first) == min(len(data.cells), 100)
    return distinct and first.isdisjoint(rest) and all(isinstance(value, str) for value in first)


def _may_count(sample: list[list[str]], k: int, name: str, counts: Any) -> bool:
    """Whether column k holds counts such as 10 and 11, rather than strings of bits."""
    others = {text for i, column in enumerate(sample) if i != k for text in column}
    if not others or not all(text.startswith("1") for text in sample[k]):
        return False
    return name == counts or is_count_name(name) or others == {"0", "1"}


def with_bits_apart(names: Names, data: Grid, counts: Any, limits: Limits) -> tuple[Names, Grid]:
    """Where a narrow table has a column of strings such as 0110, a column for each place."""
    if data.labels is None or data.cells.shape[1] > 3:
        return names, data
    sample = [[data.text(cell) for cell in column] for column in data.cells[:100].T]
    shares = [
        0.0
        if _may_count(sample, k, names[k] if names else "", counts)
        else sum(bool(_BITS.fullmatch(text)) for text in column) / len(column)
        for k, column in enumerate(sample)
    ]
    if max(shares) < 0.8:
        return names, data
    k = int(np.argmax(shares))
    used, order = np.unique(data.cells[:, k], return_inverse=True)
    strings = [data.labels[cell].strip(' \t"') for cell in used.tolist()]
    length = int(np.median([len(text) for text in sample[k]]))
    limits.check_shape((len(order), length))
    if wrong := [i for i, text in enumerate(strings) if len(text) != length or not text.isascii()]:
        row = int(np.isin(order, wrong).argmax())
        raise InputError(
            f"line {data.line(row)} has {strings[order[row]][:60]!r}, where others have a string"
            f" of {length:,} bits"
        )
    bits = np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, length)[order]
    # The first 128 labels become the characters, and the other columns' labels follow.
    others = np.delete(data.cells, k, axis=1)
    kept, codes = np.unique(others, return_inverse=True)
    labels = [*map(chr, range(128)), *(data.labels[cell] for cell in kept.tolist())]
    rest = (codes.reshape(others.shape) + 128).astype(np.min_scalar_type(len(labels)))
    cells = np.hstack([rest[:, :k], bits, rest[:, k:]])
    if names is not None:
        names = [*names[:k], *(f"s{i}" for i in range(1, length + 1)), *names[k + 1 :]]
    return names if others.size else None, replace(data, cells=cells, labels=labels)
