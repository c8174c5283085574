"""Names written on a plot in the colour of their lines, to be read without a legend."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from bokeh.core.properties import value
from bokeh.models import LogScale, Text

from explorer.model import Array
from explorer.plots.chart import Chart, set_range, swap
from explorer.plots.theme import FONT

LINE = 0.085  # of the plot's height
_LETTER = 0.018  # of its width


class Label(NamedTuple):
    text: str
    colour: str
    y: float = np.nan


class Labels:
    """Place them after setting the ranges. The page finds them by their source, "labels"."""

    def __init__(self, chart: Chart) -> None:
        self._figure = chart.figure
        glyph = Text(
            x="x", y="y", text="text", text_color="colour", text_font=value(FONT),
            text_font_size="15px", text_font_style="bold", text_baseline="middle",
        )  # fmt: skip
        columns = "x", "y", "text", "colour"
        self._layer = chart.layer(glyph, *columns, level="annotation", name="labels")

    def in_corner(self, labels: Sequence[Label]) -> None:
        self._write(labels, 0.03, 1 - LINE * (0.6 + np.arange(len(labels))), "left")

    def beside(self, labels: Sequence[Label], side: Literal["left", "right"]) -> None:
        """Widen the x axis on one side, and put each label there, as near its y as it fits."""
        labels = sorted((label for label in labels if np.isfinite(label.y)), key=lambda x: x.y)
        room = min(0.5, _LETTER * max((len(label.text) + 1 for label in labels), default=0))
        extra = room / (1 - room)
        ends = [-extra, 1] if side == "left" else [0, 1 + extra]
        set_range(self._figure.x_range, *self._value("x", np.array(ends)))
        heights = _spread(self._share("y", np.array([label.y for label in labels])))
        if side == "left":
            self._write(labels, room, heights, "right")
        else:
            self._write(labels, 1 - room, heights, "left")

    def _write(self, labels: Sequence[Label], across: float, heights: Array, align: str) -> None:
        self._layer.glyph.update(text_align=align, x_offset=4 if align == "left" else -4)
        columns = {
            "x": self._value("x", np.full(len(labels), across)),
            "y": self._value("y", heights),
            "text": [label.text for label in labels],
            "colour": [label.colour for label in labels],
        }
        swap(self._layer, columns)

    def _axis(self, name: str) -> tuple[Any, Any, float, float]:
        """The map to a linear scale, the map back, and the axis's ends on that scale."""
        log = isinstance(getattr(self._figure, f"{name}_scale"), LogScale)
        there, back = (np.log, np.exp) if log else (np.positive, np.positive)
        span = getattr(self._figure, f"{name}_range")
        return there, back, there(span.start), there(span.end)

    def _value(self, name: str, shares: Array) -> Array:
        _, back, start, end = self._axis(name)
        return back(start + shares * (end - start))

    def _share(self, name: str, values: Array) -> Array:
        there, back, start, end = self._axis(name)
        return (there(np.maximum(values, back(start))) - start) / (end - start)


def _spread(heights: Array) -> Array:
    """Move ascending heights a line apart, about their own middle and within the plot."""
    steps = LINE * np.arange(len(heights))
    packed = heights - steps
    level = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    return np.clip(level, LINE / 2, 1 + LINE / 2 - LINE * len(heights)) + steps
