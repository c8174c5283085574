"""A matrix such as J, on a diverging scale that fades to the page's own colour at zero."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, CustomJSHover, HoverTool, PrintfTickFormatter

from explorer.model import Array
from explorer.plots.chart import set_range
from explorer.plots.rendering import INK, label_cells, patch, rendered, shortened
from explorer.plots.theme import FONT, NEGATIVE, NEUTRAL, POSITIVE

_MOST_LABELS = 20
_PALETTE = [
    f"{POSITIVE if k > 0 else NEGATIVE}{round(abs(k) * 255 / 63):02x}" for k in range(-63, 64)
]
_NAME_AT = "return names.data.name[Math.round(value) - 1] ?? ''"
_VALUE = "return isFinite(value) ? value.toPrecision(3) : 'no estimate'"


def largest(matrix: Array) -> float:
    """The end of a colour scale that holds every finite entry."""
    return float(np.abs(matrix[np.isfinite(matrix)]).max(initial=0)) or 1.0


def _describe(hv: Any) -> Any:
    return hv.Image(np.zeros((2, 2))).opts(cmap=_PALETTE, clim=(-1, 1), colorbar=True)


class MatrixChart:
    """A Bokeh `figure`, slow to make (see `rendered`) and quick to `show`."""

    def __init__(self, name: str, symbol: str = "J") -> None:
        self.figure = figure = rendered(name, _describe, labelled=[])
        for axis in figure.axis:
            axis.update(major_tick_out=0, major_label_standoff=4)
        (self._cells,) = figure.renderers
        self._cells.data_source.name = "cells"
        self._scale = self._cells.glyph.color_mapper
        self._scale.nan_color = NEUTRAL
        (bar,) = figure.right
        bar.update(
            title=None, width=9, padding=4, background_fill_color=None, bar_line_color=NEUTRAL,
            bar_line_alpha=0.5, major_tick_line_color=None, major_label_text_font=FONT,
            major_label_text_color=INK, formatter=PrintfTickFormatter(format="%.3g"),
        )  # fmt: skip
        self._names = ColumnDataSource({"name": []})
        name_at = CustomJSHover(args={"names": self._names}, code=_NAME_AT)
        hover = HoverTool(
            tooltips=[("row", "$y{name}"), ("column", "$x{name}"), (symbol, "@image{value}")],
            formatters={"$x": name_at, "$y": name_at, "@image": CustomJSHover(code=_VALUE)},
        )
        figure.add_tools(hover)
        self.show(np.zeros((2, 2)), ("", ""))

    def show(
        self, matrix: Array, names: Sequence[str] | None = None, limit: float | None = None
    ) -> None:
        """Colours run from −`limit` to `limit`, by default the largest entry. NaN is grey."""
        n, limit = len(matrix), limit or largest(matrix)
        self._label(list(names or map(str, range(1, n + 1))))
        known = np.isfinite(matrix)
        image = np.where(known, matrix, np.nan).astype(np.float32)
        source = self._cells.data_source
        if image.tobytes() != source.data["image"][0].tobytes():
            source.data = {"image": [image], "x": [0.5], "y": [0.5], "dw": [n], "dh": [n]}
        self._scale.update(low=-limit, high=limit)
        legend = [] if known.all() else [patch("no estimate", NEUTRAL)]
        self.figure.tags = [{"legend": legend, "square": True}]

    def _label(self, names: list[str]) -> None:
        if names == self._names.data["name"]:
            return
        self._names.data = {"name": names}
        n, wordy = len(names), max(map(len, names)) > 3
        most = _MOST_LABELS if wordy or n < 10 else _MOST_LABELS // 2
        step = math.ceil(n / most)
        labels = {k: shortened(names[k - 1]) for k in range(step, n + 1, step)}
        for axis in self.figure.axis:
            label_cells(axis, labels)
        self.figure.xaxis.major_label_orientation = math.pi / 3 if wordy else "horizontal"
        set_range(self.figure.x_range, 0.5, n + 0.5)
        set_range(self.figure.y_range, n + 0.5, 0.5)
