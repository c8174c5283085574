"""Where a table's data begin and end, and which row names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from explorer.coding.questions import plural, some
from explorer.coding.values import USUAL_PAIRS, USUAL_VALUES, Value, meaning
from explorer.errors import InputError
from explorer.files.grid import Grid

_DEPTH = 100  # rows searched for the start of the data
_BREADTH = 60  # columns that have a say
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\b", re.IGNORECASE)

Row = Sequence[Value | None]


def data_of(
    grid: Grid, header: bool | None, keep_empty_rows: bool, notes: list[str]
) -> tuple[list[str] | None, Grid]:
    """The names and rows of a text or a sheet. Among tick boxes, an empty row is an answer."""
    grid, empty = _without_empty_columns(grid)
    filled = grid.rows(np.delete(np.arange(len(grid.cells)), empty)) if len(empty) else grid
    names, data = split_header(filled, header, notes)
    if keep_empty_rows and grid.lines is not None:
        data = grid.rows((grid.lines >= data.line(0)) & (grid.lines <= data.line(-1)))
    return names, data


def _without_empty_columns(grid: Grid) -> tuple[Grid, np.ndarray]:
    """Also returns which rows are empty."""
    labels = np.asarray(grid.labels, "T")
    blank = (labels == "") | (labels == '""') | np.strings.isspace(labels)
    # A row or column is empty only if its first cell is.
    rows, starts = (np.flatnonzero(blank[edge]) for edge in (grid.cells[:, 0], grid.cells[0]))
    rows = rows[blank[grid.cells[rows]].all(axis=1)]
    columns = [k for k in starts if blank[grid.cells[-1, k]] and blank[grid.cells[:, k]].all()]
    if len(rows) == len(grid.cells):
        raise InputError("the table is empty")
    if columns:
        grid = replace(grid, cells=np.delete(grid.cells, columns, axis=1))
    return grid, rows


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
    if names and header is None and _mostly_numbers(list(map(meaning, names[:_BREADTH]))):
        notes.append(f"Took the numbers above the data as names: {some(names[:_BREADTH])}.")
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
        known = {cell: meaning(grid.text(cell)) for cell in set(sample.ravel().tolist())}
        seen = [Counter(map(known.get, column)) for column in sample.T.tolist()]
        for values in seen:
            del values[None]
        self.numeric = [k for k, values in enumerate(seen) if _mostly_numbers(values)]
        self.few = [k for k, values in enumerate(seen) if _is_few(values, len(sample))]
        # In sorted data, the sample may miss a column's other value.
        self.unsettled = {
            k
            for k in self.few
            if not seen[k].keys() <= USUAL_VALUES or (len(seen[k]) < 2 and k not in self.numeric)
        }
        totals = sum((seen[k] for k in self.few), Counter())
        self.familiar = {value for value in totals if totals[value] > 1 or len(sample) < 4}
        # A rare value may be missing from the sample, though its opposite is there.
        self.likely = self.familiar.union(*(pair for pair in USUAL_PAIRS if totals.keys() & pair))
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
            else row[i] in self.likely or (i in self.unsettled and self._recurs(k, i))
            for i in {*self.few, *self.numeric * self.measured}
            if row[i] is not None
        ]
        if not votes:
            return not self.grid.text(self.grid.cells[k, 0]) or row[0] is None or self._is_id(row)
        if len(votes) > 1 and self.grid.line(k) in self.grid.ragged:
            return all(votes)
        return 2 * sum(votes) > len(votes)

    def _recurs(self, k: int, i: int) -> bool:
        """Whether a cell comes again in its column, further down than a header reaches."""
        cells = self.grid.cells
        if self.grid.line(k) in self.grid.ragged:
            return False
        repeated = (cells[k + 1 : k + 3] == cells[k]).all(axis=1).any()
        return bool(repeated or (cells[k + 3 :, i] == cells[k, i]).any())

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


def _is_few(values: Collection[Value | None], rows: int) -> bool:
    """Whether a column's values are categories, rather than measurements or identifiers."""
    if not _mostly_numbers(values):
        return 0 < len(values) <= max(3, rows / 4)
    return len(values) <= 3 and (len(values) < rows or USUAL_VALUES.issuperset(values))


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
        if k >= 2 and filled and filled[0].startswith('{"ImportId"'):
            return k - 2  # Qualtrics writes names, questions, then its own keys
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
