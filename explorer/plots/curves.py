"""Errors against a parameter, on log axes: the median and quartiles over instances."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import (
    CustomJS,
    FixedTicker,
    HoverTool,
    Line,
    MultiLine,
    Patches,
    Span,
)

from explorer.analysis.experiment import Series
from explorer.analysis.summary import EXACT, Band
from explorer.model import Array
from explorer.plots.chart import Chart, mark_styles, set_range, swap
from explorer.plots.theme import NEUTRAL, arrowhead, entry, style

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_GHOST = partial(MultiLine, xs="x", ys="y", line_color=NEUTRAL, line_alpha=0.55, line_width=3)
_REFERENCE = partial(Line, x="x", y="y", line_color=NEUTRAL, line_width=2.5, line_dash="2 3")
ANNOUNCE_TAP = 'window.dispatchEvent(new CustomEvent("ising-tap", {detail: cb_obj}))'


def log_ticks(low: float, high: float, most: int = 6) -> dict[float, str]:
    """Round values within [low, high], with their labels."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for mantissas in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)):
        values = [v for e in decades for m in mantissas if low <= (v := float(f"{m}e{e}")) <= high]
        if len(values) <= most and low >= 1e-4 and high <= 1e4:
            return {value: f"{value:g}" for value in values}
    inside = [e for e in decades if low <= 10.0**e <= high] or [decades[0]]
    step = math.ceil(len(inside) / most)
    return {
        float(f"1e{e}"): "10" + str(e).translate(_SUPERSCRIPTS) if e else "1"
        for e in inside
        if e % step == 0
    }


def set_ticks(axis: Any, ticks: Mapping[float, str]) -> None:
    axis.ticker.ticks = list(ticks)
    axis.major_label_overrides = dict(ticks)


class _SweepChart(Chart):
    """A plot against a logarithmic parameter, with a cursor at its current value."""

    def __init__(self, name: str, x_label: str, y_label: str, log: str) -> None:
        super().__init__(name, x_label, y_label, log)
        self.x_axis.ticker = FixedTicker()
        # On the overlay, which Bokeh repaints without the curves beneath it.
        self._cursor = Span(dimension="height", line_color=NEUTRAL, line_width=1.5, level="overlay")
        self.figure.add_layout(self._cursor)
        self.figure.js_on_event(Tap, CustomJS(code=ANNOUNCE_TAP))

    def _lines(self, width: float, alpha: float = 1) -> Any:
        glyph = MultiLine(
            xs="x",
            ys="y",
            line_color="colour",
            line_dash="dash",
            line_width=width,
            line_alpha=alpha,
        )
        return self.layer(glyph, "x", "y", "colour", "dash", name="lines")

    def _span(self, x: Array) -> None:
        low, high = x.min() / 1.06, x.max() * 1.06
        set_range(self.figure.x_range, low, high)
        set_ticks(self.x_axis, log_ticks(low, high))


def line_columns(lines: Sequence[tuple[Series, Array, Array]]) -> dict[str, list[Any]]:
    return {
        "x": [_plain(x) for _, x, _ in lines],
        "y": [_plain(y) for _, _, y in lines],
        "colour": [style(series).colour for series, _, _ in lines],
        "dash": [" ".join(map(str, style(series).dash)) or "solid" for series, _, _ in lines],
    }


def _plain(values: Array) -> list[float]:
    return np.where(np.isfinite(values), values, np.nan).tolist()


def _stretches(valid: np.ndarray) -> list[slice]:
    """The runs of consecutive True."""
    ends = np.flatnonzero(np.diff(valid, prepend=False, append=False))
    return [slice(start, stop) for start, stop in ends.reshape(-1, 2)]


