"""Methods side by side: error against any swept parameter, and against computing time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import FixedTicker, HoverTool, MultiLine

from explorer.analysis.experiment import Series
from explorer.analysis.summary import EXACT, Band
from explorer.model import Array
from explorer.plots.chart import Chart, mark_styles, set_range, swap
from explorer.plots.curves import CurveChart, line_columns, log_ticks, set_ticks
from explorer.plots.theme import style

_MOST_LABELS = 10


class ParameterChart(CurveChart):
    """Values that a log axis cannot hold, such as graphs or zero, are spaced evenly."""

    def __init__(self) -> None:
        super().__init__("comparison", "", "")
        (self._hover,) = self.figure.tools
        self._tooltip = self._hover.tooltips
        self.x: Array = np.ones(1)

    def show_along(
        self,
        values: Sequence[Any],
        labels: Sequence[str],
        bands: Mapping[Series, Band],
        floor: Array | None,
    ) -> None:
        sizes = len(values) > 1 and all(type(v) in (int, float) and 1e-9 < v < 1e18 for v in values)
        self.x = np.array(values if sizes else 2.0 ** np.arange(len(values)), float)
        reference = None if floor is None else ("noise floor (Cramér-Rao)", floor)
        self.show(self.x, bands, reference=reference)
        self._hover.tooltips = self._tooltip if sizes else self._tooltip.replace(" at @x{%.3g}", "")
        if not sizes:
            step = 1 + (len(values) - 1) // _MOST_LABELS
            set_ticks(self.x_axis, dict(zip(self.x[::step].tolist(), labels[::step], strict=True)))
            set_range(self.figure.x_range, 0.7, 1.4 * self.x[-1])


class TimeChart(Chart):
    """Median error against median time, a line through each series' settings."""

    def __init__(self) -> None:
        super().__init__("time", "computing time (ms)", "", log="xy")
        self.x_axis.ticker, self.y_axis.ticker = FixedTicker(), FixedTicker()
        glyph = MultiLine(xs="x", ys="y", line_color="colour", line_dash="dash", line_width=1.6)
        self._lines = self.layer(glyph, "x", "y", "colour", "dash", name="lines")
        self._points = self.marks(7, "method", "setting", name="medians")
        self._current = self.marks(15, name="current")
        self.figure.add_tools(
            HoverTool(
                renderers=[self._points], limit=3, formatters={"@x": "printf", "@y": "printf"},
                tooltips="<b>@method</b> at @setting<br>error @y{%.3g} in @x{%.3g} ms",
            )
        )  # fmt: skip

    def show(
        self,
        errors: Mapping[Series, Band],
        seconds: Mapping[Series, Band],
        settings: Sequence[str],
        current: int,
    ) -> None:
        """`settings` names each point of the bands, and the `current` one is marked large."""
        shape = len(errors), len(settings)
        x = 1e3 * np.maximum(np.reshape([seconds[one].median for one in errors], shape), EXACT)
        y = np.maximum(np.reshape([band.median for band in errors.values()], shape), EXACT)
        solved = np.isfinite(x) & np.isfinite(y)
        x, y = np.where(solved, x, np.nan), np.where(solved, y, np.nan)
        swap(self._lines, line_columns(list(zip(errors, x, y, strict=True))))
        about = {
            "method": [one.label for one in errors for _ in settings],
            "setting": list(settings) * len(errors),
        }
        looks = [style(one) for one in errors]
        swap(self._points, {"x": x, "y": y} | about | mark_styles(looks, len(settings)))
        swap(self._current, {"x": x[:, current], "y": y[:, current]} | mark_styles(looks))
        _fit(self.x_axis, self.figure.x_range, x[solved])
        _fit(self.y_axis, self.figure.y_range, y[solved])
        self.set_legend(errors)


def _fit(axis: Any, axis_range: Any, values: Array) -> None:
    low, high = (values.min() / 1.4, values.max() * 1.4) if values.size else (0.1, 1)
    set_range(axis_range, low, high)
    set_ticks(axis, log_ticks(low, high, most=7))
