"""The one reader behind the page, `read` and the command."""

import io
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

import numpy as np

from explorer.coding.columns import (
    Column,
    Table,
    array_table,
    encoded,
    frame_table,
    is_frame,
    unmasked,
)
from explorer.coding.decode import check_variables, coding_notes, decode
from explorer.coding.options import Options, listed
from explorer.coding.questions import Question, some
from explorer.data import Data, Moments, Samples, as_matrix
from explorer.errors import InputError, choice
from explorer.files import arrays, layout, moments, sources
from explorer.files.grid import Grid
from explorer.files.header import data_of
from explorer.files.limits import LIMITS, Limits
from explorer.files.matlab import mat_arrays
from explorer.files.text import text_grid
from explorer.files.workbooks import sheet_grid

_SPARE_COLUMNS = 20  # for identifiers and counts, until they are told from variables
_REFUSED = {
    b"\x80": "this is a pickle, and pickles are never opened: save the data as .npy or text",
    b"\xd0\xcf\x11\xe0": "this is an old or encrypted Excel file: save it as .xlsx or .csv",
}


def read(
    source: Any,
    *,
    name: str | None = None,
    limits: Limits = LIMITS,
    member: str | None = None,
    sheet: str | None = None,
    array: str | None = None,
    axis: int | str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    size: float | None = None,
    beta: float | None = None,
    **options: Any,
) -> Data:
    """Read binary samples, or their moments, from a file in any common form and coding.

    `source` is a path; bytes or an open file, with its `name`; or a DataFrame or an array. Only a
    path gives access to the disk. The result's `notes` say what was dropped or assumed, and
    `levels` which value became +1. Where that would take a guess, `Question` (an `InputError`)
    lists the options that settle it.

    Where the data are: `member` (of a zip file), `sheet`, `array`, `axis` (that of the variables:
    "rows", "columns" or a number), `header`, `separator` and `encoding`.
    The columns: `names`, `variables`, `drop`, `counts` and `keep_constant`.
    Their values: `flip`, `missing`, `threshold` ("mean", "median" or a number) and `positive`.
    What no file says: `beta`, and the `size` of the sample behind moments.
    """
    for option in options:
        choice("option", option, [entry.name for entry in fields(Options)])
    settings = Options(**options)
    if sources.is_path(settings.names):
        settings = replace(settings, names=_names_in(settings.names, source, limits))
    reading = _Reading(limits, settings, member, sheet, array, axis, header, separator, encoding)
    if is_frame(source) or isinstance(source, np.ndarray | list):
        found: Table | Moments = reading.in_memory(source)
    else:
        own_name = os.fspath(source) if sources.is_path(source) else getattr(source, "name", "")
        found = reading.file(sources.load(source, limits), str(name or own_name).lower())
    if isinstance(found, Moments):
        data: Data = moments.adjusted(found, settings, size, beta)
    elif size is not None:
        raise InputError("size is for moments, and this file holds the samples themselves")
    else:
        data = reading.samples(found, 1.0 if beta is None else beta)
    check_variables(data.n, limits.variables)
    paths: list[Any] = [path for path in (source, options.get("names")) if sources.is_path(path)]
    data.sources = tuple(os.path.abspath(os.path.expanduser(path)) for path in paths)
    return data


def _names_in(path: Any, source: Any, limits: Limits) -> list[str]:
    if not sources.is_path(source):
        raise InputError("names must be a list, unless the data also come from a path")
    text = sources.decoded(sources.load(path, limits), None, [])
    return [line for line in text.split("\n") if line.strip()]


