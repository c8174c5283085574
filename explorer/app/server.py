"""Serving the page: one session for each browser tab, and one set of workers for all."""

import asyncio
import errno
import ipaddress
import logging
import os
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

import panel as pn
from panel.io.state import set_curdoc
from tornado.websocket import WebSocketClosedError

from explorer.app import address, page
from explorer.app.session import Draw, Session
from explorer.app.sheet import Root
from explorer.app.workers import Workers
from explorer.errors import InputError

_HEAD = f"""{{% block preamble %}}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:image/svg+xml,{quote(page.LOGO)}">
{{% endblock %}}"""
_WATCH_SECONDS = 0.25


class _Visit:
    """Joins a session to a browser tab: frames go out as one message, and work ends with it."""

    def __init__(self, workers: Workers) -> None:
        self._document = document = pn.state.curdoc
        self._context = document.session_context
        query = urlencode(self._context.request.arguments, doseq=True)
        settings, notices = address.parse(query)
        self._waiting: Draw | None = None
        self._ready = self._connected = False
        self.session = Session(settings, workers, self._send)
        self.page = page.build(self.session)
        self.session.notify(*notices)
        self.session.refresh()  # the tab is built next, while the browser loads its scripts
        document.template = _HEAD
        pn.state.onload(self._on_ready)
        document.on_session_destroyed(lambda _: self.session.close())
        self._watch()

    def _sockets(self) -> list[Any]:
        session = self._context.session
        return [x._socket for x in session._subscribed_connections] if session else []

    def _send(self, frame: Draw) -> None:
        async def draw() -> None:
            if self._ready:
                for websocket in self._sockets():
                    async with websocket.write_lock:  # Panel sleeps for 10 ms if it is taken
                        pass
                with set_curdoc(self._document), pn.io.hold(self._document):
                    frame()
            elif self._sockets():  # the browser is still building the page that it has
                self._waiting = frame
            else:
                frame()

        if not self.session.closed:
            self._document.add_next_tick_callback(draw)

    def _on_ready(self) -> None:
        self._ready = True
        for websocket in self._sockets():
            # Or the last piece of a frame waits 40 ms for the first to be acknowledged.
            websocket.set_nodelay(True)
        if self._waiting is not None:
            self._send(self._waiting)

    def _watch(self) -> None:
        """Bokeh keeps a closed tab's session for a while, but its work should stop now."""
        if self.session.closed:
            return
        if self._connected and not self._sockets():
            self.session.close()
        else:
            self._connected = bool(self._sockets())
            asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._watch)


def _visit(workers: Workers) -> Root:
    return _Visit(workers).page


def _is_news(record: logging.LogRecord) -> bool:
    """A tab that closes while a frame is on its way is no error."""
    closed = record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError)
    return not (closed or "connection was closed" in record.getMessage())


def _hosts(host: str) -> list[str]:
    """The names by which visitors reach a server that listens on `host`, the best first."""
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_loopback:
            return [host, "localhost"]
        if ipaddress.ip_address(host).is_unspecified:
            name = socket.gethostname()
            return [*_own_addresses(), name, f"{name}.local", "localhost", "127.0.0.1"]
    return [host, "127.0.0.1"] if host == "localhost" else [host]


def _own_addresses() -> list[str]:
    import psutil

    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    found = [x for name in up for x in psutil.net_if_addrs().get(name, ())]
    addresses = [ipaddress.ip_address(x.address) for x in found if x.family == socket.AF_INET]
    return [str(x) for x in addresses if not (x.is_loopback or x.is_link_local)]


async def run(
    workers: Workers, host: str, port: int, on_start: Callable[[list[str]], object]
) -> None:
    os.environ.setdefault("BOKEH_VALIDATE_DOC", "no")  # it would slow every visit
    pn.config.browser_info = False
    for name in ("asyncio", "bokeh.server.views.ws", "panel.io.document"):
        logging.getLogger(name).addFilter(_is_news)
    stop = asyncio.Event()
    hosts = [f"[{name}]" if ":" in name else name for name in _hosts(host)]
    try:
        server = pn.io.server.get_server(
            lambda: _visit(workers),
            port=port,
            address=host,
            websocket_origin=[f"{name}:{port}" for name in hosts],
            title=page.TITLE,
            location=False,
            check_unused_sessions_milliseconds=2000,
            unused_session_lifetime_milliseconds=10_000,
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is taken: choose another with --port") from None
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    loop = asyncio.get_running_loop()

    def interrupt(*_: Any) -> None:
        loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    server.start()
    on_start([f"http://{name}:{port}/" for name in hosts])
    await stop.wait()
