"""The plots of one instance: inferred against true J and h, and Λ by site."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from bokeh.models import CustomJS, CustomJSHover, HoverTool, LinearInterpolator, Scatter, Slope
from bokeh.transform import transform

from explorer.analysis.experiment import Outcome, Series
from explorer.model import Array, IsingModel, pairs
from explorer.plots.chart import Chart, mark_styles, set_range, swap
from explorer.plots.theme import NEUTRAL, arrowhead, style

MOST_PAIRS = 1000  # a plot with more shows a fixed subset of them

# Whoever shows the plots listens for this, and lights up the same sites everywhere.
ANNOUNCE_SITES = """
const {data, inspected} = cb_data.renderer.data_source
const k = inspected.indices[0]
const sites = k === undefined ? [] : [data.i[k], data.j[k]]
window.dispatchEvent(new CustomEvent("ising-sites", {detail: sites}))
"""
_Y_PLUS_REST = 'return (points.get_column("y")[special_vars.index] + value).toFixed(format)'


class Points(NamedTuple):
    """The true value at each pair or site (i, j), counted from 1, and a row for each series."""

    series: tuple[Series, ...]
    i: np.ndarray
    j: np.ndarray
    true: Array
    inferred: Array


class SteadyLimit:
    """An axis limit that stays put until the data outgrow it, or shrink well inside it."""

    def __init__(self) -> None:
        self.value = 0.0

    def fit(self, extent: float) -> float:
        extent = extent if extent > 1e-9 else 0.01
        if not self.value:
            self.value = 1.2 * extent
        elif extent > 0.97 * self.value:
            self.value = 1.6 * extent
        elif extent < 0.4 * self.value:
            self.value = 1.1 * extent
        return self.value


def _bulk(values: Array, share: float = 0.95) -> float:
    """The largest magnitude, unless that is far beyond most of the others."""
    sizes = np.sort(np.abs(values[np.isfinite(values)]))
    return float(min(sizes[-1], 4 * sizes[int(share * (len(sizes) - 1))])) if sizes.size else 0.0


def _depths(series: Sequence[Series]) -> list[float]:
    """From 1 for the family drawn first to 0 for the last. Deeper marks are larger, to show."""
    families = list(dict.fromkeys(one.method.family for one in series))
    steps = np.linspace(1, 0, len(families)) if len(families) > 1 else [0.5]
    return [steps[families.index(one.method.family)] for one in series]


class _PointChart(Chart):
    """Markers for every series, with a tooltip, a grey ghost and rings round hovered sites."""

    def __init__(self, name: str, x_label: str, y_label: str, size: float) -> None:
        super().__init__(name, x_label, y_label)
        self._guide = Slope(gradient=0, y_intercept=0, line_color=NEUTRAL, level="underlay")
        self.figure.add_layout(self._guide)
        grey = {"line_color": None, "fill_color": NEUTRAL, "fill_alpha": 0.4}
        self._ghost = partial(Scatter, x="x", y="y", size=size, **grey)
        columns = ("rest", "i", "j", "method", "depth")
        sizes = LinearInterpolator(x=[0, 1], y=[0.78 * size, 1.4 * size])
        self._points = self.marks(transform("depth", sizes), *columns, alpha=0.85, name="points")
        ring = Scatter(
            x="x", y="y", size=size + 7, fill_color=None, line_color=NEUTRAL, line_width=2
        )
        self.layer(ring, "x", "y", level="overlay", name="rings", syncable=False)
        self._hover = HoverTool(
            renderers=[self._points],
            limit=3,
            callback=CustomJS(code=ANNOUNCE_SITES),
            formatters={
                "@rest": CustomJSHover(args={"points": self._points.data_source}, code=_Y_PLUS_REST)
            },
        )
        self.figure.add_tools(self._hover)
        self._x, self._y = SteadyLimit(), SteadyLimit()
        self._layout: tuple[Any, ...] = ()
        self._markers: list[str] = []

    def _place(
        self, points: Points, x: Array, y: Array, low: float, high: float, pinned: bool
    ) -> None:
        """Draw the points. Those beyond [low, high] become arrowheads at the edge."""
        margin = 0.025 * (high - low)
        shown = np.clip(y, low + margin, high - margin).ravel()
        columns: dict[str, Any] = {"x": x}
        layout = (points.series, points.i.tobytes(), points.j.tobytes(), pinned)
        if layout != self._layout:
            self._layout, count = layout, len(points.series)
            columns |= mark_styles(map(style, points.series), len(points.i))
            columns["method"] = [one.label for one in points.series for _ in points.i]
            columns |= {"i": np.tile(points.i, count), "j": np.tile(points.j, count)}
            columns["depth"] = np.repeat(_depths(points.series), len(points.i))
            self._markers = columns["marker"]
            self.set_legend(points.series, line=False, pinned=pinned)
        y, markers = y.flatten(), self._markers.copy()
        for k in np.flatnonzero((y > high) | (y < low)):
            y[k], markers[k] = shown[k], arrowhead(y[k] > high)
        # The tooltip's value is y + rest. As rest is mostly zero, it seldom needs sending.
        rest = np.nan_to_num(points.inferred.ravel() - y)
        swap(self._points, columns | {"y": y, "rest": rest, "marker": markers})
        set_range(self.figure.y_range, low, high)

    def rescale(self) -> None:
        """Fit the axes afresh to the next points."""
        self._x.value = self._y.value = 0.0


@lru_cache(maxsize=8)
def shown_pairs(edges: bytes, n: int) -> tuple[np.ndarray, np.ndarray]:
    """All pairs, or else evenly spaced edges and non-edges, about half of each."""
    i, j = pairs(n)
    if len(i) <= MOST_PAIRS:
        return i, j
    is_edge = np.frombuffer(edges, bool).reshape(n, n)[i, j]
    few, many = sorted((np.flatnonzero(is_edge), np.flatnonzero(~is_edge)), key=len)
    few = few[np.linspace(0, len(few) - 1, min(len(few), MOST_PAIRS // 2), dtype=int)]
    many = many[np.linspace(0, len(many) - 1, MOST_PAIRS - len(few), dtype=int)]
    chosen = np.unique(np.concatenate([few, many]))
    return i[chosen], j[chosen]


class TruthChart(_PointChart):
    """Inferred against true couplings or fields, or their residuals."""

    def __init__(self, quantity: Literal["J", "h"]) -> None:
        super().__init__(quantity, f"true {quantity}", "", 7 if quantity == "J" else 9)
        self._quantity = quantity
        where = "pair @i{0}, @j{0}" if quantity == "J" else "site @i{0}"
        self._hover.tooltips = f"<b>@method</b>, {where}<br>true @x{{0.0000}}, inferred @rest{{4}}"

    def _gather(self, model: IsingModel, outcomes: Sequence[Outcome]) -> Points:
        if self._quantity == "J":
            outcomes = [outcome for outcome in outcomes if not outcome.series.given]
            i, j = shown_pairs((model.J != 0).tobytes(), model.n)
            true, rows = model.J[i, j], [outcome.fit.J[i, j] for outcome in outcomes]
        else:
            i = j = np.arange(model.n)
            true, rows = model.h, [outcome.fit.h for outcome in outcomes]
        series = tuple(outcome.series for outcome in outcomes)
        return Points(series, i + 1, j + 1, true, np.reshape(rows, (len(rows), len(true))))

    def show(
        self,
        model: IsingModel,
        outcomes: Sequence[Outcome],
        ghost: tuple[IsingModel, Sequence[Outcome]] | None = None,
        residuals: bool = False,
    ) -> None:
        def coordinates(points: Points) -> tuple[Array, Array]:
            x = np.broadcast_to(points.true, points.inferred.shape)
            return x, points.inferred - x if residuals else points.inferred

        points = self._gather(model, outcomes)
        x, y = coordinates(points)
        width = float(np.abs(points.true).max())
        height = _bulk(y, 0.9)
        if not residuals:  # the truth sets the scale, whatever a method does
            height = max(width, min(height, 2 * width)) if width else height
        x_limit, y_limit = self._x.fit(width or height), self._y.fit(height)
        set_range(self.figure.x_range, -x_limit, x_limit)
        self._place(points, x, y, -y_limit, y_limit, bool(ghost))
        self.backdrop("ghost", self._ghost, ghost and coordinates(self._gather(*ghost)))
        self._guide.gradient = 0 if residuals else 1
        name = self._quantity
        self.y_axis.axis_label = f"inferred − true {name}" if residuals else f"inferred {name}"


def has_lambda(series: Series) -> bool:
    return series.method.variant in ("dm", "adaptive")


class SiteChart(_PointChart):
    """The diagonal-matching term of each site."""

    def __init__(self) -> None:
        super().__init__("Lambda", "site i", "Λ", 9)
        self._hover.tooltips = "<b>@method</b>, site @i{0}<br>Λ = @rest{5}"
        self.x_axis.ticker.min_interval = 1

    def _gather(self, model: IsingModel, outcomes: Sequence[Outcome]) -> tuple[Points, Array]:
        outcomes = [outcome for outcome in outcomes if has_lambda(outcome.series)]
        sites = np.arange(1, model.n + 1)
        values = np.reshape([outcome.fit.Lambda for outcome in outcomes], (len(outcomes), model.n))
        points = Points(tuple(o.series for o in outcomes), sites, sites, np.zeros(model.n), values)
        # Side by side within a site, so that equal values do not hide each other.
        offsets = (np.arange(len(outcomes)) - (len(outcomes) - 1) / 2) * 0.5 / max(len(outcomes), 3)
        return points, sites + offsets[:, None]

    def show(
        self,
        model: IsingModel,
        outcomes: Sequence[Outcome],
        ghost: tuple[IsingModel, Sequence[Outcome]] | None = None,
    ) -> None:
        points, x = self._gather(model, outcomes)
        y = points.inferred
        limit = self._y.fit(max((_bulk(row, 0.8) for row in y), default=0))
        below = _bulk(y[y < 0], 0.8) / limit
        depth = 0.15 if below < 0.13 else 0.5 if below < 0.47 else 1
        set_range(self.figure.x_range, 0.3, model.n + 0.7)
        self._place(points, x, y, -depth * limit, limit, bool(ghost))
        if ghost:
            points, x = self._gather(*ghost)
        self.backdrop("ghost", self._ghost, ghost and (x, points.inferred))
