"""From HoloViews to a Bokeh figure, once. Later changes swap the figure's data."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from bokeh.document import Document
from bokeh.models import CustomJSTickFormatter, FixedTicker

from explorer.plots.theme import apply_theme, entry

INK = "#737F93"  # for text and marks that cannot follow the page's theme: it suits light and dark
_ONE_AT_A_TIME = Lock()  # HoloViews keeps its options in global tables
_LONGEST_LABEL = 24


def rendered(name: str, describe: Callable[[Any], Any], **options: Any) -> Any:
    """The figure of `describe(holoviews)`. This is slow, so a server calls it in a thread."""
    with _ONE_AT_A_TIME:
        import holoviews as hv

        renderer = hv.renderer("bokeh")
        element = describe(hv).opts(
            responsive=True, toolbar=None, default_tools=[], show_legend=False, **options
        )
        # With a document of its own, or the process's default one would keep every plot alive.
        figure = renderer.get_plot(element, doc=Document()).state
    figure.update(name=name, title=None, tools=[], tags=[{"legend": []}], min_border=6)
    figure.output_backend = "canvas"
    figure.grid.visible = False
    for layer in figure.renderers:
        layer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
    apply_theme(figure)
    return figure


def bind(layer: Any, name: str, columns: Sequence[str], **fields: str) -> None:
    """Give a layer empty columns, and tie properties of its glyph to them."""
    layer.data_source.update(name=name, data={key: [] for key in (*columns, *fields.values())})
    layer.glyph.update(**{key: {"field": column} for key, column in fields.items()})


def shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


def label_cells(axis: Any, labels: dict[int, str]) -> None:
    """Put labels at whole positions. Bokeh's own overrides would typeset any TeX in them."""
    if not isinstance(axis.ticker, FixedTicker):
        axis.ticker = FixedTicker()
        axis.formatter = CustomJSTickFormatter(code="return labels[index]")
    axis.ticker.ticks = list(labels)
    axis.formatter.args = {"labels": list(labels.values())}


def patch(label: str, colour: str, alpha: float = 1) -> dict[str, str]:
    """The legend's entry for an area of one colour."""
    return entry(label, f'<path d="M9 0h16v12H9z" fill="{colour}" opacity="{alpha}"/>')
