"""A part of the page: a Jinja template, with native controls and slots for plots.

In a template:
- a control whose `name` is a setting shows and changes that setting;
- any other named control or button calls the handler given to `Sheet.on`;
- `data-part="x"` holds what `Sheet.fill(x=...)` was last given;
- `data-when="x=a,b"` shows an element, and `data-dim="x=a"` dims it, while value x is listed;
- `{{ slot(child) }}` places a Bokeh figure or another sheet.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import param
from markupsafe import Markup, escape
from panel.custom import Children, JSComponent
from panel.pane import Bokeh
from panel.viewable import Viewable

from explorer.app import address
from explorer.app.markup import TEMPLATES
from explorer.app.session import Follower, Session
from explorer.app.settings import Settings

STATIC = Path(__file__).with_name("static")
_MENTIONED = re.compile(r'\b(?:name|data-when|data-dim)="(\w+)')


class Sheet(JSComponent):
    """Change a sheet or its figures only while a frame is drawn: see `Session.paint`."""

    html = param.String()
    values = param.Dict({})
    parts = param.Dict({})
    seen = param.Integer(0)  # the number of the browser's last message
    slots = Children()

    _esm = "export const render = (context) => window.isingExplorer.render(context)"
    _always_bound: tuple[str, ...] = ()
    _linked_properties = ()  # the browser speaks only through messages

    def __init__(self, session: Session, template: str, **context: Any) -> None:
        children: list[Viewable] = []

        def slot(child: Any) -> Markup:
            children.append(_viewable(child))
            return Markup('<div class="slot" data-slot="{}"></div>').format(len(children) - 1)

        html = TEMPLATES.get_template(template).render(slot=slot, **context)
        super().__init__(html=html, slots=children, margin=0, sizing_mode="stretch_width")
        self.session = session
        self.script: Callable[[], str] | None = None  # a tab's "Copy as Python"
        self._followers: list[Follower] = []
        self._handlers: dict[str, Callable[[Any], object]] = {}
        self._bound = address.PARSERS.keys() & {*_MENTIONED.findall(html), *self._always_bound}
        if self._bound:
            self.follow(lambda settings: list(map(settings.get, self._bound)), self._show_settings)

    def follow(self, key: Callable[[Settings], Any], run: Callable[[Settings], Any]) -> None:
        """Add a `Follower`, which is active while this sheet is on the page."""
        self._followers.append(Follower(key, run))

    def followers(self) -> Iterator[Follower]:
        yield from self._followers
        for child in self.slots:
            if isinstance(child, Sheet):
                yield from child.followers()

    def on(self, name: str, handler: Callable[[Any], object]) -> None:
        """Handle a control. The value is the browser's word: check it, and raise `InputError`."""
        self._handlers[name] = handler

    def set(self, **values: Any) -> None:
        """Give controls, `data-when` and `data-dim` their values."""
        self._stage(values=self.values | values)

    def fill(self, **parts: str) -> None:
        """Set the content of parts. Only `Markup` counts as HTML; all else stays text."""
        self._stage(parts=self.parts | {k: str(escape(v)) for k, v in parts.items()})

    def download(self, filename: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self.tell(filename=filename, content=data)

    def tell(self, **message: Any) -> None:
        """Send the browser something that happens once, and so is no part of the state."""
        self.session.paint(lambda: self._send_msg(message))

    def _stage(self, **changes: Any) -> None:
        # Panel's own update would visit every model in every slot, which takes 50 ms a frame.
        for name, value in changes.items():
            if getattr(self, name) != value:
                with param.discard_events(self):
                    setattr(self, name, value)
                self.session.paint(partial(self._publish, name))

    def _publish(self, name: str) -> None:
        for model, _ in self._models.values():
            setattr(model.data, name, getattr(self, name))

    def _get_properties(self, document: Any) -> dict[str, Any]:
        """Our scripts need no compiling in the browser, and our styles none of Panel's."""
        ready_made = {"bundle": f"ising-{len(self._esm)}", "stylesheets": []}
        return super()._get_properties(document) | ready_made

    @classmethod
    def _patch_datamodel_ref(cls, data: Any, ref: str) -> None:
        """Panel's own visits every model in every slot, at each level of nesting, to do this."""
        if f"__ref:{ref}" not in data.tags:
            data.tags.append(f"__ref:{ref}")

    def _process_bokeh_event(self, document: Any, event: Any) -> None:
        """Without Panel's process-wide count of busy sessions, which this page does not show."""
        self._handle_msg(event.data)

    def _show_settings(self, settings: Settings) -> None:
        self.set(**{name: address.text_of(settings, name) for name in self._bound})

    def _handle_msg(self, message: Any) -> None:
        def acknowledge() -> None:  # the browser holds its next value until it has this
            self._stage(seen=int(message["number"]))

        try:
            name, value = message["name"], message["value"]
            if name in self._handlers:
                self._handlers[name](value)
            elif name in address.PARSERS:
                self.session.enter(name, str(value))
        except Exception as error:
            self.session.report(error)
        self.session.paint(acknowledge)


def _viewable(child: Any) -> Viewable:
    return (
        child if isinstance(child, Viewable) else Bokeh(child, sizing_mode="stretch_both", margin=0)
    )


class Holder(Sheet):
    """A place for one sheet or figure at a time."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "holder.html")
        self.content: Any = None

    def show(self, content: Any) -> None:
        if content is not self.content:
            self.content = content
            self.slots = [] if content is None else [_viewable(content)]
            self.session.refresh()


def _sources(suffix: str, first: str) -> list[str]:
    paths = sorted(STATIC.glob(f"*.{suffix}"), key=lambda path: (path.stem != first, path))
    return [path.read_text(encoding="utf-8") for path in paths]


class Root(Sheet):
    """The outermost sheet. It carries the scripts and styles in `static/` for all the others."""

    css = param.String("\n".join(_sources("css", "theme")))

    _always_bound = ("theme", "present")

    # Each later script is a block of its own, which sees only what sheet.js declares.
    _esm = "\n".join(
        f"{{\n{script}}}" if place else script
        for place, script in enumerate(_sources("js", "sheet"))
    )

    def __init__(self, session: Session, template: str, **context: Any) -> None:
        super().__init__(session, template, **context)
        session.on_show = self.followers
