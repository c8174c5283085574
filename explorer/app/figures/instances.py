"""Plots of one instance of an experiment."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from explorer.analysis.edges import precision_recall
from explorer.analysis.experiment import Experiment, Outcome
from explorer.app.figures.subjects import Drawn, described, showable
from explorer.app.grid import Grid, site_lambdas
from explorer.app.trials import instance
from explorer.model import IsingModel
from explorer.plots.curves import SignedChart
from explorer.plots.moments import DataChart
from explorer.plots.recall import RecallChart
from explorer.plots.scatters import MOST_PAIRS, SiteChart, TruthChart


def _fitted(quantity: str, experiment: Experiment) -> tuple[IsingModel, list[Outcome], list[str]]:
    series = showable(quantity, experiment)
    model, data = instance(experiment)
    outcomes = experiment.evaluate(model, data, series)
    notes = [f"{o.series.label}: {o.fit.message}" for o in outcomes if o.fit.message]
    return model, outcomes, [*notes, getattr(data, "warning", "")]


def _thinned(kind: str, n: int) -> str:
    total = n * (n - 1) // 2
    return f"{MOST_PAIRS:,} of {total:,} pairs are shown." * (kind in "JC" and total > MOST_PAIRS)


def against_truth(
    kind: Literal["J", "h"], subject: Any, residuals: bool = False, **changes: Any
) -> Drawn:
    model, outcomes, notes = _fitted(kind, described(subject, changes))
    chart = TruthChart(kind)
    chart.show(model, outcomes, residuals=residuals)
    return chart, [*notes, _thinned(kind, model.n)]


def by_site(kind: str, subject: Any, **changes: Any) -> Drawn:
    model, outcomes, notes = _fitted(kind, described(subject, changes))
    chart = SiteChart()
    chart.show(model, outcomes)
    return chart, notes


def signed(kind: str, subject: Any, **changes: Any) -> Drawn:
    experiment = described(subject, changes)
    series = showable(kind, experiment)
    experiment = replace(experiment, methods=tuple(one.key for one in series))
    sigmas = Grid.around(experiment).values() / experiment.beta
    found = [site_lambdas(replace(experiment, sigma=float(sigma))) for sigma in sigmas]
    chart = SignedChart()
    chart.show(sigmas, {one: np.array([point[one] for point in found]) for one in series})
    return chart, []


def observed(kind: Literal["C", "m"], subject: Any, **changes: Any) -> Drawn:
    model, data = instance(described(subject, changes))
    chart = DataChart(kind)
    chart.show(model, data.moments())
    return chart, [getattr(data, "warning", ""), _thinned(kind, model.n)]


def recall(kind: str, subject: Any, **changes: Any) -> Drawn:
    model, outcomes, notes = _fitted("J", described(subject, changes))
    chart = RecallChart()
    chart.show({o.series: precision_recall(o.fit.J, model.J) for o in outcomes if o.fit.ok})
    return chart, notes
