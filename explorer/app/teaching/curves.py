"""A lesson's curves: against whatever its slider moves, with their names written on them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis import summary
from explorer.analysis.experiment import Experiment, Series
from explorer.app.progressive import affordable_instances, sweep_in_steps
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.teaching.lesson import Curve, Slider
from explorer.app.teaching.scene import slope
from explorer.app.trials import Trial
from explorer.app.views.curves import Bands, Curves, curves_script
from explorer.model import Array
from explorer.plots.curves import CurveChart
from explorer.plots.labels import Label, Labels
from explorer.plots.theme import style

_POINTS, _INSTANCES, _BUDGET = 11, 9, 6  # the budget is in seconds, for a batch of methods
_WEAK = slice(4)  # the points over which a slope is taken


def _name(labels: Labels, plot: Curve, x: Array, bands: Mapping[Series, summary.Band]) -> None:
    named = []
    for series, band in bands.items():
        if text := plot.labels.get(series, series.label):
            if np.isfinite(steepness := slope(x[_WEAK], band.median[_WEAK])):
                text += plot.slope.format(steepness)
            named.append(Label(text, style(series).colour, band.median[0]))
    labels.beside(named, "left")


class SigmaCurves(Curves):
    """The Explore tab's curves."""

    def __init__(self, session: Session, plots: Sequence[Curve]) -> None:
        super().__init__(session, [plot.name for plot in plots])
        self._labels = {plot: Labels(self.charts[plot.name]) for plot in plots}
        self.listeners.append(self._label)

    def _label(self, bands: Bands) -> None:
        for plot, labels in self._labels.items():
            _name(labels, plot, *bands.at(self._session.settings.experiment.beta, plot.name))

    def script(self) -> str:
        return curves_script(self._session)


class SliderCurves:
    """The same against β, N or M, over the slider's range."""

    def __init__(self, session: Session, plots: Sequence[Curve], slider: Slider) -> None:
        self._session, self._slider = session, slider
        self.charts = {
            plot.name: CurveChart(plot.name, slider.symbol, summary.QUANTITIES[plot.name])
            for plot in plots
        }
        self._labels = {plot: Labels(self.charts[plot.name]) for plot in plots}
        values = np.geomspace(slider.low, slider.high, _POINTS)
        self._values = np.unique(values.round().astype(int)) if slider.whole else values
        self._trial: Trial | None = None

    def attach(self, sheet: Sheet) -> None:
        self._sheet = sheet
        sheet.follow(lambda s: self._at(s.experiment, self._slider.low), self._follow)

    def _at(self, experiment: Experiment, value: float) -> Experiment:
        if experiment.template is not None and self._slider.name == "n":
            experiment = replace(experiment, template=None)  # it has one size
        return Settings(experiment).changed(**{self._slider.name: value}).experiment

    def _plan(self) -> tuple[list[Experiment], dict[str, int]]:
        points = [self._at(self._session.settings.experiment, x) for x in self._values.tolist()]
        return points, affordable_instances(points, _BUDGET, _INSTANCES)

    async def _follow(self, _: Settings) -> None:
        self._sheet.set(curves="stale", progress=0)
        async for progress in sweep_in_steps(self._session.workers, *self._plan()):
            self._sheet.set(curves="done" if progress.done else "filling", progress=progress.share)
            self._session.paint(partial(self._draw, progress.rows))

    def _draw(self, rows: list[list[summary.Row]]) -> None:
        for plot, labels in self._labels.items():
            bands = summary.curves(rows, plot.name)
            self.charts[plot.name].show(self._values, bands)
            _name(labels, plot, self._values, bands)
        if self._trial is not None:
            self.mark(self._trial)

    def mark(self, trial: Trial) -> None:
        self._trial = trial
        for name, chart in self.charts.items():
            values = {outcome.series: getattr(outcome, name) for outcome in trial.outcomes}
            chart.mark(getattr(trial.experiment, self._slider.name), values)

    def script(self) -> str:
        name, values = self._slider.name, self._values.tolist()
        return "".join(
            f"\ncurve = replace(experiment, methods=({key!r},))\n"
            f"rows = ex.sweep(curve, {name!r}, {values}, instances={count})\n"
            f"print(rows.groupby(['method', {name!r}])[{list(self.charts)}].median())\n"
            for key, count in self._plan()[1].items()
        )
