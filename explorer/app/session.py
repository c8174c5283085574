"""One visitor's state. It feeds the views, and runs without a browser."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from time import monotonic
from typing import Any

from explorer.app import address
from explorer.app.settings import Settings
from explorer.app.workers import Workers, WorkFailed
from explorer.errors import InputError

_log = logging.getLogger(__name__)
_NOT_RUN = object()
_NOTICE_SECONDS = 14
_READING_SECONDS = 4  # after this, the next change clears a notice
Draw = Callable[[], object]


@dataclass(eq=False)
class Follower:
    """`run(settings)`, whenever `key(settings)` has changed and its view is on show.

    A plain function draws at once. A coroutine draws through `Session.paint`, and is cancelled
    when it is superseded or its view leaves the page.
    """

    key: Callable[[Settings], Any]
    run: Callable[[Settings], Any]
    seen: Any = _NOT_RUN
    task: asyncio.Task[None] | None = None
    failed: bool = False

    def stop(self) -> None:
        if self.task is not None and not self.task.done():
            self.task.cancel()
            self.seen = _NOT_RUN


class Session:
    """The settings, the notices, and the followers that keep the views up to date.

    `send` is given a function that draws one frame, to call once the page may be changed.
    """

    def __init__(
        self,
        settings: Settings,
        workers: Workers,
        send: Callable[[Draw], object] | None = None,
    ) -> None:
        self.settings, self.workers = settings, workers
        self.notices: tuple[str, ...] = ()
        self.on_show: Callable[[], Iterable[Follower]] = tuple
        self.closed = False
        self.own_model_source = ""  # Python that defines `model`, where a fit is the truth
        self.send = send or (lambda frame: asyncio.get_running_loop().call_soon(frame))
        self._active: list[Follower] = []
        self._draws: list[Draw] = []
        self._noticed = 0.0
        self._expiry: asyncio.TimerHandle | None = None

    def change(self, **changes: Any) -> None:
        """Change settings, or fields of the experiment."""
        self.settings, notices = address.within_limits(self.settings.changed(**changes))
        for follower in self._active:
            if follower.failed:
                follower.seen, follower.failed = _NOT_RUN, False
        if self.notices and monotonic() > self._noticed + _READING_SECONDS:
            self.dismiss()
        self.notify(*notices)
        self.refresh()

    def enter(self, name: str, text: str) -> None:
        """Change one setting as a visitor typed it. A bad value changes nothing."""
        self.change(**{name: address.parse_value(self.settings, name, text)})

    def notify(self, *notices: str) -> None:
        """Show the notices, in place of any before them, for a while."""
        if notices:
            self.dismiss()
            self.notices, self._noticed = notices, monotonic()
            self._expiry = asyncio.get_running_loop().call_later(_NOTICE_SECONDS, self.dismiss)
            self.refresh()

    def dismiss(self) -> None:
        if self._expiry is not None:
            self._expiry.cancel()
        self.notices, self._expiry = (), None
        self.refresh()

    def refresh(self) -> None:
        """Start the followers whose key has changed, and stop those that have left the page."""
        active = [] if self.closed else list(self.on_show())
        for follower in set(self._active).difference(active):
            follower.stop()
        self._active = active
        for follower in active:
            key = follower.key(self.settings)
            if follower.seen is _NOT_RUN or key != follower.seen:
                follower.stop()
                follower.seen = key
                if inspect.iscoroutinefunction(follower.run):
                    follower.task = asyncio.ensure_future(self._follow(follower, self.settings))
                else:
                    self.paint(partial(self._draw_newest, follower))

    def _draw_newest(self, follower: Follower) -> None:
        follower.run(self.settings)

    async def _follow(self, follower: Follower, settings: Settings) -> None:
        try:
            await follower.run(settings)
        except Exception as error:
            follower.failed = True
            self.report(error)

    def report(self, error: Exception) -> None:
        if isinstance(error, InputError | WorkFailed):
            self.notify(str(error))
        else:
            _log.error("The page met an error", exc_info=error)
            self.notify("Something went wrong, and part of the page is out of date.")

    def paint(self, draw: Draw) -> None:
        """Change the page. All that is asked for at one time reaches it as one frame."""
        self._draws.append(draw)
        if len(self._draws) == 1:
            self.send(self._frame)

    def _frame(self) -> None:
        for draw in self._draws:  # a draw may add more
            try:
                if not self.closed:
                    draw()
            except Exception as error:
                self.report(error)
        self._draws.clear()

    async def settled(self) -> None:
        """Wait until nothing is left to compute or to draw."""
        while self._draws or any(f.task and not f.task.done() for f in self._active):
            await asyncio.sleep(0.005)

    def close(self) -> None:
        self.closed = True
        self.dismiss()
        self.on_show = tuple