class CurveChart(_SweepChart):
    """Below the curves lie a floor for exact results and a strip for the share that failed."""

    def __init__(self, name: str, x_label: str, y_label: str) -> None:
        super().__init__(name, x_label, y_label, log="xy")
        self.y_axis.ticker = FixedTicker()
        self._bands = self._areas(0.13)
        self._failures = self._areas(0.75, name="failures")
        self._medians = self._lines(1.8)
        self._points = self.marks(7, "value", "method", "failed", name="medians")
        self._current = self.marks(11, level="overlay", name="current")
        tooltip = (
            "<b>@method</b> at @x{%.3g}<br>median @value{%.3g}, with @failed{0%} of fits failed"
        )
        formats = {"@x": "printf", "@value": "printf"}
        self.figure.add_tools(
            HoverTool(renderers=[self._points], tooltips=tooltip, formatters=formats, limit=3)
        )
        self._floor, self._low, self._high = 0.1, 0.1, 1.0
        self._series: list[Series] = []

    def _areas(self, alpha: float, **source: Any) -> Any:
        glyph = Patches(xs="x", ys="y", fill_color="colour", fill_alpha=alpha, line_color=None)
        return self.layer(glyph, "x", "y", "colour", **source)

    def show(
        self,
        x: Array,
        bands: Mapping[Series, Band],
        ghost: tuple[Array, Mapping[Series, Band]] | None = None,
        reference: tuple[str, Array] | None = None,
    ) -> None:
        """Draw each series' band at the values `x`. `reference` is a labelled, dotted line."""
        self._series = list(bands)
        self._span(x)
        values = [part for band in bands.values() for part in (band.low, band.median)]
        strip = self._scale([*values, *([reference[1]] if reference else [])])
        lines = [(series, x, self._on_floor(band.median)) for series, band in bands.items()]
        swap(self._medians, line_columns(lines))
        self._draw_points(x, bands)
        self._draw_areas(self._bands, [(s, x, *self._edges(band)) for s, band in bands.items()])
        failing = [(s, band.failed) for s, band in bands.items() if (band.failed > 0).any()]
        # Variants of a theory fail together, and would only darken each other's strip.
        shares = {(s.method.family, failed.tobytes()): (s, failed) for s, failed in failing}
        bottom = np.full(len(x), self.figure.y_range.start)
        lane = strip ** (1 / max(len(shares), 1))  # one each: mixed colours would be no method's
        areas = [
            (s, x, bottom * lane**k, bottom * lane ** (k + 0.9 * failed))
            for k, (s, failed) in enumerate(shares.values())
        ]
        self._draw_areas(self._failures, areas)
        ticks = log_ticks(self._low, self._high, 5)
        if any((band.median < EXACT).any() for band in bands.values()):
            ticks[self._floor] = "exact"
        if failing:
            ticks[float(f"{bottom[0] * strip**0.4:.6g}")] = "failed"
        set_ticks(self.y_axis, ticks)
        old = [_plain(self._on_floor(band.median)) for band in ghost[1].values()] if ghost else []
        self.backdrop("ghost", _GHOST, ghost and ([_plain(ghost[0])] * len(old), old))
        self.backdrop("reference", _REFERENCE, reference and (x, reference[1]))
        self.set_legend(bands, pinned=bool(ghost))
        if reference:
            self.figure.tags = [{"legend": [*self.figure.tags[0]["legend"], dotted(reference[0])]}]

    def _scale(self, values: Sequence[Array]) -> float:
        """Fit the axis to what is neither exact nor failed. Returns the strip's top / bottom."""
        pooled = np.concatenate([np.empty(0), *values])
        pooled = pooled[np.isfinite(pooled) & (pooled >= EXACT)]
        low, high = np.log10([pooled.min(), pooled.max()]) if pooled.size else (-3.0, 0.0)
        pad = max(0.04 * (high - low), (1.05 - (high - low)) / 2)
        low, high = low - pad, high + pad
        span = high - low
        exact = any((part < EXACT).any() for part in values)
        strip_top = low - (0.16 if exact else 0.04) * span
        self._low, self._high = 10**low, 10**high
        self._floor = float(f"{10 ** (low - (0.09 if exact else 0) * span):.6g}")
        set_range(self.figure.y_range, 10 ** (strip_top - 0.14 * span), self._high)
        return 10 ** (0.14 * span)

    def _on_floor(self, values: Array) -> Array:
        return np.where(values < EXACT, self._floor, values)

    def _edges(self, band: Band) -> tuple[Array, Array]:
        """The band's edges. It reaches the top where a quarter fail, and ends with the median."""
        high = np.where(np.isfinite(band.median), np.minimum(band.high, self._high), np.nan)
        return self._on_floor(band.low), self._on_floor(high)

    def _draw_areas(self, layer: Any, areas: Sequence[tuple[Series, Array, Array, Array]]) -> None:
        columns: dict[str, list[Any]] = {"x": [], "y": [], "colour": []}
        for series, x, low, high in areas:
            for part in _stretches(np.isfinite(low) & np.isfinite(high)):
                columns["x"].append([*x[part].tolist(), *x[part][::-1].tolist()])
                columns["y"].append([*low[part].tolist(), *high[part][::-1].tolist()])
                columns["colour"].append(style(series).colour)
        swap(layer, columns)

    def _draw_points(self, x: Array, bands: Mapping[Series, Band]) -> None:
        """Markers take turns along the curves, so that curves that coincide all show."""
        period = 1 if len(x) <= 12 else 4
        places = [(series, k) for series in bands for k in range(len(x))]
        turn = {series: place % period for place, series in enumerate(bands)}
        medians = np.ravel([band.median for band in bands.values()])
        shown = np.isfinite(medians)
        alone = shown & ~np.roll(shown, 1) & ~np.roll(shown, -1)  # no line would reach these
        shown &= alone | np.array([k % period == turn[series] for series, k in places], bool)
        kept = [places[k] for k in np.flatnonzero(shown)]
        columns: dict[str, Any] = mark_styles(style(series) for series, _ in kept)
        columns |= {
            "x": x[[k for _, k in kept]],
            "y": self._on_floor(medians[shown]),
            "value": medians[shown],
            "method": [series.label for series, _ in kept],
            "failed": np.array([bands[series].failed[k] for series, k in kept]),
        }
        swap(self._points, columns)

    def mark(self, x: float | None, values: Mapping[Series, float]) -> None:
        """Put the cursor at `x`, with one instance's own values on it."""
        self._cursor.location = x
        series = [one for one in self._series if one in values]
        y = np.array([values[one] for one in series])
        columns: dict[str, Any] = mark_styles(map(style, series))
        inside = np.clip(y, self._low, self._high)
        for k in np.flatnonzero((inside != y) & (y >= EXACT)):
            columns["marker"][k] = arrowhead(y[k] > inside[k])
        y = np.where(np.isinf(y), np.nan, np.where(y < EXACT, self._floor, inside))
        swap(self._current, columns | {"x": [x] * len(series), "y": _plain(y)})


