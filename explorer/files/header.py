"""Where a table's data begin and end, and which row names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from explorer.coding.questions import plural
from explorer.coding.values import USUAL_VALUES, Value, meaning
from explorer.errors import InputError
from explorer.files.grid import Grid

_DEPTH = 100  # rows searched for the start of the data
_BREADTH = 60  # columns that have a say
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\b", re.IGNORECASE)

Row = Sequence[Value | None]


def trimmed(grid: Grid) -> Grid:
    """Without its empty rows and columns."""
    if grid.labels is None:
        return grid
    blank = np.fromiter((not label.strip() for label in grid.labels), bool, len(grid.labels))
    if not blank.any():
        return grid
    empty = blank[grid.cells]
    if empty.all():
        raise InputError("the table is empty")
    if (unused := empty.all(axis=0)).any():
        grid = replace(grid, cells=grid.cells[:, ~unused])
    return grid.rows(~unused) if (unused := empty.all(axis=1)).any() else grid


def split_header(
    grid: Grid, header: bool | None, notes: list[str]
) -> tuple[list[str] | None, Grid]:
    """The names of the columns, if any, and the rows of data."""
    if grid.labels is None and not header:
        return None, grid
    if len(grid.cells) == 1 and header is None and _are_words(grid.row(0)):
        header = True
    body = _Body(grid)
    start = next((k for k in range(min(len(grid.cells), _DEPTH)) if body.holds(k)), 1)
    place: int | None = _header_row(grid, start, row_names=0 not in body.few)
    if header and place is None:
        start, place = start + 1, start
    elif header is False and place is not None:
        start, place = place, None
    names = None if place is None else _names(grid, place, 0 not in body.few)
    if names is None and header is None and len(grid.caption) == grid.cells.shape[1] > 1:
        names = grid.caption
        notes.append("Took the names from the comment above the table.")
    end = len(grid.cells)
    while end > max(start + 1, len(grid.cells) - 20) and body.is_footer(end - 1):
        end -= 1
    skipped = [k for k in range(start) if k != place], range(end, len(grid.cells))
    for rows, where in zip(skipped, ("above", "below"), strict=True):
        if rows:
            first = " ".join(filter(None, grid.row(rows[0])))[:60]
            notes.append(f"Skipped {plural(len(rows), 'line')} {where} the data, from “{first}”.")
    if start >= end:
        raise InputError("the table has a header but no rows of data")
    data = grid.rows(slice(start, end))
    _check_widths(data)
    return names, data


class _Body:
    """What the lower rows of a table look like, to tell other rows from them."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        top = min(len(grid.cells) // 2, _DEPTH)
        sample = grid.cells[top : top + 300, :_BREADTH]
        seen = [Counter(meaning(grid.text(cell)) for cell in column) for column in sample.T]
        for values in seen:
            del values[None]
        self.numeric = [k for k, values in enumerate(seen) if _mostly_numbers(values)]
        self.few = [
            k
            for k, values in enumerate(seen)
            if 0 < len(values) <= 3
            and (k not in self.numeric or len(values) < len(sample) or set(values) <= USUAL_VALUES)
        ]
        totals = sum((seen[k] for k in self.few), Counter())
        self.familiar = {value for value in totals if totals[value] > 1 or len(sample) < 4}
        # Among measurements, any number is at home.
        self.measured = (2 * len(self.few) <= len(seen) and bool(self.numeric)) or len(seen) == 1

    def values(self, k: int) -> Row:
        return [meaning(self.grid.text(cell)) for cell in self.grid.cells[k, :_BREADTH]]

    def holds(self, k: int) -> bool:
        """Whether row k looks like data."""
        row = self.values(k)
        if self._is_numbering(row):
            return False
        votes = [
            isinstance(row[i], float)
            if i in self.numeric and (self.measured or len(set(row)) < len(row))
            else row[i] in self.familiar or row[i] in USUAL_VALUES
            for i in {*self.few, *self.numeric * self.measured}
            if row[i] is not None
        ]
        if not votes:
            return not self.grid.text(self.grid.cells[k, 0]) or row[0] is None or self._is_id(row)
        if len(votes) > 1 and self.grid.line(k) in self.grid.ragged:
            return all(votes)
        return 2 * sum(votes) > len(votes)

    def _is_id(self, row: Row) -> bool:
        return isinstance(row[0], float) and 0 in self.numeric

    def _is_numbering(self, row: Row) -> bool:
        """Whether the row numbers the columns, as 0, 1, 2, …"""
        numbers = row[not isinstance(row[0], float) :]
        if len(numbers) < 2 or not all(isinstance(value, float) for value in numbers):
            return False
        rising = (np.diff(np.array(numbers, float)) == 1).all()
        if self.measured:
            return bool(rising and len(numbers) > 3)
        return bool(rising) and any(row[i] not in self.familiar | {None} for i in self.few)

    def is_footer(self, k: int) -> bool:
        """Whether row k is a total, or a remark that fills no row."""
        first, *rest = self.grid.row(k)
        if not isinstance(value := meaning(first), str) or value in self.familiar:
            return False
        remark = (bool(rest) and not any(rest)) or self.grid.line(k) in self.grid.ragged
        if _SUMMARY.match(first) and value not in USUAL_VALUES:
            return True
        return remark and not any(meaning(text) in self.familiar for text in rest)


def _are_words(texts: list[str]) -> bool:
    values = set(map(meaning, texts))
    return len(values) == len(texts) and not _mostly_numbers(values) and not values & USUAL_VALUES


def _mostly_numbers(values: Collection[Value | None]) -> bool:
    return 2 * sum(isinstance(value, float) for value in values) > len(values)


def _header_row(grid: Grid, start: int, row_names: bool) -> int | None:
    """Of the rows above the data, the one that names the most columns."""
    width = grid.cells.shape[1]
    scores = {}
    for k in range(start):
        filled = list(filter(None, grid.row(k)))
        cells = grid.ragged.get(grid.line(k))
        # Between spaces, any title has about as many words as a header.
        near = k == start - 1 and (not grid.spaced or (row_names and cells == width - 1))
        if 2 * len(filled) > width - (not grid.row(k)[0]) and (cells is None or near):
            scores[k] = (cells is None, len(set(filled)), k)
    return max(scores, key=scores.__getitem__, default=None)


def _names(grid: Grid, place: int, row_names: bool) -> list[str]:
    names, width = grid.row(place), grid.cells.shape[1]
    cells = grid.ragged.get(grid.line(place))
    if cells is None or cells == width or (all(names) and cells < width):
        return names
    if row_names and cells == width - 1:  # as R writes a table with row names
        return ["", *names[:-1]]
    raise InputError(
        f"line {grid.line(place)} looks like a header of {plural(cells, 'name')}, but the rows"
        f" have {plural(width, 'cell')}: mend it, or start it with # to skip it"
    )


def _check_widths(data: Grid) -> None:
    if not data.ragged or data.lines is None:
        return
    for k in np.flatnonzero(np.isin(data.lines, list(data.ragged))).tolist():
        cells, width = data.ragged[data.line(k)], data.cells.shape[1]
        if cells != width:
            raise InputError(
                f"line {data.line(k)} has {plural(cells, 'cell')}, where others have {width:,}"
            )
