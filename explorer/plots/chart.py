"""What the plots that follow a slider share: a figure built once, whose data is swapped."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    AllIndices,
    CDSView,
    ColumnDataSource,
    GlyphRenderer,
    Grid,
    LinearAxis,
    LinearScale,
    LogAxis,
    LogScale,
    Plot,
    PrintfTickFormatter,
    Range1d,
    Scatter,
    UnionRenderers,
)

from explorer.analysis.experiment import Series
from explorer.plots.theme import PINNED, Style, apply_theme, legend_entries


class Chart:
    """A Bokeh `figure`. Sizes are scalars or interpolated, so that the page can enlarge them."""

    def __init__(self, name: str, x_label: str, y_label: str, log: str = "") -> None:
        """`log` names the logarithmic axes: "x", "y" or "xy"."""
        self.figure = Plot(
            name=name,
            x_range=Range1d(0.1, 1),
            y_range=Range1d(0.1, 1),
            x_scale=LogScale() if "x" in log else LinearScale(),
            y_scale=LogScale() if "y" in log else LinearScale(),
            sizing_mode="stretch_both",
            toolbar_location=None,
            title=None,
            # Room for any tick label, so that new ticks never move the frame.
            min_border_left=58,
            min_border_right=12,
            min_border_top=10,
        )
        self.x_axis = self._axis(0, "below", x_label, "x" in log)
        self.y_axis = self._axis(1, "left", y_label, "y" in log)
        apply_theme(self.figure)
        # Opening a page costs time for every Bokeh model, so the layers share what they can.
        self._filter, self._policy = AllIndices(), UnionRenderers()
        self._backdrops: dict[str, Any] = {}

    def _axis(self, dimension: int, side: str, label: str, log: bool) -> Any:
        formatter = PrintfTickFormatter(format="%.3g")
        axis = (LogAxis if log else LinearAxis)(axis_label=label, formatter=formatter)
        axis.ticker.update(desired_num_ticks=5, num_minor_ticks=0)
        self.figure.add_layout(axis, side)
        self.figure.add_layout(Grid(dimension=dimension, axis=axis))
        return axis

    def layer(self, glyph: Any, *columns: str, level: str = "glyph", **source: Any) -> Any:
        """Add a glyph, with an empty source of its own that holds `columns`."""
        data = ColumnDataSource({x: [] for x in columns}, selection_policy=self._policy, **source)
        renderer = GlyphRenderer(
            data_source=data, glyph=glyph, level=level, selection_glyph=None,
            nonselection_glyph=None, muted_glyph=None, view=CDSView(filter=self._filter),
        )  # fmt: skip
        self.figure.renderers.append(renderer)
        return renderer

    def backdrop(self, name: str, glyph: Callable[[], Any], xy: Sequence[Any] | None) -> None:
        """Draw x and y, or nothing, on a rarely used layer that is made when first needed."""
        if xy is not None and name not in self._backdrops:
            self._backdrops[name] = self.layer(glyph(), "x", "y", level="underlay", name=name)
        if name in self._backdrops:
            swap(self._backdrops[name], dict(zip("xy", xy or ([], []), strict=True)))

    def marks(self, size: Any, *columns: str, alpha: float = 1, **options: Any) -> Any:
        """Add markers at x and y, which take their look from `mark_styles`."""
        glyph = Scatter(
            x="x", y="y", marker="marker", line_color="colour", fill_color="fill", size=size,
            line_width=1.3, line_alpha=alpha, fill_alpha=alpha,
        )  # fmt: skip
        return self.layer(glyph, "x", "y", "marker", "colour", "fill", *columns, **options)

    def set_legend(self, series: Iterable[Series], line: bool = True, pinned: bool = False) -> None:
        """Say what a saved or full-screen copy of this plot must list."""
        self.figure.tags = [{"legend": legend_entries(series, line) + [PINNED] * pinned}]


def mark_styles(styles: Iterable[Style], each: int = 1) -> dict[str, list[str]]:
    """The columns that give each style to `each` markers in turn."""
    columns: dict[str, list[str]] = {"marker": [], "colour": [], "fill": []}
    for look in styles:
        columns["marker"] += [look.marker] * each
        columns["colour"] += [look.colour] * each
        columns["fill"] += [look.fill] * each
    return columns


def swap(renderer: Any, columns: Mapping[str, Any]) -> None:
    """Send those of the columns that have changed, numbers as float32."""
    data, changed = renderer.data_source.data, {}
    for name, new in columns.items():
        old = data[name]
        if isinstance(new, np.ndarray):
            new = new.astype(np.float32).ravel()
            same = np.asarray(old, np.float32).tobytes() == new.tobytes()
        else:
            same = isinstance(old, list) and old == new
        if not same:
            changed[name] = new
    if changed:
        data.update(changed)


def clear(renderer: Any) -> None:
    swap(renderer, {name: [] for name in renderer.data_source.data})


def set_range(axis_range: Any, start: float, end: float) -> None:
    axis_range.update(start=float(start), end=float(end))
