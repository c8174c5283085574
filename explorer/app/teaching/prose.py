"""A lesson's words, with its numbers written in."""

import math
from collections.abc import Mapping
from string import Formatter
from typing import Any

from markupsafe import Markup

from explorer.analysis.summary import EXACT
from explorer.app.markup import error


def _number(value: Any, spec: str) -> str:
    if isinstance(value, str):
        return value
    if not math.isfinite(value):
        return "–"
    if spec:
        return format(value, spec).replace("-", "−")
    if abs(value) < EXACT:
        return "0"
    return Markup("−" if value < 0 else "") + error(abs(value))


def write(words: str, numbers: Mapping[str, Any] | None) -> Markup:
    """Fill in each {name} or {name:spec}. A failure is a dash, and no number yet an ellipsis."""
    html = Markup()
    for text, name, spec, _ in Formatter().parse(words):
        html += Markup(text)
        if name:
            shown = "…" if numbers is None else _number(numbers[name], spec or "")
            html += Markup('<b class="computed">{}</b>').format(shown)
    return html