def dotted(label: str) -> dict[str, str]:
    """The legend's entry for a reference line."""
    line = f'<path d="M0 6h34" stroke="{NEUTRAL}" stroke-width="2.5" stroke-dasharray="2 3"/>'
    return entry(label, line)


class SignedChart(_SweepChart):
    """One instance's signed Λ_i against σ, a line for each site."""

    def __init__(self) -> None:
        super().__init__("Lambda-sites", "σ", "Λ", log="x")
        self._sites = self._lines(1.2, alpha=0.65)

    def show(self, x: Array, values: Mapping[Series, Array]) -> None:
        """`values` holds an array of len(x) × N for each series."""
        self._span(x)
        lines = [(series, x, site) for series, table in values.items() for site in table.T]
        swap(self._sites, line_columns(lines))
        pooled = np.concatenate([np.zeros(1), *(table.ravel() for table in values.values())])
        # Λ grows as σ² and faster, so its last few values would flatten all the rest.
        high = max(np.quantile(np.abs(pooled[np.isfinite(pooled)]), 0.93), 1e-6)
        below = min(-np.nanmin(pooled), high)
        set_range(self.figure.y_range, -max(1.05 * below, 0.1 * high), high)
        self.set_legend(values)

    def mark(self, x: float) -> None:
        self._cursor.location = x
