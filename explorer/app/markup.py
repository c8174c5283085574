"""The templates, which escape whatever is put into them, and how they write numbers."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from explorer.analysis.experiment import Series
from explorer.analysis.summary import EXACT
from explorer.inverse.methods import TABLE
from explorer.plots.theme import COLOURS, style

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    bytecode_cache=jinja2.FileSystemBytecodeCache(),
)


def macro(template: str, name: str) -> Callable[..., Markup]:
    """A macro of a template, as a function."""
    return getattr(TEMPLATES.get_template(template).module, name)


def error(value: float) -> str:
    if not math.isfinite(value):
        return "–"
    if value < EXACT:
        return "exact"
    if 1e-3 <= value < 100:
        return f"{value:#.3g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    return Markup("{}×10<sup>{}</sup>").format(mantissa, str(int(exponent)).replace("-", "−"))


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:.1f} s"
    return f"{seconds * 1e3:.{2 if seconds < 1e-3 else 1 if seconds < 0.01 else 0}f} ms"


@cache
def _link(series: Series) -> Markup:
    return macro("ui.html", "method_link")(series)


TEMPLATES.filters |= {"error": error, "duration": duration}
TEMPLATES.globals |= {
    "TABLE": TABLE,
    "colours": COLOURS,
    "link": _link,
    "swatch": lambda series: Markup(style(series).swatch()),
}
