"""The plots and the table of the current instance, which follow the sliders."""

from collections.abc import Callable, Collection
from functools import partial

from explorer.analysis.experiment import Experiment
from explorer.app import cost
from explorer.app.markup import macro
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.trials import Trial, finished, trials
from explorer.plots.scatters import MOST_PAIRS, SiteChart, TruthChart, has_lambda


class Fits:
    """Keeps `charts` up to date: "J", "h" and "Lambda", or those of them that are named.

    The sheet shows them with the macros in views.html. `listeners` draw more from each trial.
    """

    def __init__(self, session: Session, names: Collection[str] = ("J", "h", "Lambda")) -> None:
        self._session = session
        makers: dict[str, Callable[[], TruthChart | SiteChart]] = {
            "J": partial(TruthChart, "J"),
            "h": partial(TruthChart, "h"),
            "Lambda": SiteChart,
        }
        self.charts = {name: make() for name, make in makers.items() if name in names}
        self.listeners: list[Callable[[Trial], object]] = []
        self.trial: Trial | None = None
        self._ghost: Trial | None = None
        self._scaled_for: object = None

    def attach(self, sheet: Sheet) -> None:
        self._sheet = sheet
        sheet.follow(lambda s: (s.experiment, s.residuals), self._follow)
        sheet.follow(lambda s: s.pin, self._follow_pin)

    async def _follow(self, settings: Settings) -> None:
        self._sheet.set(fits="stale", glassy=cost.is_glassy(settings.experiment))
        async for trial in trials(self._session.workers, settings.experiment):
            self.trial = trial
            self._session.paint(self._draw)

    async def _follow_pin(self, settings: Settings) -> None:
        self._ghost = await finished(self._session.workers, settings.pin) if settings.pin else None
        self._session.paint(self._draw)

    def _draw(self) -> None:
        trial, settings = self.trial, self._session.settings
        if trial is None:
            return
        # Axes hold still while σ or β is dragged, and fit afresh for any other change.
        scaled_for = (_shape(trial.experiment), settings.residuals)
        fresh, self._scaled_for = scaled_for != self._scaled_for, scaled_for
        ghost = (self._ghost.model, self._ghost.outcomes) if self._ghost else None
        for chart in self.charts.values():
            if fresh:
                chart.rescale()
            if isinstance(chart, TruthChart):
                chart.show(trial.model, trial.outcomes, ghost, settings.residuals)
            else:
                chart.show(trial.model, trial.outcomes, ghost)
        self._sheet.set(fits="current" if trial.experiment == settings.experiment else "stale")
        self._sheet.fill(table=macro("views.html", "rows")(trial), **_remarks(trial))
        for listener in self.listeners:
            listener(trial)


def _shape(experiment: Experiment) -> dict[str, object]:
    return vars(experiment) | dict.fromkeys(("sigma", "beta", "samples", "mean", "edits"))


def _remarks(trial: Trial) -> dict[str, str]:
    """What each plot must say for itself, above all when it is empty."""
    series, total = trial.experiment.series(), trial.model.n * (trial.model.n - 1) // 2
    failed = [] if trial.pending else [o for o in trial.outcomes if not o.fit.ok]
    nothing = "Choose a method." if not series else ""
    if series and len(failed) == len(series):
        nothing = "Every method fails here; any points are from partial fits."
    given = "The couplings are given, not inferred." * all(one.given for one in series)
    subset = f"{MOST_PAIRS:,} of {total:,} pairs" * (total > MOST_PAIRS)
    unmatched = "Choose a method with + dm or + adaptive." * (not any(map(has_lambda, series)))
    return {
        "remark_J": nothing or given or subset,
        "remark_h": nothing,
        "remark_Lambda": nothing or unmatched,
        "warning": getattr(trial.data, "warning", ""),
    }
