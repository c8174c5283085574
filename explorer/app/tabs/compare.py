"""The Compare tab: which method to use, from a sweep that is run here or opened from a file."""

import asyncio
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

import numpy as np

from explorer.analysis.findings import find
from explorer.analysis.plan import Plan
from explorer.app import address
from explorer.app.progressive import sweep_in_steps
from explorer.app.script import experiment_source, with_imports
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.studies import Study, describe, noise_floors, shown_versus
from explorer.app.sweepfiles import as_csv
from explorer.app.views.findings import FindingsView, Shown
from explorer.app.views.sweepfile import SweepFile
from explorer.errors import InputError
from explorer.files.rows import Rows
from explorer.model import Array

FIELD = ("bethe+dm", "ratio", "ratio+step", "plm")
_SETTLE = 0.15  # seconds for which a setting must last before it is worth a sweep
_MEDIANS = """
by_method = rows.groupby({names!r}, dropna=False)
print(by_method[["error_J", "error_h", "seconds"]].median().to_string())
"""


@dataclass(eq=False)
class _Run:
    """A study's rows so far. It is `over` once it has finished or been cancelled."""

    study: Study
    plan: Plan
    floors: Array
    rows: Rows = field(default_factory=dict)
    share: float = 0
    over: bool = False


class _Compare:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._view = FindingsView(session)
        self.sheet = sheet = Sheet(session, "compare.html", plots=self._view.plots, field=FIELD)
        self._file = SweepFile(session, sheet)
        self._run: _Run | None = None
        self._turn = 0  # each cancel and each new start restarts the follower
        self._wanted: _Run | None = None  # for download
        sheet.follow(lambda s: self._file.opened or (Study.of(s), self._turn), self._follow)
        sheet.follow(self._look, lambda settings: self._draw())
        sheet.follow(lambda s: self._wanted, self._download)
        sheet.on("cancel", self._cancel)
        sheet.on("again", self._again)
        sheet.on("csv", self._ask_for_rows)
        sheet.on("against", self._choose)
        sheet.on("field", lambda _: session.change(methods=FIELD, couplings="inferred"))
        sheet.on("tap", self._load)
        sheet.script = self._script

    def _look(self, settings: Settings) -> Any:
        shown, experiment = self._view.shown, settings.experiment
        here = shown and shown.findings.nearest(vars(experiment))
        return here, experiment.template, settings.metric, settings.versus, self._file.against_time

    def _draw(self) -> None:
        settings, file = self._session.settings, self._file
        self.sheet.set(against=shown_versus(settings), own=settings.experiment.template is not None)
        self._view.draw(self.sheet, file.against_time if file.opened else settings.versus == "time")

    async def _follow(self, settings: Settings) -> None:
        if self._file.opened:
            self.sheet.set(run="reading")
            if findings := await self._file.read():
                curve = findings.experiments if len(findings.axes) < 2 else []
                floors = await noise_floors(self._session.workers, curve, findings.instances)
                await self._show(Shown(findings, floors), run="opened")
            return
        study, run = Study.of(settings), self._run
        if run is None or run.study != study or not run.over:
            run = self._start(study)
        if run is None:
            return
        try:
            if not run.over:
                await self._sweep(run)
            await self._report(run)
        except Exception:
            self.sheet.fill(kept="The comparison stopped early.", outcome="", more="")
            self.sheet.set(run="cancelled")
            raise

    def _start(self, study: Study) -> _Run | None:
        command = study.in_full().command() if study.experiment.methods else ""
        self.sheet.fill(command=command)
        try:
            plan = study.affordable()
        except InputError as refusal:
            self._run = self._view.shown = None
            self.sheet.fill(refusal=str(refusal))
            self.sheet.set(run="refused")
            return None
        self._run = _Run(study, plan, np.full((len(plan.settings), 2), np.nan))
        self.sheet.set(run="starting", progress=0)
        self.sheet.fill(size=describe(study, plan))
        return self._run

    async def _sweep(self, run: _Run) -> None:
        if self._view.shown is not None:
            await asyncio.sleep(_SETTLE)
        workers, plan, due = self._session.workers, run.plan, 0.0
        points = list(plan.settings.values())
        if len(plan.grid) == 1:
            run.floors = await noise_floors(workers, points, plan.instances)
        counts = dict.fromkeys(plan.experiment.methods, plan.instances)
        async for progress in sweep_in_steps(workers, points, counts):
            run.rows = dict(zip(plan.settings, progress.rows, strict=True))
            run.share, run.over = progress.share, progress.done
            self.sheet.set(progress=run.share)
            if not run.over and (start := monotonic()) > due:
                await self._report(run)
                due = monotonic() + 5 * (monotonic() - start)  # most time goes to the sweep

    async def _report(self, run: _Run) -> None:
        plan = run.plan
        findings = await self._session.workers.run("view", find, plan, run.rows, list(plan.grid))
        state = "running" if not run.over else "done" if run.share == 1 else "cancelled"
        await self._show(Shown(findings, run.floors), run=state)
        count = sum(map(len, run.rows.values()))
        planned = plan.size * len(plan.experiment.series())
        self.sheet.fill(kept=f"Cancelled after {count:,} of {planned:,} rows.")

    async def _show(self, shown: Shown, run: str) -> None:
        await self._view.prepare(shown)
        self._session.paint(self._draw)
        self.sheet.set(run=run)

    def _choose(self, versus: Any) -> None:
        self._session.enter("versus", str(versus))
        if shown_versus(self._session.settings) != versus:
            self._session.notify("Your model has a fixed N, so M is varied instead.")

    def _cancel(self, _: Any) -> None:
        if self._run is not None and not self._run.over:
            self._run.over = True
            self._restart()

    def _again(self, _: Any) -> None:
        self._run = None
        self._restart()

    def _restart(self) -> None:
        self._turn += 1
        self._session.refresh()

    def _ask_for_rows(self, _: Any) -> None:
        if self._run is None or not any(self._run.rows.values()):
            raise InputError("There are no rows yet.")
        self._wanted = self._run
        self._session.refresh()

    async def _download(self, settings: Settings) -> None:
        if (run := self._wanted) is not None:
            rows = {point: found.copy() for point, found in run.rows.items()}
            try:
                content = await self._session.workers.run("view", as_csv, run.plan, rows)
            finally:
                self._wanted = None
            self.sheet.download("rows.csv", content)
            self._session.paint(self._session.refresh)

    def _load(self, tap: Any) -> None:
        """Put the setting that was clicked in the sidebar."""
        place, shown = self._view.place_of(tap), self._view.shown
        if place is None or shown is None:
            return
        findings = shown.findings
        if not self._file.opened:
            self._session.change(**dict(zip(findings.axes, findings.points[place], strict=True)))
        elif (experiment := findings.experiments[place]).template is not None:
            raise InputError("This sweep is of a fitted model. Open that fit under Your data.")
        else:  # as a link would, since a file may hold settings past the page's limits
            loaded, notices = address.parse(address.to_query(Settings(experiment)))
            self._session.change(experiment=loaded.experiment)
            self._session.notify(*(x.replace("the link", "the file") for x in notices))

    def _script(self) -> str:
        if opened := self._file.opened:
            return (
                "from pathlib import Path\n\nfrom explorer.files.rows import from_bytes\n\n"
                f"rows = from_bytes(Path({opened.name!r}).read_bytes())"
            ) + _MEDIANS.format(names=[*self._file.grid, "method", "couplings"])
        study = Study.of(self._session.settings)
        grid = {name: list(values) for name, values in study.grid}
        instances = self._run.plan.instances if self._run else study.instances
        sweep = f"grid = {grid!r}\nrows = ex.sweep(experiment, grid, instances={instances})"
        source = experiment_source(self._session)
        return with_imports(source + sweep + _MEDIANS.format(names=[*grid, "method", "couplings"]))


def build(session: Session) -> Sheet:
    return _Compare(session).sheet