@dataclass
class _Reading:
    """The way from each form of file to a table or to moments."""

    limits: Limits
    options: Options
    member: str | None
    sheet: str | None
    array: str | None
    axis: int | str | None
    header: bool | None
    separator: str | None
    encoding: str | None
    notes: list[str] = field(default_factory=list)

    def file(self, content: bytes, name: str) -> Table | Moments:
        content, name = sources.unpack(content, name, self.member, self.limits)
        for magic, refusal in _REFUSED.items():
            if content.startswith(magic):
                raise InputError(refusal)
        if content.startswith(sources.ZIP):
            with sources.archive(content, self.limits) as packed:
                if sources.is_workbook(packed.namelist()):
                    return self.grid(sheet_grid(content, packed, self.sheet, self.limits))
                return self.stored(arrays.npz_arrays(packed, self.limits))
        if content.startswith(arrays.NPY):
            with sources.parsing(".npy file"):
                stored = arrays.npy_array(partial(io.BytesIO, content), self.limits)
                return self.stored({self.array or "": stored})
        if arrays.HDF5 in (content[:8], content[512:520]):
            with sources.parsing("MATLAB 7.3 or HDF5 file"):
                return self.stored(arrays.hdf5_arrays(content, self.limits))
        if content.startswith(arrays.MATLAB) and content[126:128] in (b"IM", b"MI"):
            with sources.parsing("MATLAB file"):
                return self.stored(mat_arrays(content, self.limits))
        return self.text(sources.decoded(content, self.encoding, self.notes), name.lower())

    def text(self, text: str, name: str) -> Table | Moments:
        if name.endswith(".p"):
            return moments.ace_moments(text, self.limits)
        if text[:100].lstrip().startswith("{"):
            with sources.parsing("JSON file"):
                entries = json.loads(text)
            if not {"m", "C"} <= entries.keys():
                raise InputError('a JSON file of data holds the moments "m" and "C"')
            return moments.named_moments(entries)
        return self.grid(text_grid(text, self.separator, self.check_table, self.notes))

    def grid(self, grid: Grid) -> Table | Moments:
        names, data = data_of(grid, self.header, self.options.positive is not None, self.notes)
        layout.check_not_prose(data)
        layout.check_not_crosstab(names, data)
        if (found := moments.grid_moments(data, names)) is not None:
            return found
        names, data = layout.with_bits_apart(names, data, self.options.counts, self.limits)
        return self.table(*layout.upright(names, data, self.axis, self.header, self.notes))

    def stored(self, found: Mapping[str, arrays.Stored]) -> Table | Moments:
        if self.array is None and {"m", "C"} <= found.keys():
            check_variables(max(found["C"].shape, default=1), self.limits.variables)
            return moments.named_moments({k: found[k].load() for k in moments.KEYS if k in found})
        if not found:
            raise InputError(
                "the file holds no array of numbers (a struct or a cell does not count)"
            )
        sides = {name: sum(side > 1 for side in entry.shape) for name, entry in found.items()}
        keys = [key for key in found if sides[key] > 1 or key == self.array] or list(found)
        labels = [f"{key} ({' × '.join(map(str, found[key].shape))})" for key in keys]
        key = sources.pick("array", self.array, keys, labels)
        if len(found) > 1:
            self.notes.append(f"Read the array {key}.")
        table = self.matrix(found[key])
        group, slash, own = key.rpartition("/")
        if own not in ("names", "counts"):
            names, counts = (
                found.get(group + slash + k, found.get(k)) for k in ("names", "counts")
            )
            if names is not None:
                self.add_names(table, names)
            if counts is not None and self.options.counts in (None, "counts"):
                self.add_counts(table, counts)
        return table

    def add_names(self, table: Table, names: arrays.Stored) -> None:
        if (size := math.prod(names.shape)) != len(table.columns):
            self.notes.append(f"Ignored the {size:,} names, for {len(table.columns):,} columns.")
            return
        for column, name in zip(table.columns, arrays.as_names(names.load().flat), strict=True):
            column.name = name

    def add_counts(self, table: Table, counts: arrays.Stored) -> None:
        size, rows = math.prod(counts.shape), len(table.columns[0].cells)
        if size != rows:
            raise Question(
                f"The array counts has {size:,} entries, but the data have {rows:,} rows.",
                [("Read without counts", {"counts": False})],
            )
        table.columns.append(Column("counts", *encoded(counts.load().ravel())))
        self.options = replace(self.options, counts=len(table.columns) - 1)

    def in_memory(self, source: Any) -> Table:
        if not is_frame(source):
            array = unmasked(source) if isinstance(source, np.ndarray) else as_matrix(source)
            return self.matrix(arrays.Stored(array.shape, lambda: array))
        turned = layout.checked_axis(self.axis, 2) == 0
        return frame_table(as_matrix(source.T if turned else source))

    def matrix(self, stored: arrays.Stored) -> Table:
        if not stored.shape or 0 in stored.shape:
            raise InputError(f"the array of shape {stored.shape} holds no samples")
        self.limits.check_shape(stored.shape)
        axis = layout.array_axis(stored.shape, self.axis, self.notes)
        self.check_width((*stored.shape, 1)[axis])
        grid = layout.array_grid(stored.load(), axis, self.notes)
        names, grid = layout.with_bits_apart(None, grid, self.options.counts, self.limits)
        return self.table(names, grid)

    def check_table(self, rows: int, columns: int) -> None:
        self.limits.check_shape((rows, columns))
        self.check_width(min(rows, columns))

    def check_width(self, columns: int) -> None:
        """A file may be wider than the limit, within reason, if only some variables are wanted."""
        spare = _SPARE_COLUMNS + len(listed(self.options.drop))
        spare += 20 * self.limits.variables * (self.options.variables is not None)
        if columns > self.limits.variables + spare:
            check_variables(columns, self.limits.variables)

    def table(self, names: list[str] | None, data: Grid) -> Table:
        if not data.cells.size:
            raise InputError("the table has names but no data")
        self.check_width(data.cells.shape[1])
        table = array_table(data.cells, data.labels, names, data.lines)
        return replace(table, thousands=data.thousands)

    def samples(self, table: Table, beta: float) -> Samples:
        found = decode(table, self.options, most=self.limits.variables)
        notes = [*self.notes, *found.notes]
        data = Samples(
            found.spins, found.counts, beta, names=found.names, notes=notes, levels=found.levels
        )
        if (constant := data.constant()).size:
            names = some(data.names[i] for i in constant)
            if self.options.keep_constant:
                data.notes.append(f"Kept, though constant: {names}.")
            elif constant.size == data.n:
                raise InputError(f"every column is constant, so there is nothing to fit: {names}")
            else:
                data.notes.append(f"Left out as constant: {names}.")
                data = data.select(np.setdiff1d(np.arange(data.n), constant))
        data.notes += coding_notes(data.names, data.levels)
        return data
