"""Which columns are not variables: identifiers, and the counts of patterns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.coding.columns import Column, Mask, Table
from explorer.coding.questions import Question
from explorer.coding.values import NUMBER_PAIRS, USUAL_VALUES, folded, meaning
from explorer.errors import InputError

MAX_SAMPLES = 2**53
_SAMPLE = 2000
_ID = re.compile(r"(?i:(.*[\W_])?(id|index|idx)|row\W?names?|unnamed: 0)|.*[a-z](ID|Id)")
_OFTEN_ID = re.compile(
    r"subj(ect)?|participant|respondent|person|patient|case|sample|trial|row|obs|name|e-?mail"
    r"|time(stamp)?|date|no\.?|nr\.?|#"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., '’]\d{3})+")
_COUNT = {"count", "counts", "freq", "cnt", "occurrences", "multiplicity"}
_OFTEN_COUNT = {"n", "frequency", "frequencies", "number", "num", "cases", "anzahl", "häufigkeit"}
_SOMETIMES_COUNT = {"weight", "weights", "wt", "w", "total"}


def is_count_name(name: str) -> bool:
    return folded(name) in _COUNT | _OFTEN_COUNT | _SOMETIMES_COUNT


def is_identifier(column: Column, first: bool, named: bool) -> bool:
    """Whether the column labels the rows. `named` says that the table has a header."""
    top = Column(column.name, column.cells[:_SAMPLE], column.labels)
    rows, name = len(top.cells), folded(column.name)
    if name in _COUNT | _OFTEN_COUNT - {"n", "number", "num"}:
        return False
    if _ID.fullmatch(column.name) or (named and first and not name):
        return top.varied or column.varied
    if not top.varied:
        return False
    if _OFTEN_ID.fullmatch(name) and len(top.distinct) > rows / 2:
        return True
    if len(top.distinct) < 0.95 * rows or (name in _OFTEN_COUNT and not first):
        return False
    if top.numbers is None:
        words = [value for value in top.meanings if isinstance(value, str)]
        return len(words) > rows / 2 and USUAL_VALUES.isdisjoint(words) and (first or rows >= 8)
    if (np.diff(top.numbers) == 1).all():
        return rows >= (4 if first else 8)
    if not first or rows < 8 or len(top.distinct) < rows or name in _OFTEN_COUNT | _SOMETIMES_COUNT:
        return False
    shuffled, rising = np.ptp(top.numbers) == rows - 1, (np.diff(top.numbers) > 0).all()
    codes = named and _first_bad_count(top.numbers) is None
    return bool(shuffled or (rising and rows > 32) or (codes and rows >= 200))


def checked_counts(counts: Any, rows: int) -> NDArray[np.int64]:
    array = np.asarray(counts)
    if array.shape != (rows,):
        raise InputError(f"expected {rows:,} counts, one per row, but got shape {array.shape}")
    if array.dtype.kind not in "biuf" or _first_bad_count(array) is not None:
        raise InputError("counts must be whole numbers, none of them negative")
    if not 0 < array.sum(dtype=float) <= MAX_SAMPLES:
        raise InputError("the counts must add up to between 1 and 2^53")
    return array.astype(np.int64, copy=False)


def _first_bad_count(numbers: np.ndarray) -> int | None:
    good = numbers >= 0
    if numbers.dtype.kind == "f":
        good &= np.isfinite(numbers) & (np.floor(numbers) == numbers)
    return None if good.all() else int(good.argmin())


def counts_in(column: Column, table: Table, notes: list[str]) -> NDArray[np.int64]:
    """The numbers of a count column, which may have marks between thousands."""
    numbers = column.numbers
    if column.labels is not None:
        texts = [column.text(cell) for cell in column.distinct.tolist()]
        if any(map(str.isdecimal, texts)):  # otherwise 1.000 is one
            grouped = {t: _ungrouped(t, table.thousands) for t in texts if _THOUSANDS.fullmatch(t)}
            texts = [grouped.get(t, t) for t in texts]
            notes += [f"Read counts such as {t} as {grouped[t]}." for t in list(grouped)[:1]]
        values = [v if isinstance(v, float) else np.nan for v in map(meaning, texts)]
        numbers = np.array(values)[np.searchsorted(column.distinct, column.cells)]
    if (bad := _first_bad_count(column.cells if numbers is None else numbers)) is not None:
        raise Question(
            f"Counts are whole numbers from 0, but column {column.name!r} has"
            f" {column.text(column.cells[bad])[:60]!r} in {table.place(bad)}.",
            [("It holds no counts", {"counts": False})],
        )
    return checked_counts(numbers, len(column.cells))


def _ungrouped(text: str, thousands: str) -> str:
    """The digits of a number such as 1,200, or nothing if its mark may be a decimal one."""
    digits = re.sub(r"\D", "", text)
    return "" if len(text) == len(digits) + 1 and text[-4] in {".", ","} - {thousands} else digits


def find_counts(columns: Sequence[Column]) -> tuple[Column | None, bool]:
    """The column that may hold counts, and whether that is beyond doubt.

    A table of counts lists each pattern once. So a name that can mean something else, or
    values that a variable could have, need rows that chance would not have kept distinct.
    """
    if len(columns) < 2:
        return None, False
    for column in columns:
        if folded(column.name) in _COUNT and (column.varied or column.numbers is not None):
            others = [other for other in columns if other is not column]
            if frozenset(column.values) not in NUMBER_PAIRS:
                return column, not _is_score(column, others)
            listed_once = _resembles_counts(column, others) and _all_distinct(others)
            return column, listed_once and _is_histogram(column, others)
    doubtful = [c for c in columns if folded(c.name) in _OFTEN_COUNT | _SOMETIMES_COUNT]
    for column in dict.fromkeys([*doubtful, columns[0], columns[-1]]):
        others = [other for other in columns if other is not column]
        if not _resembles_counts(column, others) or not _all_distinct(others):
            continue
        if folded(column.name) in _OFTEN_COUNT:
            return column, _is_histogram(column, others) and not _is_score(column, others)
        if column.varied:
            return column, _is_histogram(column, others) and (not column.name or column in doubtful)
        if not column.name:
            return column, False
    return None, False


def _resembles_counts(column: Column, others: Sequence[Column]) -> bool:
    if column.values.keys() <= {0, 1} or column.values.keys() == {2}:
        return False
    if (numbers := column.numbers) is None or _first_bad_count(numbers) is not None:
        return False
    # A variable with a stray value mostly holds the same pair as its neighbours.
    pairs = {frozenset(other.values) for other in others}.intersection(NUMBER_PAIRS)
    shares = ([np.mean(numbers == value) for value in pair] for pair in pairs)
    return not any(min(share) > 0 and sum(share) >= 0.75 for share in shares)


def _is_score(column: Column, others: Sequence[Column]) -> bool:
    """Whether the column is the sum of the items beside it."""
    own, *items = (Column("", c.cells[:_SAMPLE], c.labels) for c in (column, *others))
    if own.numbers is None or not own.varied or np.nanmax(own.numbers) > 2 * len(items):
        return False
    numbers = [item.numbers for item in items if item.numbers is not None and not item.varied]
    return bool(numbers) and np.array_equal(np.nansum(numbers, axis=0), own.numbers)


def _is_histogram(column: Column, others: Sequence[Column]) -> bool:
    """Whether chance would have repeated some rows, or else most rows were seen just once."""
    rows = len(column.cells)
    p = np.array([_split(other).mean() for other in others])
    repeats = rows * (rows - 1) / 2 * np.prod(p**2 + (1 - p) ** 2)
    once = column.where(1.0).mean() > (0.5 if column.varied else 0.9)
    complete = rows == 2 ** len(others)
    return bool(complete or repeats > 1.4 or (once and not column.where(0.0).any()))


def _split(column: Column) -> Mask:
    """The rows with one of a column's two values, whichever."""
    return column.where(next(iter(column.values), None))


def _all_distinct(columns: Sequence[Column]) -> bool:
    if any(column.varied for column in columns):
        return False
    if len(columns[0].cells) > 2 ** len(columns):  # spares a long recording the sort
        return False
    bits = np.packbits(list(map(_split, columns)), axis=0)
    rows = np.ascontiguousarray(bits.T).view(f"V{len(bits)}")
    return len(set(rows.ravel().tolist())) == len(rows)
