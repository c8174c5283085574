"""Opening a sweep's file, and choosing which of its parameters to look along."""

from typing import Any

from explorer.analysis.findings import Findings
from explorer.analysis.remarks import symbol
from explorer.analysis.verdict import setting_text
from explorer.app.markup import macro
from explorer.app.session import Session
from explorer.app.sheet import Sheet
from explorer.app.sweepfiles import MOST_BYTES, Opened, look_at
from explorer.app.upload import accept_uploads
from explorer.app.workers import WorkFailed
from explorer.errors import InputError, choice


class SweepFile:
    """`opened` is the file on show, if any, and `grid` its swept parameters."""

    def __init__(self, session: Session, sheet: Sheet) -> None:
        self._session, self._sheet = session, sheet
        self.opened: Opened | None = None
        self.grid: dict[str, tuple[Any, ...]] = {}
        self.against_time = False
        self._good: Opened | None = None  # to go back to if a new file is refused
        accept_uploads(sheet, "sweep", lambda *file: self._change(Opened(*file)), MOST_BYTES)
        sheet.on("close", lambda _: self._change(None))
        sheet.on("look", self._look)
        sheet.on("hold", self._hold)
        sheet.set(source="page")

    def _change(self, opened: Opened | None) -> None:
        self.opened = opened
        if opened is None:
            self._good = None
            self._sheet.set(source="page")
        self._session.refresh()

    async def read(self) -> Findings | None:
        if (opened := self.opened) is None:
            return None
        try:
            findings, about = await self._session.workers.run("upload", look_at, opened)
        except (InputError, WorkFailed) as error:
            self._session.notify(f"{opened.name} was not opened: {error}")
            self._change(None if self._good == opened else self._good)
            return None
        self._good, self.grid = opened, findings.grid
        self.against_time &= bool(opened.axes)
        held = {name: values[0] for name, values in self.grid.items()} | dict(opened.held)
        choices = {
            symbol(name): [
                (f"{name}:{k}", setting_text(name, v), v == held[name])
                for k, v in enumerate(values)
            ]
            for name, values in self.grid.items()
            if name not in findings.axes
        }
        current = "time:" * self.against_time + ",".join(findings.axes)
        views = [(key, label, key == current) for key, label in self._views().items()]
        self._sheet.fill(slices=macro("findings.html", "slices")(views, choices), about=about)
        self._sheet.set(source="file")
        return findings

    def _views(self) -> dict[str, str]:
        names = list(self.grid)
        maps = [(a, b) for k, a in enumerate(names) for b in names[k + 1 :]]
        return (
            {name: f"Against {symbol(name)}" for name in names}
            | {f"time:{name}": f"Against time, over {symbol(name)}" for name in names}
            | {f"{a},{b}": f"Map of {symbol(a)} and {symbol(b)}" for a, b in maps}
        )

    def _look(self, key: Any) -> None:
        if self.opened and self._good and self.opened.content is self._good.content:
            time, _, axes = choice("view", str(key), self._views()).rpartition(":")
            self.against_time = bool(time)
            self._change(self.opened._replace(axes=tuple(axes.split(","))))

    def _hold(self, key: Any) -> None:
        if self.opened and self._good and self.opened.content is self._good.content:
            options = {f"{x}:{k}": (x, v) for x in self.grid for k, v in enumerate(self.grid[x])}
            name, value = options[choice("value", str(key), options)]
            held = dict(self.opened.held) | {name: value}
            self._change(self.opened._replace(held=tuple(held.items())))
