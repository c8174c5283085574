"""What a sweep shows along one or two of its parameters: curves, leaders and sentences."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis import summary
from explorer.analysis.experiment import Experiment, Series
from explorer.analysis.jobs import Row
from explorer.analysis.plan import Plan, Point
from explorer.analysis.remarks import cautions, ratio_against_plm, samples_needed, setting
from explorer.analysis.summary import QUANTITIES
from explorer.analysis.verdict import joined, outcome, verdict
from explorer.inverse.methods import THEORIES

MOST_VALUES = 50  # of each parameter; a finer sweep is thinned evenly
_FEW = 8  # instances
_LARGEST = 1e30  # any larger number is drawn as this one


class Finding(NamedTuple):
    """One error: each series' band and the leaders at each point, with None for no verdict yet.

    `twins` maps a series to the one with the same errors that is judged in its place.
    """

    bands: dict[Series, summary.Band]
    twins: dict[Series, Series]
    leaders: list[tuple[Series, ...] | None]
    sentence: str
    needed: str
    speed: str


@dataclass(frozen=True, eq=False)
class Findings:
    """Lists and bands run over the `points` of the `axes`, with the last changing fastest.

    `grid` holds all the swept parameters, and `experiments` the setting at each point. `errors`
    has "error_J" and "error_h".
    """

    grid: dict[str, tuple[Any, ...]]
    axes: tuple[str, ...]
    points: list[Point]
    experiments: list[Experiment]
    errors: dict[str, Finding]
    seconds: dict[Series, summary.Band]
    messages: list[dict[Series, str]]
    notes: list[str]
    instances: int

    def nearest(self, values: Mapping[str, Any]) -> int:
        """The place of the point that is closest to some values of the parameters."""
        best = [min(self.grid[x], key=lambda v: _distance(v, values[x])) for x in self.axes]
        return self.points.index(tuple(best))


def _distance(value: Any, wanted: Any) -> float:
    if value == wanted or isinstance(value, str):
        return value != wanted
    a, b = (_LARGEST if x is None else x for x in (value, wanted))
    return abs(math.log(a / b)) if min(a, b) > 0 else abs(a - b)


def find(
    plan: Plan,
    rows: Mapping[Point, Sequence[Row]],
    axes: Sequence[str],
    held: Mapping[str, Any] | None = None,
) -> Findings:
    """Look along `axes`, with each other swept parameter at its `held` value, or else its first."""
    grid = {name: _thinned(values) for name, values in plan.grid.items()}
    rest = {name: values[0] for name, values in grid.items()} | dict(held or {})
    points = list(product(*(grid[name] for name in axes)))
    keys = [tuple((rest | dict(zip(axes, point, strict=True))).values()) for point in points]
    found, experiments = [rows.get(key, ()) for key in keys], [plan.settings[key] for key in keys]
    order = plan.experiment.series()
    # Only instances that every method has met are judged, or the quickest would win by default.
    judged = {point: _complete(at, order) for point, at in zip(points, found, strict=True)}
    count = max(map(len, judged.values())) // len(order)
    seconds = _bands(found, "seconds", order)
    errors = {}
    for quantity in ("error_J", "error_h"):
        bands = _bands(found, quantity, [s for s in order if quantity == "error_h" or not s.given])
        twins = _twins(bands)
        distinct = {one: band for one, band in bands.items() if one not in twins}
        field = {point: [r for r in at if r.series not in twins] for point, at in judged.items()}
        leaders = [verdict(at, quantity).leaders if at and bands else None for at in field.values()]
        sentence = (
            outcome(axes, field, quantity) if any(field.values()) else _unjudged(found, order)
        )
        if twins and any(field.values()):
            sentence += f" Variants of a theory with the same {QUANTITIES[quantity]} count as one."
        if 1 < count < _FEW and any(len(best or ()) > 1 for best in leaders):
            sentence += " With so few instances, a tie may hide a real difference."
        needed = samples_needed(experiments, distinct, quantity) if [*axes] == ["samples"] else ""
        speed = ratio_against_plm(bands, seconds, quantity)
        errors[quantity] = Finding(bands, twins, leaders, sentence, needed, speed)
    notes = cautions({setting(axes, point): at for point, at in zip(points, found, strict=True)})
    notes += [
        f"{MOST_VALUES} of the {len(values):,} values of {name} are shown."
        for name, values in plan.grid.items()
        if len(values) > MOST_VALUES
    ]
    messages = [{row.series: row.message[:300] for row in at[::-1] if row.message} for at in found]
    return Findings(grid, tuple(axes), points, experiments, errors, seconds, messages, notes, count)


def _thinned(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not isinstance(values[0], str):
        values = tuple(sorted(values, key=lambda value: math.inf if value is None else value))
    kept = np.linspace(0, len(values) - 1, min(len(values), MOST_VALUES)).round().astype(int)
    return tuple(values[k] for k in kept)


def _complete(rows: Sequence[Row], order: Sequence[Series]) -> list[Row]:
    counts = Counter(row.instance for row in rows)
    complete = [row for row in rows if counts[row.instance] == len(order)]
    return sorted(complete, key=lambda row: order.index(row.series))


def _twins(bands: Mapping[Series, summary.Band]) -> dict[Series, Series]:
    """The variants that only repeat an earlier one, as diagonal matching does for J."""
    twins: dict[Series, Series] = {}
    for first, second in combinations(bands, 2):
        related = first.method.family == second.method.family and first.method.family in THEORIES
        if related and np.allclose(bands[first], bands[second], 1e-9, 0, equal_nan=True):
            twins.setdefault(second, first)
    return twins if len(bands) - len(twins) > 1 else {}


def _bands(
    rows: Sequence[Sequence[Row]], quantity: str, order: Sequence[Series]
) -> dict[Series, summary.Band]:
    tables = summary.by_series(rows, quantity)
    return {
        one: summary.band(np.where(np.isinf(table), table, np.minimum(table, _LARGEST)))
        for one in order
        if (table := tables.get(one)) is not None
    }


def _unjudged(rows: Sequence[Sequence[Row]], order: Sequence[Series]) -> str:
    met = {row.series for at in rows for row in at}
    missing = [series.label for series in order if series not in met]
    if met and missing:
        return f"There is no verdict yet, as there are no rows of {joined(missing)}."
    return "There is no verdict yet."
