"""The current instance: its model, its data, and its fits as they finish."""

from collections.abc import AsyncIterator, Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from explorer.analysis.experiment import Experiment, Outcome, Series
from explorer.app import cost
from explorer.app.workers import Lane, Workers
from explorer.data import Data
from explorer.inverse.inference import OPTION_CHECKS
from explorer.model import IsingModel

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Trial:
    """`outcomes` are in the experiment's order; `pending` series are still being fitted."""

    experiment: Experiment
    model: IsingModel
    data: Data
    outcomes: list[Outcome]
    pending: list[Series]


async def compute(
    workers: Workers,
    lane: Lane,
    function: Callable[..., T],
    experiment: Experiment,
    *arguments: Hashable,
    given: tuple[Any, ...] = (),
) -> T:
    """`function(experiment, *arguments, *given)` in a worker, shared with other visitors.

    `given` must follow from the rest. Work on an uploaded model is never shared or cached.
    """
    key = (experiment, arguments) if experiment.template is None else None
    return await workers.run(lane, function, experiment, *arguments, *given, key=key)


def instance(experiment: Experiment) -> tuple[IsingModel, Data]:
    model = experiment.model()
    return model, experiment.data(model)


def without_methods(experiment: Experiment) -> Experiment:
    """What the data depend on."""
    return replace(only(experiment, ()), couplings="inferred")


def only(experiment: Experiment, keys: tuple[str, ...]) -> Experiment:
    """The experiment cut down to some methods, and to the options that those take."""
    part = replace(experiment, methods=keys)
    taken = {name for series in part.series() for name in series.method.options}
    unused: dict[str, Any] = dict.fromkeys(OPTION_CHECKS.keys() - taken)
    return replace(part, **unused)


def batches(experiment: Experiment) -> list[Experiment]:
    """The closed-form methods together, then each of the others alone, the quickest first."""
    quick = tuple(dict.fromkeys(s.key for s in experiment.series() if s.method.closed_form))
    slow = [only(experiment, (key,)) for key in experiment.methods if key not in quick]
    return ([only(experiment, quick)] if quick else []) + sorted(slow, key=cost.seconds)


async def trials(workers: Workers, experiment: Experiment) -> AsyncIterator[Trial]:
    """The trial, again each time more of its fits arrive. What is instant never waits."""
    series = experiment.series()
    quick = [one for one in series if one.method.closed_form]
    if cost.seconds(experiment, quick) < cost.INSTANT:
        model, data = instance(experiment)
        found = {outcome.series: outcome for outcome in experiment.evaluate(model, data, quick)}
    else:
        model, data = await compute(workers, "view", instance, without_methods(experiment))
        found = {}

    def so_far() -> Trial:
        outcomes = [found[one] for one in series if one in found]
        return Trial(experiment, model, data, outcomes, [x for x in series if x not in found])

    if found or not series:
        yield so_far()
    for batch in batches(experiment) if len(found) < len(series) else ():
        if batch.series()[0] not in found:
            fits = await compute(workers, "view", Experiment.evaluate, batch, given=(model, data))
            found |= {outcome.series: outcome for outcome in fits}
            yield so_far()


async def finished(workers: Workers, experiment: Experiment) -> Trial:
    return [trial async for trial in trials(workers, experiment)][-1]
