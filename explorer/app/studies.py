"""The sweep that the Compare tab runs for some settings, and how much of it the page affords."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.experiment import Experiment
from explorer.analysis.floor import QUICK_FLOOR, median_floor
from explorer.analysis.plan import Plan
from explorer.app import cost
from explorer.app.grid import Grid
from explorer.app.progressive import job_batches
from explorer.app.settings import Settings
from explorer.app.trials import compute
from explorer.app.workers import Workers
from explorer.errors import InputError
from explorer.forward.exact import MAX_EXACT
from explorer.model import Array

BUDGET, LIMIT = 60, 180  # estimated seconds: past one instances are dropped, past the other all
FEWEST, FEW = 3, 6  # instances: worth comparing at all, and worth going over the budget for
_MOST_ROWS = 20_000
_FLOOR_INSTANCES = 20
_STRENGTHS, _RATIO = 9, 20 ** (1 / 8)  # values of βσ, from the weakest that Explore shows
_RANGES = {"sigma": (0.001, 10), "beta": (0.01, 100)}
_SAMPLES = [step * 10**power for power in range(2, 8) for step in (1, 3)]
_SIZES = (4, 6, 8, 10, 12, 16, 20, 24, 30, 48, 64, 100, 140, 200)
_SWEPT = {"time": ("samples",), "map": ("sigma", "samples")}


class Study(NamedTuple):
    """Moving a swept setting within the `grid` leaves the study as it is."""

    experiment: Experiment
    grid: tuple[tuple[str, tuple[Any, ...]], ...]
    instances: int

    @classmethod
    def of(cls, settings: Settings) -> "Study":
        experiment, versus = settings.experiment, shown_versus(settings)
        grid = {name: _values(experiment, name) for name in _SWEPT.get(versus, (versus,))}
        if versus == "map":
            grid["samples"] = grid["samples"][::2]
        first = replace(experiment, **{name: values[0] for name, values in grid.items()})
        # Such instances are all alike, and a verdict takes two.
        alike = first.single_model and first.samples is None
        return cls(first, tuple(grid.items()), 2 if alike else settings.instances)

    def in_full(self) -> Plan:
        return Plan(self.experiment, dict(self.grid), self.instances)

    def affordable(self) -> Plan:
        """The plan with as many instances as fit the budget. One past the limit is refused."""
        if not self.experiment.methods:
            raise InputError("Choose a method.")
        plan = self.in_full()
        points = plan.settings.values()
        one = sum(cost.seconds(batch) for point in points for batch in job_batches(point))
        one += sum(1e-3 + 3e-10 * base.n**6 for base in set(map(_floor_base, points)) if base)
        if one * min(FEWEST, self.instances) > LIMIT:
            raise InputError(
                f"This comparison is too heavy for the page: {self.instances} instances would take"
                f" about {math.ceil(one * self.instances / 60):,} minutes of one core. Lower N or"
                " M, drop a slow method, or run the command below and open its rows here."
            )
        most = min(self.instances, _MOST_ROWS // (len(points) * len(self.experiment.series())))
        plan.instances = max(
            cost.affordable(one, BUDGET, most), cost.affordable(one, LIMIT, min(FEW, most))
        )
        return plan


def shown_versus(settings: Settings) -> str:
    """An uploaded model has one N, so M stands in for it."""
    fixed = settings.versus == "n" and settings.experiment.template is not None
    return "samples" if fixed else settings.versus


def describe(study: Study, plan: Plan) -> str:
    experiment, count = study.experiment, plan.instances
    if experiment.single_model and experiment.samples is None:
        return "This model alone, with exact statistics."
    kind = "sets of samples from this model" if experiment.single_model else "instances"
    if count < study.instances:
        return f"Only {count} of {study.instances} {kind} at each setting, as this is heavy."
    return f"Medians over {count} {kind} at each setting." if count > 1 else "One instance."


async def noise_floors(workers: Workers, points: Sequence[Experiment], instances: int) -> Array:
    """The median floor of ΔJ and Δh at each point of a curve, NaN where there is none."""
    floors, found = np.full((len(points), 2), np.nan), {}
    chosen = range(min(max(instances, 1), _FLOOR_INSTANCES))
    for place, point in enumerate(points):
        if (base := _floor_base(point)) and point.samples:
            if base not in found:
                found[base] = await compute(workers, "curves", median_floor, base, chosen)
            floors[place] = np.divide(found[base], math.sqrt(point.samples))
    return np.where(np.isfinite(floors), floors, np.nan)


def _floor_base(point: Experiment) -> Experiment | None:
    """The experiment whose noise floor, over √M, is that of `point`, if one can be drawn."""
    if point.samples is None or point.n > QUICK_FLOOR:
        return None
    return replace(point, samples=1, methods=())


def _values(experiment: Experiment, name: str) -> tuple[Any, ...]:
    """The usual values, and more in the same steps if the experiment's own lies beyond them."""
    samples = experiment.samples
    if name == "samples":
        usual = 10**6 if experiment.n <= MAX_EXACT else 10**5 if experiment.n <= 48 else 10**4
        most = min(max(usual, samples or 0), cost.max_samples(experiment.n))
        return tuple(size for size in _SAMPLES if size <= most)
    if name == "n":
        most = max(experiment.n, 20 if samples is None else 48)
        return tuple(n for n in _SIZES if n <= most and (samples or 0) <= cost.max_samples(n))
    other = experiment.beta if name == "sigma" else experiment.sigma
    weakest = Grid.around(experiment).weakest / other
    own = round(math.log(getattr(experiment, name) / weakest, _RATIO))
    low, high = _RANGES[name]
    steps = range(min(own, 0), max(own + 1, _STRENGTHS))
    values = (min(max(float(f"{weakest * _RATIO**step:.2g}"), low), high) for step in steps)
    return tuple(dict.fromkeys(values))
