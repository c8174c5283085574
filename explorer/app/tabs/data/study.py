"""A dataset, the visitor's choices, and the results so far. None of it leaves their session."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.analysis.heldout import HeldOut, Standing, rank
from explorer.app.tabs.data import jobs
from explorer.app.tabs.data.dataset import Dataset, Source
from explorer.app.tabs.data.jobs import Job, Kind, Skipped
from explorer.files.results import Result
from explorer.inverse.fit import Fit
from explorer.inverse.methods import TABLE
from explorer.model import pairs


class Study:
    """`chosen`, `shown` and `against` are methods; while they are unset, the study picks its own.

    `variables` holds all that the file has offered, with their values of −1 and +1 unflipped.
    """

    def __init__(self, source: Source, dataset: Dataset) -> None:
        self.chosen: Sequence[str] | None = None
        self.shown = self.against = ""
        self.l2: float | None = None
        self.independent: bool | None = None
        self.variables: dict[str, tuple[str, str]] = {}
        self.reread(source, dataset)

    def reread(self, source: Source, dataset: Dataset) -> None:
        """Take another reading of the same file, and keep the choices."""
        self.source, self.dataset = source, dataset
        self.variables |= dataset.unflipped_levels(source.options.get("flip", ()))
        self.results: dict[Job, Any] = {}
        if isinstance(saved := dataset.content, Result):
            self.offered = self._usual = [fit.method for fit in saved.fits]
            self.results |= {Job("fit", fit.method): fit for fit in saved.fits}
            self.results |= {Job("errors", key): found for key, found in saved.errors.items()}
        else:
            self.offered = sorted((method.key for method in jobs.suitable(dataset)), key=jobs.trust)
            self._usual = jobs.usual(dataset)

    @property
    def methods(self) -> list[str]:
        keys = self._usual if self.chosen is None else self.chosen
        return sorted((key for key in dict.fromkeys(keys) if key in self.offered), key=jobs.trust)

    def job(self, kind: Kind, method: str) -> Job:
        if self.dataset.kind == "result":  # its fits keep the options that they were made with
            return Job(kind, method)
        l2 = self.l2 if "l2" in TABLE[method].options else None
        return Job(kind, method, l2, self.independent if kind in ("errors", "held out") else None)

    def result(self, kind: Kind, method: str) -> Any:
        """The job's result, a `Skipped`, or None while there is neither."""
        return self.results.get(self.job(kind, method)) if method else None

    def found(self, kind: Kind, method: str) -> Any:
        """The job's result, or None."""
        result = self.result(kind, method)
        return None if isinstance(result, Skipped) else result

    def tidy(self) -> None:
        """Forget the results for other options, and let lost jobs be tried again."""
        self.results = {
            job: result
            for job, result in self.results.items()
            if job == self.job(job.kind, job.method) and not isinstance(result, Skipped)
        }

    def fits(self) -> dict[str, Fit]:
        """Those that have couplings to draw, the most trusted first."""
        fits = {key: self.found("fit", key) for key in self.methods}
        return {
            key: fit
            for key, fit in fits.items()
            if fit and (fit.ok or np.isfinite(fit.J[pairs(self.dataset.n)]).any())
        }

    def standings(self) -> list[Standing]:
        scores: list[HeldOut] = [self.found("held out", key) for key in self.methods]
        return rank(filter(None, scores))

    def focus(self) -> str:
        """The method on show: the most trusted one, unless another has predicted clearly better."""
        fits = self.fits()
        if self.shown in fits:
            return self.shown
        trusted = min(fits, key=lambda key: not fits[key].ok, default="")
        # Only a whole ranking counts, or the figure would change with each score that arrives.
        if self.unfinished() or not self.found("held out", trusted):
            return trusted
        leaders = {line.method for line in self.standings() if line.verdict in ("best", "tied")}
        return next((key for key in fits if key in leaders), trusted)

    def rival(self) -> str:
        """The method whose couplings are plotted against those on show."""
        focus, fits = self.focus(), self.fits()
        others = sorted((key for key in fits if key != focus), key=lambda key: not fits[key].ok)
        return self.against if self.against in others else next(iter(others), "")

    def fits_to_do(self) -> list[Job]:
        return self._missing("fit", self.methods)

    def judging_to_do(self) -> list[Job]:
        """What the figure on show lacks, and then the ranking."""
        focus = self.focus()
        # A quick figure that stands in for a more trusted method's is not worth its errors.
        if not focus or (focus != self.shown and self._missing("fit", self.methods[:1])):
            return self._ranking()
        checked = [focus] if self.found("fit", focus).ok else []
        lacking = self._missing("errors", [focus]) + self._missing("checks", checked)
        return lacking + self._ranking()

    def unfinished(self) -> bool:
        """Whether the ranking may still change."""
        return bool(self.fits_to_do() or self._ranking())

    def _ranking(self) -> list[Job]:
        solved = [key for key, fit in self.fits().items() if fit.ok]
        return self._missing("held out", solved) if self.dataset.kind == "samples" else []

    def _missing(self, kind: Kind, methods: list[str]) -> list[Job]:
        """The quickest first, so that there is something to see at once."""
        wanted = [] if self.dataset.kind == "result" else [self.job(kind, key) for key in methods]
        missing = [job for job in wanted if job not in self.results]
        return sorted(missing, key=lambda job: jobs.seconds(job, self.dataset))

    def exported(self, methods: list[str]) -> Result:
        """The fits of `methods`, with the errors that have been found."""
        errors = {key: found for key in methods if (found := self.found("errors", key))}
        fits, dataset = [self.found("fit", key) for key in methods], self.dataset
        return Result(fits, dataset.size, dataset.notes, errors, dataset.levels)
