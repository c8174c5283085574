"""Precision against recall of the edges, as the threshold on |J| falls."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import HoverTool, MultiLine

from explorer.analysis.edges import Edges, PrecisionRecall
from explorer.analysis.experiment import Series
from explorer.plots.chart import Chart, clear, mark_styles, set_range, swap
from explorer.plots.curves import line_columns
from explorer.plots.theme import style

_STEPS = 60  # of recall, and of precision


def _corners(curve: PrecisionRecall) -> np.ndarray:
    """The points at which the curve has moved visibly, and its two ends."""
    cells = np.floor(_STEPS * np.stack([curve.recall, curve.precision]))
    moved = np.logical_or(*np.diff(cells, prepend=-1, append=-1))
    return np.flatnonzero(moved[:-1] | moved[1:])


class RecallChart(Chart):
    def __init__(self) -> None:
        super().__init__("recall", "recall", "precision")
        self.x_axis.ticker.desired_num_ticks = 3
        glyph = MultiLine(xs="x", ys="y", line_color="colour", line_dash="dash", line_width=1.8)
        self._lines = self.layer(glyph, "x", "y", "colour", "dash", "method", "score", name="lines")
        self._current = self.marks(12, name="current")
        tooltip = "<b>@method</b><br>average precision @score{0.000}"
        self.figure.add_tools(HoverTool(renderers=[self._lines], tooltips=tooltip, limit=3))
        for axis_range in (self.figure.x_range, self.figure.y_range):
            set_range(axis_range, -0.02, 1.05)

    def show(self, curves: Mapping[Series, PrecisionRecall]) -> None:
        lines = []
        for series, curve in curves.items():
            kept = _corners(curve)
            lines.append((series, curve.recall[kept].round(3), curve.precision[kept].round(3)))
        about = {
            "method": [series.label for series in curves],
            "score": np.array([curve.average_precision for curve in curves.values()]),
        }
        swap(self._lines, line_columns(lines) | about)
        self.set_legend(curves)

    def mark(self, series: Series | None, edges: Edges) -> None:
        """Show where one series stands at the threshold that gave `edges`."""
        found, missed, spurious = map(len, edges)
        if series is None or not (found + missed and found + spurious):
            clear(self._current)
        else:
            place = {"x": [found / (found + missed)], "y": [found / (found + spurious)]}
            swap(self._current, place | mark_styles([style(series)]))
