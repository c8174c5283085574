"""Reading a visitor's files and working through their study, in workers and without a browser."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from explorer.app.session import Session
from explorer.app.sheet import Sheet
from explorer.app.tabs.data import jobs
from explorer.app.tabs.data.dataset import Source, load
from explorer.app.tabs.data.jobs import Job, Skipped
from explorer.app.tabs.data.study import Study
from explorer.app.workers import WorkFailed
from explorer.coding.questions import Question
from explorer.errors import InputError

_PAUSE = 0.3  # seconds for a visitor to tick another box before the file is read again
_NAME_BYTES = 200  # for each variable, in a file that lists their names


class Problem(NamedTuple):
    """Why `source` was not read. Each of `ways` is a label, and what to read in its place."""

    source: Source
    message: str
    ways: list[tuple[str, Source]]

    @property
    def over_limit(self) -> bool:
        return not self.ways and "the limit" in self.message

    @property
    def maybe_not_samples(self) -> bool:
        return not self.ways or any("threshold" in way.options for _, way in self.ways)


class Desk:
    """Holds the `study`, the source that is `pending`, and the last `problem`.

    `version` grows with every change, for views to follow.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.study: Study | None = None
        self.pending: Source | None = None
        self.problem: Problem | None = None
        self.version = 0
        self._again = False

    def attach(self, sheet: Sheet) -> None:
        """Work while the sheet is on the page. No fit waits for the judging of another."""
        sheet.follow(lambda _: self.pending, self._read)
        self._work_through(sheet, Study.fits_to_do)
        self._work_through(sheet, Study.judging_to_do)

    def required(self) -> Study:
        if self.study is None:
            raise InputError("Open a file first.")
        return self.study

    def newest(self) -> Source:
        """The study's source, with any changes that are still being read."""
        return self.pending if self.pending and self._again else self.required().source

    def changed(self) -> None:
        self.version += 1
        self.session.refresh()

    def open(self, source: Source, again: bool = False) -> None:
        """Read a source. If it is the study's file `again`, the visitor's choices are kept."""
        self.pending, self.problem, self._again = source, None, again
        self.changed()

    def answer(self, way: int) -> None:
        if self.problem and way < len(self.problem.ways):
            self.open(self.problem.ways[way][1], self._again)

    def dismiss(self) -> None:
        self.problem = None
        self.changed()

    def choose(self, **choices: object) -> None:
        """Change what the study runs or shows."""
        study = self.required()
        vars(study).update(choices)
        study.tidy()
        self.changed()

    async def _read(self, _: object) -> None:
        if (source := self.pending) is None:
            return
        await asyncio.sleep(_PAUSE if self._again else 0)
        try:
            dataset = await self.session.workers.run("upload", load, source)
        except (InputError, WorkFailed) as error:
            self.problem = self._problem(source, error)
        except Exception as error:
            self.session.report(error)
        else:
            if self.study and self._again:
                self.study.reread(source, dataset)
            else:
                self.study = Study(source, dataset)
        self.pending = None
        self.changed()

    def _problem(self, source: Source, error: Exception) -> Problem:
        if isinstance(error, Question):
            message = error.question
            ways = [(label, source.with_options(**options)) for label, options in error.answers]
        else:
            message, ways = str(error), []
        if naming := self._as_names(source):
            message = f"It has a line for each variable on show. As a table of data: {message}"
        return Problem(source, message, naming + ways)

    def _as_names(self, source: Source) -> list[tuple[str, Source]]:
        """A file with a line for each variable on show may be their names."""
        study = self.study
        if not study or self._again or study.dataset.kind == "result" or study.source.example:
            return []
        if len(source.content) > _NAME_BYTES * len(study.variables):
            return []
        lines = source.content.decode("utf-8-sig", "replace").splitlines()
        if len(names := [line.strip() for line in lines if line.strip()]) != len(study.variables):
            return []
        whole = study.source.keeping(study.variables, study.variables)
        label = f"Use its {len(names)} lines to name the variables of {whole.name}"
        return [(label, whole.with_options(names=names, flip=None))]

    def _work_through(self, sheet: Sheet, to_do: Callable[[Study], list[Job]]) -> None:
        current: tuple[object, Job] | None = None

        def next_job(_: object) -> object:
            """A job that has started runs on for as long as it is wanted."""
            nonlocal current
            wanted = [(self.study.dataset, job) for job in to_do(self.study)] if self.study else []
            if current not in wanted:
                current = next(iter(wanted), None)
            return current

        async def run(_: object) -> None:
            if self.study and current:
                await self._perform(self.study, current[1])

        sheet.follow(next_job, run)

    async def _perform(self, study: Study, job: Job) -> None:
        dataset, fit = study.dataset, study.found("fit", job.method)
        result: object = Skipped("Too heavy for the page.", too_heavy=True)
        if jobs.seconds(job, dataset) <= jobs.BUDGET:
            try:
                result = await self.session.workers.run("upload", jobs.perform, job, dataset, fit)
            except (InputError, WorkFailed) as error:
                result = Skipped(str(error))
            except Exception as error:
                self.session.report(error)
                result = Skipped("Something went wrong.")
        study.results[job] = result
        self.changed()
