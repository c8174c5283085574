"""The tab's frame: the file that is open, the reader's questions, and the panels."""

import asyncio

from explorer.app.address import parse_number
from explorer.app.markup import macro
from explorer.app.session import Session
from explorer.app.sheet import Holder, Sheet
from explorer.app.tabs.data import scripts
from explorer.app.tabs.data.controls import Controls
from explorer.app.tabs.data.dataset import Source
from explorer.app.tabs.data.desk import Desk
from explorer.app.tabs.data.figure import Figure
from explorer.app.tabs.data.judging import Judging
from explorer.app.upload import accept_uploads
from explorer.errors import choice
from explorer.files.examples import EXAMPLES
from explorer.files.limits import PAGE_LIMITS
from explorer.plots.matrices import MatrixChart
from explorer.plots.network import NetworkChart


class Tab:
    """The plots are made when the first file arrives, while a worker reads it."""

    def __init__(self, session: Session) -> None:
        self.desk = desk = Desk(session)
        self.controls = Controls(desk)
        self.figure: Figure | None = None
        self.judging: Judging | None = None
        self._holders = {name: Holder(session) for name in ("figure", "judging", "tables")}
        self.sheet = sheet = Sheet(
            session,
            "data.html",
            examples=EXAMPLES,
            limits=PAGE_LIMITS,
            controls=self.controls.sheet,
            **self._holders,
        )
        desk.attach(sheet)
        sheet.follow(lambda _: desk.version, self._draw)
        sheet.follow(lambda _: bool(desk.pending or desk.study), self._make_plots)
        sheet.script = lambda: scripts.script(desk.study) if desk.study else scripts.NO_DATA
        accept_uploads(sheet, "file", lambda name, content: desk.open(Source(name, content)))
        sheet.on("example", self._open_example)
        sheet.on("answer", lambda way: desk.answer(int(parse_number("answer", str(way), 0, 99))))
        sheet.on("cancel", lambda _: desk.dismiss())

    def _open_example(self, key: object) -> None:
        self.desk.open(Source.of_example(choice("example", key, EXAMPLES)))

    def _draw(self, _: object) -> None:
        desk, study = self.desk, self.desk.study
        command = scripts.command(desk.problem.source) if desk.problem else ""
        self.sheet.set(open=bool(study), reading=bool(desk.pending or (study and not self.figure)))
        self.sheet.fill(
            problem=macro("data_parts.html", "problem")(desk.problem, bool(study), command),
            pending=desk.pending.title if desk.pending else "the file",
            heading=macro("data_parts.html", "heading")(study),
            notes=macro("data_parts.html", "notes")(study.dataset.notes if study else []),
        )

    async def _make_plots(self, _: object) -> None:
        if self.figure or not (self.desk.pending or self.desk.study):
            return
        network = await asyncio.to_thread(NetworkChart, "network")
        matrix = await asyncio.to_thread(MatrixChart, "couplings")
        charts = await asyncio.to_thread(Judging.make_charts)

        def show() -> None:
            self.figure, self.judging = (
                Figure(self.desk, network, matrix),
                Judging(self.desk, charts),
            )
            self._holders["figure"].show(self.figure.sheet)
            self._holders["judging"].show(self.judging.sheet)
            self._holders["tables"].show(self.figure.tables)
            self.desk.changed()

        self.desk.session.paint(show)


def build(session: Session) -> Sheet:
    return Tab(session).sheet
