"""One look for every plot. A family of methods has one colour; marker and dash show its variant."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from explorer.analysis.experiment import Series

# Okabe and Ito's palette for the methods most often seen together, then Paul Tol's.
COLOURS = {
    "nmf": "#D55E00",
    "tap": "#009E73",
    "bethe": "#0072B2",
    "plefka3": "#AA4499",
    "plm": "#E69F00",
    "ratio": "#CC79A7",
    "susp": "#56B4E9",
    "plefka": "#CC6677",
    "independent-pair": "#999933",
    "sessak-monasson": "#44AA99",
    "mpf": "#EE3377",
    "rise": "#7B68D9",
    "logrise": "#33BBEE",
    "elasso": "#A8703F",
    "mle": "#6B7A90",
}
NEUTRAL = "#8A919C"  # readable on light and dark alike
POSITIVE, NEGATIVE = "#D6455D", "#5B6EE1"  # the sign of a coupling or a field
FONT = "Inter, system-ui, Helvetica, Arial, sans-serif"

# By variant: marker, whether it is filled, and dash. Each filled marker fits inside the hollow
# one and each cross pokes out of it, so that methods with equal values all stay visible.
_INFERRED = {
    "": ("circle", False, (6, 4)),
    "adaptive": ("cross", False, (9, 3, 2, 3)),
}
_GIVEN = {
    "": ("square", False, (1, 4)),
    "adaptive": ("x", False, (2, 3, 2, 8)),
}
_SWATCHES = {
    "circle": '<circle r="4.2"/>',
    "square": '<path d="M-4-4h8v8h-8z"/>',
    "diamond": '<path d="M0-4.5 3 0 0 4.5-3 0z"/>',
    "star": '<path d="M0-4.5 1-1.4h3.3L1.6.5l1 3.1L0 1.7l-2.6 1.9 1-3.1-2.7-1.9H-1z"/>',
    "cross": '<path d="M-4.5 0h9M0-4.5v9"/>',
    "x": '<path d="M-3.5-3.5l7 7m0-7-7 7"/>',
}


def entry(label: str, shapes: str) -> dict[str, str]:
    box = 'width="34" height="12" viewBox="0 0 34 12" aria-hidden="true"'
    return {"label": label, "swatch": f'<svg class="swatch" {box}>{shapes}</svg>'}


PINNED = entry("pinned", f'<circle cx="17" cy="6" r="4.5" fill="{NEUTRAL}" opacity="0.5"/>')


class Style(NamedTuple):
    colour: str
    marker: str
    filled: bool
    dash: tuple[int, ...]

    @property
    def fill(self) -> str:
        return self.colour if self.filled else "#00000000"

    def swatch(self, line: bool = True) -> str:
        """The legend's sample, as SVG."""
        dash = " ".join(map(str, self.dash)) or "none"
        stroke = f'<path d="M-17 0h11M6 0h11" stroke-dasharray="{dash}" stroke-width="2"/>'
        return (
            '<svg class="swatch" width="34" height="12" viewBox="-17 -6 34 12" aria-hidden="true"'
            f' stroke="{self.colour}" stroke-width="1.4"'
            f' fill="{self.colour if self.filled else "none"}">'
            f"{stroke if line else ''}{_SWATCHES[self.marker]}</svg>"
        )


def style(series: Series) -> Style:
    method = series.method
    if series.given:
        look = _GIVEN.get(method.variant, ("star", True, (2, 2)))
    else:
        look = _INFERRED.get(method.variant, ("diamond", True, ()))
    return Style(COLOURS.get(method.family, NEUTRAL), *look)


def arrowhead(above: bool) -> str:
    """The marker of a point that lies beyond the axis."""
    return "triangle" if above else "inverted_triangle"


def legend_entries(series: Iterable[Series], line: bool = True) -> list[dict[str, str]]:
    return [{"label": one.label, "swatch": style(one).swatch(line)} for one in series]


def apply_theme(figure: Any) -> None:
    """Style any Bokeh figure for white paper. The page's CSS overrides this for its themes."""
    figure.update(outline_line_color=None, background_fill_color=None, border_fill_color=None)
    for axis in figure.axis:
        axis.update(
            axis_line_color="#9aa1ab",
            major_tick_line_color="#9aa1ab",
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
            major_label_text_font=FONT,
            major_label_text_font_size="11px",
            major_label_text_color="#4b5563",
            axis_label_text_font=FONT,
            axis_label_text_font_size="12px",
            axis_label_text_font_style="normal",
            axis_label_text_color="#1f2937",
            axis_label_standoff=3,
        )
    for grid in figure.grid:
        grid.grid_line_color = "#eceef1"
