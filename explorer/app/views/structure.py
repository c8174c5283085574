"""The data, the matrices and the network of the current instance, which follow the sliders."""

import asyncio
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.edges import PrecisionRecall, edges_at, precision_recall
from explorer.analysis.experiment import Experiment, Outcome, Series
from explorer.app import cost
from explorer.app.markup import macro
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Holder, Sheet
from explorer.app.trials import Trial, trials
from explorer.data import Moments
from explorer.forward.graphs import adjacency
from explorer.model import Array, IsingModel
from explorer.plots.graph import site_places
from explorer.plots.matrices import MatrixChart, largest
from explorer.plots.moments import DataChart
from explorer.plots.network import NetworkChart, arrange
from explorer.plots.recall import RecallChart
from explorer.plots.scatters import MOST_PAIRS

_MATRICES = ("true", "inferred", "difference")
PLOTS = (*_MATRICES, "C", "m", "network", "recall")
_FIXED_SHAPES = ("complete", "chain", "ring", "lattice")
_QUICK_PAIRS = 40_000  # over all methods: how many the server ranks without a worker


class _Survey(NamedTuple):
    trial: Trial
    moments: Moments
    places: Array
    curves: dict[Series, PrecisionRecall]


def inferring(experiment: Experiment) -> list[Series]:
    return [series for series in experiment.series() if not series.given]


def focused(settings: Settings) -> Series | None:
    """The method on show: the one asked for if it is running, or else the first."""
    series = inferring(settings.experiment)
    return next((one for one in series if one.key == settings.focus), series[0] if series else None)


