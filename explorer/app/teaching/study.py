"""A lesson's own computations, as jobs for a worker."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.experiment import Experiment
from explorer.analysis.summary import EXACT
from explorer.app.lessons import LESSONS
from explorer.app.teaching.lesson import Network, Sketch
from explorer.app.teaching.scene import Scene
from explorer.model import IsingModel
from explorer.plots.graph import draw_graph
from explorer.plots.traces import Trace

Sketches = dict[int, Sequence[Trace]]  # by their place among the lesson's plots


class Study(NamedTuple):
    numbers: Mapping[str, Any]
    sketches: Sketches
    drawings: dict[int, str]


def study(experiment: Experiment, slug: str, round: int) -> Study:
    """All that follows the control."""
    lesson, scene = LESSONS[slug], Scene(experiment, round)
    drawings = {
        place: _drawing(scene, plot.method)
        for place, plot in enumerate(lesson.plots)
        if isinstance(plot, Network)
    }
    return Study(lesson.numbers(scene), _sketches(slug, scene, still=False), drawings)


def still_sketches(experiment: Experiment, slug: str) -> Sketches:
    return _sketches(slug, Scene(experiment), still=True)


def _sketches(slug: str, scene: Scene, still: bool) -> Sketches:
    return {
        place: plot.draw(scene)
        for place, plot in enumerate(LESSONS[slug].plots)
        if isinstance(plot, Sketch) and plot.still == still
    }


def _drawing(scene: Scene, method: str) -> str:
    """The fit's edges between the true model's sites. A pair with no estimate has no edge."""
    experiment, J = scene.experiment, np.nan_to_num(scene.outcome(method).fit.J)
    graph = experiment.graph, experiment.n, experiment.degree, experiment.seed
    model = IsingModel(np.where(np.abs(J) < EXACT, 0, J), np.zeros(experiment.n))
    return draw_graph(model, None if experiment.template else graph, None)
