"""The manual's page of methods, typeset, with a table of contents."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bokeh.util.paths import static_path
from markdown_it import MarkdownIt
from markupsafe import Markup

from explorer.analysis.experiment import Series
from explorer.app.session import Session
from explorer.app.sheet import Sheet
from explorer.errors import choice
from explorer.inverse.methods import TABLE

# A wheel carries the page inside the package, and a checkout has it beside the package.
_PACKAGE = Path(__file__).parents[2]
_PLACES = (_PACKAGE / "methods.md", _PACKAGE.parent / "docs" / "methods.md")
_TYPESETTER = "js/bokeh-mathjax.min.js"

_HEADING = re.compile(r'<h([23])><a id="([\w-]+)"></a>(.+?)</h\1>')
# Mathematics is written as GitHub reads it: $`inline`$, and fenced blocks of "math".
_INLINE = re.compile(r"\$<code>(.+?)</code>\$")
_DISPLAYED = re.compile(
    r'<pre><code class="language-math">(.+?)(?:\\qquad\\text\{(\([^)]+\))\}\n)?</code></pre>', re.S
)
_HTML = (
    (_INLINE, r'<span class="tex">\1</span>'),
    (_DISPLAYED, r'<div class="equation"><div class="tex">\1</div><span>\2</span></div>'),
    (re.compile(r"(?s)<table>.+?</table>"), r'<div class="scroll">\g<0></div>'),
    (re.compile(r"(?s)(<li><strong>\w+</strong>) (.+?)</li>"), r"\1<span>\2</span></li>"),
    (re.compile(r"\b2\^N\b(?= )"), "2<sup>N</sup>"),
)


class Section(NamedTuple):
    """`series` are the methods whose entry this is."""

    anchor: str
    level: int
    title: Markup
    body: Markup
    series: list[Series]


def source() -> str:
    return next(filter(Path.exists, _PLACES), _PLACES[0]).read_text(encoding="utf-8")


@cache
def sections() -> tuple[Markup, dict[str, Section]]:
    """What comes before the first section, and the sections by their anchors."""
    markdown = MarkdownIt(options_update={"typographer": True}).enable(["table", "smartquotes"])
    html = markdown.render(source())
    for pattern, replacement in _HTML:
        html = pattern.sub(replacement, html)
    opening, *rest = _HEADING.split(html)
    found = {}
    for level, anchor, title, body in zip(*(rest[k::4] for k in range(4)), strict=True):
        series = [Series(key) for key, method in TABLE.items() if method.family == anchor]
        found[anchor] = Section(anchor, int(level), Markup(title), Markup(body), series)
    return Markup(opening), found


def build(session: Session) -> Sheet:
    opening, found = sections()
    sheet = Sheet(
        session, "theory.html", opening=opening, sections=found.values(), typesetter=_TYPESETTER
    )

    def explore(anchor: str) -> None:
        series = found[choice("section", anchor, found)].series
        session.change(tab="explore", methods=tuple(one.key for one in series))

    def send_typesetter(_: object) -> None:
        """A notebook has no server of ours to fetch it from."""
        sheet.tell(typesetter=(static_path() / _TYPESETTER).read_text(encoding="utf-8"))

    sheet.on("try", explore)
    sheet.on("typesetter", send_typesetter)
    return sheet
