"""The page in a Jupyter notebook, where the kernel takes the server's place."""

import asyncio
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import panel as pn
from bokeh.models import UIElement
from panel.io.notebook import block_comm, patch_inline_stylesheets, push_notebook

from explorer.analysis.experiment import Experiment
from explorer.app import address, page
from explorer.app.session import Draw, Session
from explorer.app.settings import Settings
from explorer.app.workers import Workers
from explorer.errors import InputError, choice

_workers = cache(Workers)  # one set for the kernel; its processes end when the kernel does


class Output:
    """Something that Jupyter shows with no set-up, and that is only its `repr` anywhere else."""

    _scripts: tuple[str | None, str] = (None, "")  # the cell that loaded them, and which run of it
    _always_loads = False

    def view(self) -> Any:
        raise NotImplementedError

    def _ipython_display_(self) -> None:
        from IPython import get_ipython
        from IPython.display import display

        shell: Any = get_ipython()
        if not hasattr(shell, "kernel"):
            print(repr(self))
            return
        # The scripts take megabytes, so one cell's output holds them until that cell runs again.
        request = shell.get_parent()
        cell, run = request["metadata"].get("cellId"), request["header"]["msg_id"]
        holder, loaded_in = Output._scripts
        if run != loaded_in and (self._always_loads or not loaded_in or (cell and cell == holder)):
            pn.extension(inline=True)
            Output._scripts = cell, run
        display(self.view())


class _Link:
    """Joins a session to a cell's output. Frames go out whole, once the browser has the page."""

    def __init__(self, settings: Settings, notices: list[str]) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: list[Draw] = []
        self.session = Session(settings, _workers(), self._waiting.append)
        self.page = page.build(self.session, standalone=False)
        self.page.on("shown", self._on_shown)
        # JupyterLab delivers messages on threads of their own, but a session lives on one loop.
        self.page._on_msg = partial(self._loop.call_soon_threadsafe, self.page._on_msg)
        self.session.notify(*notices)
        self.session.refresh()
        self._waiting.pop()()  # so that the output holds the tab from the start

    def _on_shown(self, _: object) -> None:
        self.session.send = self._send
        while self._waiting:
            self._send(self._waiting.pop())

    def _send(self, frame: Draw) -> None:
        def draw() -> None:
            with block_comm():
                frame()
            self._keep_offline()
            push_notebook(self.page)

        self._loop.call_soon(draw)

    def _keep_offline(self) -> None:
        """Panel inlines its styles for the first frame only, and links later ones to a CDN."""
        for root, _ in self.page._models.values():
            for model in list(root.document.models):
                if isinstance(model, UIElement):
                    patch_inline_stylesheets(model)


@dataclass(eq=False, repr=False)
class Explorer(Output):
    """The whole page. `experiment` follows its controls."""

    _settings: Settings
    _notices: list[str]
    _link: _Link | None = None
    _always_loads = True

    @property
    def settings(self) -> Settings:
        return self._link.session.settings if self._link else self._settings

    @property
    def experiment(self) -> Experiment:
        return self.settings.experiment

    def view(self) -> Any:
        self._link = _Link(self.settings, self._notices)
        return self._link.page

    def __repr__(self) -> str:
        return "<Explorer: show it in a Jupyter notebook, or run ising-explorer>"


def as_experiment(subject: Any) -> Experiment:
    if not isinstance(subject, Experiment | None):
        raise InputError(
            f"expected an Experiment, not {type(subject).__name__}:"
            " use Experiment(...), Experiment.of(model) or keywords"
        )
    return subject or Experiment()


def explore(experiment: Experiment | None = None, **changes: Any) -> Explorer:
    """The explorer, for a notebook to show. It has the page's limits.

    Keywords are fields of `Experiment`, or the other settings of a link, such as `tab="theory"`.
    """
    for name in changes:
        choice("setting", name, address.PARSERS)
    given = Settings(as_experiment(experiment)).changed(**changes)
    checked = {
        name: address.parse_value(given, name, address.text_of(given, name))
        for name in address.PARSERS
    }
    return Explorer(*address.within_limits(given.changed(**checked)))
