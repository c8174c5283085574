"""Sweeps: an experiment repeated over instances and over the values of its parameters."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing
from typing import Any

import pandas as pd
from tqdm import tqdm

from explorer.analysis.experiment import Experiment
from explorer.analysis.jobs import Row, one_thread, run_jobs
from explorer.analysis.plan import Plan, Point
from explorer.errors import InputError


def sweep(
    experiment: Experiment,
    name: str | Mapping[str, Iterable[Any]],
    values: Iterable[Any] | None = None,
    instances: int = 20,
    executor: Executor | None = None,
    progress: bool | Callable[[int, int], object] | None = None,
) -> pd.DataFrame:
    """Run `experiment` at each of the `values` of its field `name`, on `instances` random models.

    `name` may instead be a grid, {name: values, ...}. The result has a column for each swept
    name, then those of `Row`, and a row for each value, instance and method. A failed fit has
    infinite errors. Apart from `seconds`, the rows are the same on any `concurrent.futures`
    executor. `progress` turns the bar on or off (by default it shows on a terminal), or is a
    function that is told how many instances are done, and of how many.
    """
    if isinstance(name, Mapping):
        if values is not None:
            raise InputError("a grid holds its own values: give instances= by keyword")
        grid = name
    elif isinstance(name, str) and values is not None:
        grid = {name: values}
    else:
        raise InputError("give a parameter's name and its values, or a grid {name: values}")
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures executor, not {executor!r}")
    plan = Plan(experiment, grid, instances)
    rows: dict[Point, list[Row]] = {point: [] for point in plan.settings}
    done = 0
    with (
        one_thread(experiment),  # jobs in threads would otherwise lift each other's limit
        progress_bar(plan, False if callable(progress) else progress) as bar,
        closing(run_jobs(plan.jobs(), executor)) as results,
    ):
        for job, found in results:
            rows[job.point] += found
            done += len(job.instances)
            bar.update(len(job.instances))
            if callable(progress):
                progress(done, plan.size)
    return as_frame(plan, rows)


def progress_bar(plan: Plan, shown: bool | None, done: int = 0) -> tqdm:
    hidden = None if shown is None else not shown
    return tqdm(total=plan.size, initial=done, unit=" instances", disable=hidden)


def as_frame(plan: Plan, rows: Mapping[Point, Iterable[Row]]) -> pd.DataFrame:
    """Each point's rows, of which any may be missing, as a table in the plan's order."""
    place = {series: k for k, series in enumerate(plan.experiment.series())}

    def order(row: Row) -> tuple[int, int]:
        return row.instance, place[row.series]

    records = [
        point + row for point in plan.settings for row in sorted(rows.get(point, ()), key=order)
    ]
    frame = pd.DataFrame(records, columns=[*plan.grid, *Row._fields])
    frame.attrs["plan"] = plan.to_json()
    return frame


def plan_of(frame: pd.DataFrame) -> Plan:
    """The experiment and grid that a sweep's table came from."""
    if "plan" not in frame.attrs:
        raise InputError("this table does not describe its sweep: take it from sweep()")
    return Plan.from_json(frame.attrs["plan"])


def rows_of(frame: pd.DataFrame, plan: Plan | None = None) -> dict[Point, list[Row]]:
    """The rows at each point of the plan: the inverse of `as_frame`."""
    plan = plan or plan_of(frame)
    if missing := [name for name in (*plan.grid, *Row._fields) if name not in frame]:
        raise InputError(f"the sweep's table has lost its column {missing[0]!r}")
    axes = [_on_grid(frame[name].tolist(), name, values) for name, values in plan.grid.items()]
    rows: dict[Point, list[Row]] = {point: [] for point in plan.settings}
    records = map(Row, *(frame[name].tolist() for name in Row._fields))
    for row, *point in zip(records, *axes, strict=True):
        rows[tuple(point)].append(row)
    return rows


def _on_grid(cells: list[Any], name: str, values: tuple[Any, ...]) -> list[Any]:
    """The grid's own value for each cell, which a spreadsheet may have rounded."""

    def rounded(value: Any) -> str:
        text = "" if pd.isna(value) else str(value).lower()
        try:
            return f"{float(text):.12g}"
        except ValueError:
            return text

    known = {rounded(value): value for value in values} | {str(value): value for value in values}
    try:
        found = {
            cell: known[str(cell) if str(cell) in known else rounded(cell)] for cell in set(cells)
        }
    except KeyError as error:
        raise InputError(f"{name} = {error} is not among the sweep's values") from None
    return [found[cell] for cell in cells]
