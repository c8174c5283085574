"""A sweep's rows as one CSV file that describes itself.

The columns are the sweep's own, then `plan` (the experiment and its grid as JSON, on the first
row only) and `format`. Each row is one line and ends with the format's name, so a row that was
cut short is known for what it is.
"""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any, get_args

import pandas as pd

from explorer.analysis.jobs import Row
from explorer.analysis.plan import Plan, Point
from explorer.analysis.summary import QUANTITIES
from explorer.analysis.sweeps import as_frame, plan_of, rows_of
from explorer.errors import InputError, choice, whole
from explorer.files.exports import inert
from explorer.inverse.fit import Status

FORMAT = "sweep-1"
Rows = dict[Point, list[Row]]


def to_bytes(frame: pd.DataFrame) -> bytes:
    """The file for a table from `sweep`, `as_frame` or `from_bytes`, or for some of its rows."""
    plan = plan_of(frame)
    return header(plan) + lines(rows_of(frame, plan), plan.to_json())


def from_bytes(content: bytes) -> pd.DataFrame:
    """The table that `to_bytes` or the `sweep` command wrote, even if it was interrupted."""
    return as_frame(*parse(content))


def header(plan: Plan) -> bytes:
    return _encode([_columns(plan)])


def _columns(plan: Plan) -> list[str]:
    return [*plan.grid, *Row._fields, "plan", "format"]


def added_columns(content: bytes, plan: Plan) -> list[str]:
    """The columns of a sweep's file that are not the sweep's own."""
    return [
        name for name in pd.read_csv(io.BytesIO(content), nrows=0) if name not in _columns(plan)
    ]


def lines(rows: Mapping[Point, Iterable[Row]], description: str = "") -> bytes:
    records = [
        [*point, *row._replace(message=inert(row.message), warning=inert(row.warning)), "", FORMAT]
        for point, found in rows.items()
        for row in found
    ]
    if records:
        records[0][-2] = description
    return _encode(records)


def _encode(records: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(records)
    return text.getvalue().encode()


def whole_lines(content: bytes) -> bytes:
    """`content` without a last row that was cut short."""
    if content.endswith(f",{FORMAT}".encode()):
        return content
    return content[: content.rfind(b"\n") + 1]


def parse(content: bytes) -> tuple[Plan, Rows]:
    """The plan of a sweep's file, and its checked rows at each point."""
    table = _table(whole_lines(content))
    if table.empty:
        raise InputError("this sweep has no rows")
    if unknown := set(table["format"]) - {FORMAT}:
        raise InputError(
            f"this sweep is damaged, or is from a later release: its format is"
            f" {min(unknown)[:40]!r}, and this release reads {FORMAT!r}"
        )
    descriptions = set(table["plan"]) - {""}
    if len(descriptions) != 1:
        raise InputError(f"a sweep's `plan` column holds one description, not {len(descriptions)}")
    plan = Plan.from_json(descriptions.pop())
    allowed = set(plan.experiment.series())
    rows = {}
    for point, found in rows_of(table, plan).items():
        try:
            rows[point] = [_checked(row, plan) for row in found]
        except ValueError as error:
            raise InputError(f"a row of this sweep is damaged: {error}") from None
        if strangers := {row.series for row in found} - allowed:
            raise InputError(f"{min(strangers).key[:40]!r} is not among this sweep's methods")
        if len({(row.instance, row.series) for row in rows[point]}) < len(found):
            raise InputError("this sweep holds the same row twice")
    return plan, rows


def _table(content: bytes) -> pd.DataFrame:
    def read(most: int | None) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(content), dtype=str, na_filter=False, nrows=most)

    try:
        if {*Row._fields, "plan", "format"} <= set(read(0)):
            return read(None)
        reason = "it lacks a sweep's columns"
    except ValueError as error:
        reason = str(error).strip()
    raise InputError(f"this is not a sweep's file, or it is damaged: {reason}")


def _checked(row: Row, plan: Plan) -> Row:
    """A row of text, as numbers."""
    choice("status", row.status, get_args(Status))
    choice("couplings", row.couplings, ("inferred", "true"))
    numbers: dict[str, Any] = {name: float(getattr(row, name)) for name in QUANTITIES}
    if wrong := [name for name, value in numbers.items() if not value >= 0]:
        raise InputError(f"{wrong[0]} is {numbers[wrong[0]]}")
    return row._replace(
        instance=whole("instance", int(row.instance), 0, plan.instances - 1),
        instance_seed=whole("instance_seed", int(row.instance_seed)),
        **numbers,
    )
