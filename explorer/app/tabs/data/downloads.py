"""Taking a fit away: as a file, or as the truth of the other tabs."""

from pathlib import PurePath
from typing import NamedTuple

from explorer.analysis.experiment import Experiment
from explorer.app import cost
from explorer.app.session import Session
from explorer.app.sheet import Sheet
from explorer.app.tabs.data.desk import Desk
from explorer.app.tabs.data.scripts import model_source
from explorer.app.tabs.data.study import Study
from explorer.errors import InputError, choice
from explorer.files.exports import FORMATS, export
from explorer.files.results import Result

_CONVENTIONS = ("pm1", "01")
_FEWEST_SAMPLES = 10


class _Request(NamedTuple):
    filename: str
    result: Result
    format: str
    convention: str


class Downloads:
    """Handles a sheet's "download" buttons and its "convention". A worker writes the file."""

    def __init__(self, desk: Desk, sheet: Sheet) -> None:
        self._desk, self._sheet = desk, sheet
        self._request: _Request | None = None
        self._set_convention("pm1")
        sheet.on("convention", self._set_convention)
        sheet.on("download", self._ask)
        sheet.follow(lambda _: self._request, self._write)

    def _set_convention(self, convention: object) -> None:
        self._convention = choice("convention", convention, _CONVENTIONS)
        self._sheet.set(convention=self._convention)

    def _ask(self, format: object) -> None:
        """A result file holds every fit. Other programs expect one, so they get the one on show."""
        study, format = self._desk.required(), choice("format", format, FORMATS)
        focus = _on_show(study)
        every = [key for key in study.methods if key != focus and study.found("fit", key)]
        methods, what = ([focus, *every], "result") if format == "json" else ([focus], focus)
        if study.job("errors", focus) in study.judging_to_do():
            self._desk.session.notify("The standard errors are not ready, so this file has none.")
        filename = f"{PurePath(study.source.name).stem}-{what}-{self._convention}"
        filename += FORMATS[format].suffix
        self._request = _Request(filename, study.exported(methods), format, self._convention)
        self._desk.session.refresh()

    async def _write(self, _: object) -> None:
        self._sheet.set(writing=bool(request := self._request))
        if request:
            session, (filename, *arguments) = self._desk.session, request
            try:
                content = await session.workers.run("upload", export, *arguments)
            except Exception as error:
                session.report(error)
            else:
                self._sheet.download(filename, content)
            self._request = None
            session.refresh()


def _on_show(study: Study) -> str:
    if not (focus := study.focus()):
        raise InputError("There is no fit yet.")
    return focus


def use_as_truth(session: Session, study: Study) -> None:
    """Show how each method would do on data like these, against the number of samples."""
    focus, n, size = _on_show(study), study.dataset.n, study.dataset.size
    if n > cost.MAX_N:
        raise InputError(f"The other tabs go up to N = {cost.MAX_N}: choose fewer variables.")
    samples = size and int(min(max(size, _FEWEST_SAMPLES), cost.max_samples(n)))
    model = study.found("fit", focus).model()
    experiment = Experiment.of(model, methods=tuple(study.methods), samples=samples, l2=study.l2)
    session.own_model_source = model_source(study, focus)
    if size and size > cost.max_samples(n):
        session.notify(f"At N = {n} the other tabs take up to {samples:,} samples.")
    session.change(experiment=experiment, pin=None, focus="", tab="compare", versus="samples")
