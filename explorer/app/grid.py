"""Where the curves against σ are computed.

Only βJ and βh matter, so they are computed at β = 1 against βσ, and β just rescales them.
"""

import math
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.app.progressive import Progress, affordable_instances, sweep_in_steps
from explorer.app.trials import instance
from explorer.app.workers import Workers
from explorer.model import Array

POINTS, INSTANCES = 25, 20
_WEAK, _STRONG = 0.1, 2.0  # βσ√(mean degree) at the two ends
_STEP = math.log(_STRONG / _WEAK) / (POINTS - 1)
_BUDGET = 20  # seconds for a batch of methods


class Grid(NamedTuple):
    """An experiment at β = 1, and the steps from the weakest βσ at which it is run."""

    experiment: Experiment
    weakest: float
    steps: range

    @classmethod
    def around(cls, experiment: Experiment) -> "Grid":
        """The usual values, widened in the same steps to include the experiment's own."""
        beta, width = experiment.beta, experiment.field_sigma
        unit = replace(
            experiment,
            beta=1.0,
            sigma=1.0,
            mean=beta * experiment.mean,
            field_sigma=None if width is None else beta * width,
            seed=experiment.seed if experiment.single_model else 0,
        )
        degree = 1 if unit.scale_by_degree and unit.template is None else unit.mean_degree
        weakest = _WEAK / math.sqrt(max(degree, 1))
        step = round(math.log(beta * experiment.sigma / weakest) / _STEP, 6)
        return cls(unit, weakest, range(min(math.floor(step), 0), max(math.ceil(step) + 1, POINTS)))

    def values(self) -> Array:
        return np.array([self.weakest * math.exp(_STEP * step) for step in self.steps])

    def points(self) -> list[Experiment]:
        return [replace(self.experiment, sigma=float(value)) for value in self.values()]

    def instances(self) -> dict[str, int]:
        """For each method; the same however far the grid is widened."""
        return affordable_instances(self._replace(steps=range(POINTS)).points(), _BUDGET, INSTANCES)

    def sweep(self, workers: Workers) -> AsyncIterator[Progress]:
        return sweep_in_steps(workers, self.points(), self.instances())


def site_lambdas(experiment: Experiment) -> dict[Series, Array]:
    return {o.series: o.fit.Lambda for o in experiment.evaluate(*instance(experiment))}
