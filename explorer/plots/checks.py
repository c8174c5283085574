"""A fitted model against the data, and one fit against another."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import FixedTicker, HoverTool, Line, Scatter, Slope

from explorer.analysis.checks import Comparison
from explorer.analysis.experiment import Series
from explorer.plots.chart import Chart, clear, set_range, swap
from explorer.plots.curves import log_ticks
from explorer.plots.theme import NEUTRAL, entry, style

MOST_POINTS = 2000


class AgreementChart(Chart):
    """Two values of each statistic, which agree on the diagonal. `remark` says what is left out."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "data", "model")
        diagonal = Slope(gradient=1, y_intercept=0, line_color=NEUTRAL, level="underlay")
        self.figure.add_layout(diagonal)
        dot = Scatter(x="x", y="y", size=6, line_color=None, fill_alpha=0.65)
        self._points = self.layer(dot, "x", "y", "of", name="points")
        self._hover = HoverTool(renderers=[self._points], limit=2)
        self.figure.add_tools(self._hover)
        self.remark = ""

    def empty(self) -> None:
        clear(self._points)

    def show(
        self,
        values: Comparison,
        names: Sequence[str],
        series: Series,
        labels: tuple[str, str] = ("data", "model"),
    ) -> None:
        """`values.data` go along x, and `values.model`, from `series`, along y."""
        self.remark = ""
        known = np.flatnonzero(np.isfinite(values.data + values.model))
        if not known.size:
            self.empty()
            return
        if known.size > MOST_POINTS:
            self.remark = f"{MOST_POINTS:,} of {known.size:,} drawn."
            known = known[_largest_and_sample(np.fmax(abs(values.data), abs(values.model))[known])]
        x, y = values.data[known], values.model[known]
        of = [" – ".join(names[k] for k in row) for row in values.where[known].tolist()]
        swap(self._points, {"x": x, "y": y, "of": of})
        self._points.glyph.fill_color = style(series).colour
        self.x_axis.axis_label, self.y_axis.axis_label = labels
        self._hover.tooltips = [("of", "@of"), (labels[0], "@x"), (labels[1], "@y")]
        low, high = min(x.min(), y.min()), max(x.max(), y.max())
        margin = 0.08 * (high - low) if high - low > 0.01 * abs(high) + 1e-9 else 0.01
        for axis_range in (self.figure.x_range, self.figure.y_range):
            set_range(axis_range, low - margin, high + margin)
        self.figure.tags = [{"legend": [_dot(series.label, style(series).colour)], "square": True}]


def _largest_and_sample(sizes: np.ndarray) -> np.ndarray:
    half = MOST_POINTS // 2
    largest = np.argpartition(-sizes, half)[:half]
    rest = np.delete(np.arange(len(sizes)), largest)
    return np.concatenate([largest, rest[np.linspace(0, len(rest) - 1, half, dtype=int)]])


def _dot(label: str, colour: str) -> dict[str, str]:
    return entry(label, f'<circle cx="17" cy="6" r="3.5" fill="{colour}"/>')


class ActivityChart(Chart):
    """How many variables are +1 at once: dots for the data, and a line for the model."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "variables at +1", "probability", log="y")
        self._model = self.layer(Line(x="x", y="y", line_width=2), "x", "y", name="model")
        dot = Scatter(x="x", y="y", size=6, line_color=None, fill_color=NEUTRAL)
        self._data = self.layer(dot, "x", "y", "model", name="points")
        tooltips = [("at +1", "@x{0}"), ("data", "@y"), ("model", "@model")]
        self.figure.add_tools(HoverTool(renderers=[self._data], tooltips=tooltips, limit=1))
        self.x_axis.ticker.min_interval = 1
        self.y_axis.ticker = FixedTicker()

    def show(self, values: Comparison, series: Series) -> None:
        active, (seen,) = values.where.ravel(), values.data.nonzero()
        floor = values.data[seen].min() / 4
        model = np.where(values.model > 0, values.model, np.nan)
        swap(self._data, {"x": active[seen], "y": values.data[seen], "model": values.model[seen]})
        swap(self._model, {"x": active, "y": model})
        self._model.glyph.line_color = colour = style(series).colour
        inside = active[np.fmax(values.data, values.model) >= floor]
        margin = 0.04 * np.ptp(inside) + 0.1
        set_range(self.figure.x_range, inside[0] - margin, inside[-1] + margin)
        peak = max(values.data.max(), values.model.max())
        top = peak * (peak / floor) ** 0.2  # room for a remark
        set_range(self.figure.y_range, floor, top)
        ticks = log_ticks(floor, min(top, 1))
        self.y_axis.ticker.ticks, self.y_axis.major_label_overrides = list(ticks), ticks
        line = entry(series.label, f'<path d="M2 6h30" stroke="{colour}" stroke-width="2"/>')
        self.figure.tags = [{"legend": [_dot("data", NEUTRAL), line]}]
