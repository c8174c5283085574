"""A map of two parameters, coloured by the best method. Methods that tie share a cell."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import CustomJS, HoverTool

from explorer.analysis.experiment import Series
from explorer.analysis.verdict import joined
from explorer.plots.chart import mark_styles, set_range, swap
from explorer.plots.curves import ANNOUNCE_TAP
from explorer.plots.rendering import INK, bind, label_cells, rendered
from explorer.plots.theme import NEUTRAL, Style, entry, style

Leaders = tuple[Series, ...] | None

_MOST_STRIPES, _MOST_LABELS = 6, 12
_HALF = 0.465  # of a cell, which leaves a gap between cells
_SIDES = ("left", "right", "bottom", "top")
_FAILED = Style(NEUTRAL, "x", False, ())
_TIE = entry(
    "split cell: a tie",
    f'<g fill="{NEUTRAL}"><path d="M5 0h12v12H5z" opacity=".7"/>'
    '<path d="M17 0h12v12H17z" opacity=".3"/></g>',
)
_CURRENT = entry(
    "current setting", f'<path d="M8 1h18v10H8z" fill="none" stroke="{NEUTRAL}" stroke-width="2"/>'
)


def _describe(hv: Any) -> Any:
    return hv.Rectangles([]) * hv.Points([]) * hv.Rectangles([])


def _shade(look: Style) -> float:
    """Variants of a family have one colour, so the plainer ones are paler."""
    return 0.6 if look.filled else 0.33


def _entry(label: str, look: Style) -> dict[str, str]:
    area = f'<path d="M3 0h28v12H3z" fill="{look.colour}" opacity="{_shade(look)}"/>'
    return entry(label, area + look.swatch(line=False).replace(' class="swatch"', ""))


def _describe_cell(leaders: tuple[Series, ...]) -> str:
    if not leaders:
        return "none: each fails on half the instances or more"
    return "a tie of " * (len(leaders) > 1) + joined([series.label for series in leaders])


class WinnerMap:
    """A Bokeh `figure`, slow to make (see `rendered`). Cell (a, b) is centred on x = a, y = b."""

    def __init__(self) -> None:
        self.figure = figure = rendered("map", _describe)
        self._stripes, self._marks, self._current = figure.renderers
        sides = {side: side for side in _SIDES}
        bind(
            self._stripes,
            "cells",
            ("setting", "best"),
            fill_color="colour",
            fill_alpha="shade",
            **sides,
        )
        bind(
            self._marks,
            "marks",
            ("x", "y"),
            marker="marker",
            line_color="colour",
            fill_color="fill",
        )
        bind(self._current, "current", (), **sides)
        self._stripes.glyph.line_color = None
        self._marks.glyph.update(size=11, line_width=1.5)
        self._current.glyph.update(fill_color=None, line_color=INK, line_width=3)
        for axis in figure.axis:
            axis.update(axis_line_color=None, major_tick_out=0)
        tooltips = [("at", "@setting"), ("best", "@best")]
        figure.add_tools(HoverTool(renderers=[self._stripes], tooltips=tooltips))
        figure.js_on_event(Tap, CustomJS(code=ANNOUNCE_TAP))

    def show(
        self,
        axes: Sequence[tuple[str, Sequence[str]]],
        leaders: Sequence[Leaders],
        settings: Sequence[str],
        current: int,
    ) -> None:
        """`axes` are the title and labels of x and y. Cells are listed with y changing fastest.

        A cell's leaders are empty where every method fails, and None where nothing is known.
        """
        places = zip(
            self.figure.axis, (self.figure.x_range, self.figure.y_range), axes, strict=True
        )
        for axis, axis_range, (title, labels) in places:
            axis.axis_label = title
            label_cells(
                axis, dict(list(enumerate(labels))[:: 1 + (len(labels) - 1) // _MOST_LABELS])
            )
            set_range(axis_range, -0.52, len(labels) - 0.48)
        height = len(axes[1][1])
        boxes, looks, about = [], [], []
        for place, best in enumerate(leaders):
            if best is not None:
                x, y = divmod(place, height)
                shown = [style(one) for one in sorted(best[:_MOST_STRIPES])] or [_FAILED]
                cuts = np.linspace(x - _HALF, x + _HALF, len(shown) + 1)
                boxes += [(*cuts[k : k + 2], y - _HALF, y + _HALF) for k in range(len(shown))]
                looks += shown
                about += [(settings[place], _describe_cell(best))] * len(shown)
        left, right, bottom, top = sides = np.reshape(boxes, (-1, 4)).T
        marks = mark_styles(looks)
        swap(self._stripes, dict(zip(_SIDES, sides, strict=True)) | {
            "colour": marks["colour"],
            "shade": np.array([_shade(look) for look in looks]),
            "setting": [where for where, _ in about],
            "best": [who for _, who in about],
        })  # fmt: skip
        swap(self._marks, marks | {"x": (left + right) / 2, "y": (bottom + top) / 2})
        self._marks.visible = max(len(labels) for _, labels in axes) <= 2 * _MOST_LABELS
        x, y = divmod(current, height)
        outline = ([x - 0.5], [x + 0.5], [y - 0.5], [y + 0.5])
        swap(self._current, dict(zip(_SIDES, outline, strict=True)))
        winners = sorted({one for best in leaders for one in (best or ())[:_MOST_STRIPES]})
        legend = [_entry(one.label, style(one)) for one in winners]
        legend += [_TIE] * any(len(best or ()) > 1 for best in leaders)
        legend += [_entry("every method fails", _FAILED)] * (() in leaders)
        self.figure.tags = [{"legend": [*legend, _CURRENT]}]
