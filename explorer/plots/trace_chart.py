"""A plot of any few named lines and sets of points."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import FixedTicker, MultiLine, Scatter, Slope, Span

from explorer.model import Array
from explorer.plots.chart import Chart, mark_styles, set_range, swap
from explorer.plots.curves import log_ticks
from explorer.plots.labels import LINE, Label, Labels
from explorer.plots.scatters import SteadyLimit
from explorer.plots.theme import NEUTRAL
from explorer.plots.traces import Axes, Trace


class TraceChart(Chart):
    def __init__(self, name: str, axes: Axes) -> None:
        super().__init__(name, axes.x, axes.y, axes.log)
        self._axes, self._limit = axes, SteadyLimit()
        if not axes.log:
            guide = Slope(gradient=int(axes.diagonal), y_intercept=0, line_color=NEUTRAL)
            self.figure.add_layout(guide)
        if "x" in axes.log:
            self.x_axis.ticker = FixedTicker()
        if "y" in axes.log:
            self.y_axis.ticker = FixedTicker()
        self._cursor = Span(dimension="height", line_color=NEUTRAL, line_width=2, level="overlay")
        self.figure.add_layout(self._cursor)
        grey = Scatter(x="x", y="y", size=9, line_color=None, fill_color=NEUTRAL, fill_alpha=0.4)
        self._ghost = self.layer(grey, "x", "y", name="ghost")
        lines = MultiLine(xs="x", ys="y", line_color="colour", line_dash="dash", line_width=2.2)
        self._lines = self.layer(lines, "x", "y", "colour", "dash", name="lines")
        self._marks = self.marks(8 if axes.diagonal else 11, alpha=0.85, name="marks")
        self._labels = Labels(self)

    def show(self, traces: Sequence[Trace], ghost: Sequence[Trace] = ()) -> None:
        traces, ghost = self._drawable(traces), self._drawable(ghost)
        lines, marked = [t for t in traces if t.line], [t for t in traces if t.marks]
        columns: dict[str, Any] = {
            "x": [trace.x.tolist() for trace in lines],
            "y": [trace.y.tolist() for trace in lines],
            "colour": [trace.look.colour for trace in lines],
            "dash": [" ".join(map(str, trace.look.dash)) or "solid" for trace in lines],
        }
        swap(self._lines, columns)
        swap(self._marks, _pooled(marked) | mark_styles(t.look for t in marked for _ in t.x))
        swap(self._ghost, _pooled(ghost))
        named = [trace for trace in traces if trace.label]
        x, y = (values[np.isfinite(values)] for values in _pooled([*traces, *ghost]).values())
        self._scale(x, y, headroom=0 if self._axes.gutter else LINE * (len(named) + 0.5))
        labels = [Label(t.label, t.look.colour, _last(t.y)) for t in named]
        if self._axes.gutter:
            self._labels.beside(labels, "right")
        else:
            self._labels.in_corner(labels)
        entries = [{"label": t.label, "swatch": t.look.swatch(t.line)} for t in named]
        self.figure.tags = [{"legend": entries}]

    def mark(self, x: float) -> None:
        self._cursor.location = x

    def _drawable(self, traces: Sequence[Trace]) -> list[Trace]:
        lowest = 0 if "y" in self._axes.log else -np.inf
        return [
            t._replace(y=np.where((lowest < t.y) & (t.y < np.inf), t.y, np.nan)) for t in traces
        ]

    def _scale(self, x: Array, y: Array, headroom: float) -> None:
        axes = self._axes
        if axes.diagonal:
            limit = self._limit.fit(np.abs([*x, *y]).max(initial=0))
            set_range(self.figure.x_range, -limit, limit)
            set_range(self.figure.y_range, -limit, limit)
            return
        stretch = headroom / (1 - headroom)
        if "y" in axes.log:
            decades = np.log10(y) if y.size else np.zeros(1)
            low, high = np.floor(2 * decades.min() - 0.2) / 2, np.ceil(2 * decades.max() + 0.2) / 2
            set_range(self.figure.y_range, 10**low, 10 ** (high + stretch * (high - low)))
            _tick(self.y_axis, log_ticks(10**low, 10**high))
        else:
            high = self._limit.fit(np.abs(y).max(initial=axes.least))
            below = 1 if axes.least else -y.min(initial=0) / high
            low = -high * (0.1 if below < 0.08 else 0.35 if below < 0.32 else 1)
            set_range(self.figure.y_range, low, high + stretch * (high - low))
        first, last = (x.min(), x.max()) if x.size else (1, 2)
        if "x" in axes.log:
            set_range(self.figure.x_range, first / 1.1, last * 1.1)
            _tick(self.x_axis, log_ticks(first, last))
        else:
            margin = 0.04 * (last - first) or 1
            set_range(self.figure.x_range, first - margin, last + margin)
            self.x_axis.ticker.min_interval = 0 if (x % 1).any() else 1


def _tick(axis: Any, ticks: dict[float, str]) -> None:
    axis.ticker.ticks, axis.major_label_overrides = list(ticks), ticks


def _pooled(traces: Sequence[Trace]) -> dict[str, Any]:
    return {
        "x": np.concatenate([np.empty(0), *(trace.x for trace in traces)]),
        "y": np.concatenate([np.empty(0), *(trace.y for trace in traces)]),
    }


def _last(values: Array) -> float:
    return float([np.nan, *values[np.isfinite(values)]][-1])
