"""A table to spins: set aside what is no variable, code the rest, drop incomplete rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.coding.binary import Binary, Coder
from explorer.coding.columns import Column, Table, transposed
from explorer.coding.options import Options, by_column, chosen, listed, positions
from explorer.coding.questions import Question, plural, some
from explorer.coding.roles import counts_in, find_counts, is_identifier
from explorer.coding.values import folded, meaning, tidy
from explorer.errors import InputError
from explorer.model import MAX_VARIABLES, Spins

PLAIN = ("-1", "1")


@dataclass(frozen=True)
class Decoded:
    spins: Spins
    counts: NDArray[np.int64]
    names: list[str]
    levels: list[tuple[str, str]]
    notes: list[str]


def check_variables(n: int, most: int = MAX_VARIABLES) -> None:
    if n > most:
        raise InputError(f"there are {n:,} variables, and the limit is {most:,}")


def decode(
    table: Table,
    options: Options,
    counts: NDArray[np.int64] | None = None,
    *,
    roles: bool = True,
    most: int = MAX_VARIABLES,
) -> Decoded:
    """`roles` allows columns of identifiers and counts; `most` limits the variables."""
    notes: list[str] = []
    columns, counter, sure = (
        _set_aside(table, options, notes) if roles else (table.columns, None, False)
    )
    _name(columns, options.names, notes)
    if counter is not None and sure:
        counts = counts_in(counter, table, notes)
        notes.append(f"Took {counter.name} as the count of each row.")
    elif counts is None:
        counts = np.ones(len(table.columns[0].cells), np.int64)

    names = [column.name for column in columns]
    missing, threshold, positive = (
        _per_column(name, getattr(options, name), names)
        for name in ("missing", "threshold", "positive")
    )
    gone = {folded(c.name) for c in table.columns if c is not counter} - set(map(folded, names))
    drop = [
        key for key in listed(options.drop) if not isinstance(key, str) or folded(key) not in gone
    ]
    kept = chosen(replace(options, drop=drop), names)
    if counter is not None and not sure:
        k = columns.index(counter)
        if k not in kept:
            notes.append(f"Left out {counter.name}, and did not take it as counts.")
        elif not counter.varied and k not in threshold | positive | missing:
            raise _counts_question(counter, options)
    for k in kept:
        if codes := [*listed(by_column(options.missing).get("*")), *listed(missing.get(k))]:
            columns[k] = replace(columns[k], ignored=set(map(meaning, codes)))
    if empty := [k for k in kept if not columns[k].values]:
        notes.append(f"Left out as empty: {some(names[k] for k in empty)}.")
        kept = [k for k in kept if columns[k].values]
    if not kept:
        raise InputError("every column is empty")

    check_variables(len(kept), most)

    coder = Coder([columns[k] for k in kept], table, counts, options)
    coder.possible_counts = counter.name if counter and not sure else None
    flipped = set(positions("flip", options.flip, names))
    coded = (coder.code(columns[k], threshold.get(k), positive.get(k)) for k in kept)
    return _assembled(coded, [names[k] for k in kept], [k in flipped for k in kept], counts, notes)


def _per_column(option: str, setting: Any, names: Sequence[str]) -> dict[int, Any]:
    own = {key: value for key, value in by_column(setting).items() if key != "*"}
    return {positions(option, key, names)[0]: value for key, value in own.items()}


def _set_aside(
    table: Table, options: Options, notes: list[str]
) -> tuple[list[Column], Column | None, bool]:
    """The possible variables, the column of counts, and whether it surely is one."""
    columns, counter, sure = table.columns, None, True
    named = any(column.name for column in columns)
    titles = [column.name or f"column {k}" for k, column in enumerate(columns, 1)]
    if options.counts is not None and options.counts is not False:
        counter = columns[positions("counts", [options.counts], titles)[0]]
    spoken_for = [*listed(options.variables), *by_column(options.threshold)]
    identifiers = {
        column: title
        for column, title in zip(columns, titles, strict=True)
        if column is not counter
        and len(columns) > 1
        and column.name not in spoken_for
        and is_identifier(column, column is columns[0], named)
    }
    if identifiers:
        notes.append(f"Left out as an identifier: {some(identifiers.values())}.")
    columns = [column for column in columns if column not in identifiers]
    if options.counts is None:
        counter, sure = find_counts(columns)
    if counter is not None and not (sure and counter.name):
        if "*" in by_column(options.threshold) and options.counts is None:
            return columns, None, False
        counter.name = titles[table.columns.index(counter)]
    return [column for column in columns if not (sure and column is counter)], counter, sure


def _counts_question(column: Column, options: Options) -> Question:
    values = some(column.values.values())
    answers: list[tuple[str, dict[str, Any]]] = [
        ("It holds counts", {"counts": column.name}),
        ("It is a variable", {"counts": False}),
        ("Leave it out", {"drop": [*listed(options.drop), column.name]}),
    ]
    return Question(f"Does {column.name!r} ({values}) count how often each row occurs?", answers)


def _name(columns: Sequence[Column], names: Any, notes: list[str]) -> None:
    """Give every column a name of its own."""
    given = [column.name for column in columns] if names is None else listed(names)
    if len(given) != len(columns):
        raise InputError(f"expected {len(columns)} names, one per variable, but got {len(given)}")
    seen: dict[str, int] = {}
    renamed = []
    for k, (column, title) in enumerate(zip(columns, given, strict=True), 1):
        column.name = stem = tidy(title) or f"s{k}"
        while column.name in seen:
            seen[stem] += 1
            column.name = f"{stem} ({seen[stem]})"
        seen[column.name] = 1
        if column.name != stem:
            renamed.append(column.name)
    if renamed:
        notes.append(f"Numbered the names that repeat: {some(renamed)}.")


def _assembled(
    coded: Iterable[Binary],
    names: list[str],
    flips: list[bool],
    counts: NDArray[np.int64],
    notes: list[str],
) -> Decoded:
    by_variable = np.empty((len(names), len(counts)), np.int8)
    incomplete = np.zeros(len(counts), bool)
    levels, gaps = [], {}
    for k, binary in enumerate(coded):
        np.not_equal(binary.up, flips[k], out=by_variable[k].view(bool))
        levels.append((binary.levels[1], binary.levels[0]) if flips[k] else binary.levels)
        if binary.missing.any():
            incomplete |= binary.missing
            gaps[names[k]] = int(counts[binary.missing].sum())
    by_variable *= 2
    by_variable -= 1
    spins, usable = transposed(by_variable), ~incomplete & (counts > 0)
    worst = some(f"{name} ({gaps[name]:,})" for name in sorted(gaps, key=lambda n: -gaps[n])[:5])
    if not usable.any():
        raise InputError(f"no row is complete: leave out the columns that miss most, {worst}")
    if lost := int(counts[incomplete].sum()):
        notes.append(
            f"Dropped {plural(lost, 'incomplete row')} of {int(counts.sum()):,}, which leaves"
            f" {int(counts[usable].sum()):,}. Most often missing: {worst}."
        )
    if not usable.all():
        spins, counts = spins[usable], counts[usable]
    return Decoded(spins, counts, names, levels, notes)


def coding_notes(names: Sequence[str], levels: Sequence[tuple[str, str]]) -> list[str]:
    """Say which value became +1, once for each coding."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for k, pair in enumerate(levels):
        groups.setdefault(tuple(map(str.casefold, pair)), []).append(k)
    if groups.keys() == {PLAIN}:
        return []
    notes = []
    for members in list(groups.values())[:12]:
        low, high = levels[members[0]]
        which = "every variable" if len(groups) == 1 else some(names[k] for k in members)
        notes.append(f"+1 is “{high}” and −1 is “{low}” in {which}.")
    if len(groups) > 12:
        notes.append(f"The variables have {plural(len(groups) - 12, 'more coding')}.")
    if PLAIN in groups and ("0", "1") in groups:
        notes.append("Both ±1 and 0/1 occur. If 0 means no answer, treat it as missing.")
    return notes
