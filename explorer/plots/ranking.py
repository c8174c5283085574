"""Methods in order of how well they predict rows that they have not seen."""

from collections.abc import Sequence

import numpy as np
from bokeh.models import HoverTool, Segment, Span

from explorer.analysis.experiment import Series
from explorer.analysis.heldout import Standing
from explorer.plots.chart import Chart, mark_styles, set_range, swap
from explorer.plots.rendering import label_cells
from explorer.plots.theme import NEUTRAL, entry, style

_BARS = entry("± 2 s.e.", f'<path d="M2 6h30" stroke="{NEUTRAL}" stroke-width="2"/>')


class RankingChart(Chart):
    """Each method's score less the best one's, with two standard errors of that difference."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "held-out score − the best (nats per variable)", "")
        self.figure.add_layout(Span(location=0, dimension="height", line_color=NEUTRAL))
        bar = Segment(x0="low", x1="high", y0="y", y1="y", line_color="colour", line_width=2)
        self._bars = self.layer(bar, "low", "high", "y", "colour", name="bars")
        self._points = self.marks(12, "method", "verdict", name="points")
        tooltips = [("method", "@method"), ("verdict", "@verdict"), ("behind by", "@x")]
        self.figure.add_tools(HoverTool(renderers=[self._points], tooltips=tooltips, limit=1))
        self.x_axis.ticker.desired_num_ticks = 4
        self.figure.tags = [{"legend": [_BARS]}]
        self.show([])

    def show(self, standings: Sequence[Standing]) -> None:
        lines = [line for line in standings if line.verdict != "failed"]
        series = [Series(line.method) for line in lines]
        x, y = np.array([-line.gap for line in lines]), np.arange(1, len(lines) + 1)
        reach, looks = (
            2 * np.array([line.gap_error for line in lines]),
            mark_styles(map(style, series)),
        )
        labels, verdicts = [one.label for one in series], [line.verdict for line in lines]
        swap(self._points, looks | {"x": x, "y": y, "method": labels, "verdict": verdicts})
        swap(self._bars, {"low": x - reach, "high": x + reach, "y": y, "colour": looks["colour"]})
        label_cells(self.y_axis, dict(enumerate(labels, 1)))
        low, high = (x - reach).min(initial=0) or -0.01, (x + reach).max(initial=0)
        set_range(self.figure.x_range, low - 0.06 * (high - low), high + 0.06 * (high - low))
        set_range(self.figure.y_range, max(len(lines), 1) + 0.6, 0.4)