class Structure:
    """Keeps `plots` up to date: those of `PLOTS` that are named.

    A sheet shows each with `plot(name, slot(plots[name]))` of structures.html.
    """

    def __init__(self, session: Session, names: Collection[str] = PLOTS) -> None:
        self._session = session
        self.charts: dict[str, Any] = {x: DataChart(x) for x in ("C", "m") if x in names}
        if "recall" in names:
            self.charts["recall"] = RecallChart()
        self.plots = {
            name: self.charts[name].figure if name in self.charts else Holder(session)
            for name in names
        }
        self._rendering: asyncio.Future[dict[str, Any]] | None = None
        self._arranged: tuple[object, Array] | None = None
        self._survey: _Survey | None = None

    def attach(self, sheet: Sheet) -> None:
        self._sheet = sheet
        sheet.follow(lambda s: s.experiment, self._follow)
        sheet.follow(lambda s: (s.focus, s.threshold), lambda settings: self._draw_fit())
        sheet.follow(lambda s: None, self._render)

    async def _render(self, settings: Settings) -> None:
        def render(names: list[str]) -> dict[str, Any]:
            return {x: NetworkChart(x) if x == "network" else MatrixChart(x) for x in names}

        def place(charts: dict[str, Any]) -> None:
            self.charts |= charts
            self._draw_fit()
            for name, chart in charts.items():
                self.plots[name].show(chart.figure)
            self._sheet.set(rendering=False)

        if self._rendering is None:
            missing = [name for name in self.plots if name not in self.charts]
            self._rendering = asyncio.ensure_future(asyncio.to_thread(render, missing))
            self._sheet.set(rendering=True)
        charts = await asyncio.shield(self._rendering)
        self._session.paint(lambda: place(charts))

    async def _follow(self, settings: Settings) -> None:
        experiment, workers = settings.experiment, self._session.workers
        self._sheet.set(fits="stale", focused="stale")
        places, moments = await self._places(experiment), None
        curves: dict[Series, PrecisionRecall] = {}
        ranked = inferring(experiment) if "recall" in self.plots else []
        quick_data = cost.data_seconds(experiment) < cost.INSTANT
        quick_ranks = len(ranked) * experiment.n**2 / 2 < _QUICK_PAIRS
        async for trial in trials(workers, experiment):
            if moments is None:
                take = trial.data.moments
                moments = take() if quick_data else await workers.run("view", take)
            for series, fit in ((o.series, o.fit) for o in trial.outcomes):
                if series in ranked and series not in curves and fit.ok:
                    matrices = fit.J, trial.model.J
                    curves[series] = (
                        precision_recall(*matrices)
                        if quick_ranks
                        else await workers.run("view", precision_recall, *matrices)
                    )
            in_order = {series: curves[series] for series in ranked if series in curves}
            self._survey = _Survey(trial, moments, places, in_order)
            self._session.paint(self._draw)

    async def _places(self, experiment: Experiment) -> Array:
        """A graph of fixed shape lies as in the sidebar's drawing. Any other is arranged, once."""
        graph = (experiment.graph, experiment.n, experiment.degree, experiment.seed)
        own = experiment.template
        if own is None and experiment.graph in _FIXED_SHAPES:
            return site_places(graph) * (1, -1)
        if self._arranged is None or self._arranged[0] != (graph, own):
            J = own.J if own else adjacency(*graph).astype(float)
            self._arranged = (graph, own), await self._session.workers.run("view", arrange, J)
        return self._arranged[1]

    def _draw(self) -> None:
        if (survey := self._survey) is None:
            return
        trial = survey.trial
        for name in self.charts.keys() & {"C", "m"}:
            self.charts[name].show(trial.model, survey.moments)
        if "recall" in self.charts:
            self.charts["recall"].show(survey.curves)
        self._draw_fit()
        current = trial.experiment == self._session.settings.experiment
        self._sheet.set(fits="current" if current else "stale", pending=bool(trial.pending))
        self._sheet.fill(**_remarks(trial.model))

    def _draw_fit(self) -> None:
        if (survey := self._survey) is None:
            return
        trial, settings, truth = survey.trial, self._session.settings, survey.trial.model.J
        series = focused(settings)
        outcome = next((o for o in trial.outcomes if o.series == series), None)
        # What a failed fit holds is no answer, so it is shown as no estimate.
        J = outcome.fit.J if outcome and outcome.fit.ok else np.full_like(truth, np.nan)
        limit = np.clip(largest(np.stack([J, truth])), 0, 2 * largest(truth))
        awaited = series in trial.pending  # its last fit then stays, dimmed
        for name, matrix in zip(_MATRICES, (truth, J, J - truth), strict=True):
            if name in self.charts and (name == "true" or not awaited):
                self.charts[name].show(matrix, limit=float(limit))
        stale = awaited or trial.experiment != settings.experiment
        self._sheet.set(focused="stale" if stale else "current")
        if awaited:
            return
        threshold = settings.threshold * trial.experiment.sigma
        edges = edges_at(J, truth, threshold)
        if network := self.charts.get("network"):
            network.show_verdicts(edges, J, truth, places=survey.places)
            self._sheet.fill(verdicts=macro("structures.html", "entries")(network.legend))
        if "recall" in self.charts:
            self.charts["recall"].mark(series, edges)
        self._sheet.fill(
            cut=f"|J| > {threshold:.3g}",
            score=macro("structures.html", "score")(outcome),
            warning=_warning(trial, series, outcome),
        )


def _warning(trial: Trial, series: Series | None, outcome: Outcome | None) -> str:
    if series is None:
        return "Choose a method that infers the couplings, with Fields from J set to Inferred."
    said = f"{series.label}: {outcome.fit.message}" if outcome and outcome.fit.message else ""
    return f"{said} {getattr(trial.data, 'warning', '')}".strip()


def _remarks(model: IsingModel) -> dict[str, str]:
    total, edges = model.n * (model.n - 1) // 2, np.count_nonzero(model.J) // 2
    uniform = {
        total: "Every pair is an edge here, so none can be spurious. Try a sparse graph.",
        0: "The model has no edge to find.",
    }
    return {
        "remark_C": f"{MOST_PAIRS:,} of {total:,} pairs" * (total > MOST_PAIRS),
        "remark_recall": uniform.get(int(edges), ""),
    }
