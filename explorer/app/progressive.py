"""A sweep in small jobs, so that it fills in as it goes and can be dropped at any moment."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from explorer.analysis.experiment import Experiment
from explorer.analysis.jobs import Row, run_instances
from explorer.app import cost
from explorer.app.trials import batches, compute, only
from explorer.app.workers import Workers
from explorer.forward.exact import MAX_EXACT

_JOB_SECONDS = 0.1
_REDRAW_SECONDS = 0.25


class _Job(NamedTuple):
    turn: tuple[bool, int]
    place: int
    experiment: Experiment
    instances: range
    seconds: float


@dataclass
class Progress:
    """The `rows` so far at each point, and the `share` of the work that they are."""

    rows: list[list[Row]] = field(default_factory=list)
    share: float = 0.0

    @property
    def done(self) -> bool:
        return self.share >= 1


def job_batches(point: Experiment) -> list[Experiment]:
    """Each job makes its own data. Markov chains take longer than fits, so then all share them."""
    return [only(point, point.methods)] if point.n > MAX_EXACT and point.methods else batches(point)


async def sweep_in_steps(
    workers: Workers, points: Sequence[Experiment], instances: Mapping[str, int]
) -> AsyncIterator[Progress]:
    """Run each method on its number of `instances` at every point, and report now and then.

    One job is out at a time, so visitors take turns. Quick methods come before slow ones, and
    whole curves of a few instances before more instances. The last report is `done`.
    """
    jobs = []
    for place, point in enumerate(points):
        for batch in job_batches(point):
            seconds, count = cost.seconds(batch), instances[batch.methods[0]]
            size = cost.affordable(seconds, _JOB_SECONDS, count)
            slow = not batch.series()[0].method.closed_form
            for start in range(0, count, size):
                chunk = range(start, min(start + size, count))
                jobs.append(_Job((slow, start), place, batch, chunk, seconds * len(chunk)))
    progress = Progress([[] for _ in points])
    total, reported = sum(job.seconds for job in jobs), monotonic()
    for job in sorted(jobs, key=lambda job: job.turn):
        if monotonic() > reported + _REDRAW_SECONDS:
            yield progress
            reported = monotonic()
        rows = await compute(workers, "curves", run_instances, job.experiment, job.instances)
        progress.rows[job.place] += rows
        progress.share = min(progress.share + job.seconds / total, 0.999)
    progress.share = 1.0
    yield progress


def affordable_instances(points: Sequence[Experiment], budget: float, most: int) -> dict[str, int]:
    """How many instances each method gets, if each batch may take `budget` seconds in all."""
    if all(point.single_model and point.samples is None for point in points):
        most = 1  # they would all be the same
    counts: dict[str, int] = {}
    for batch in job_batches(points[0]):
        one = sum(cost.seconds(point, batch.series()) for point in points)
        counts |= dict.fromkeys(batch.methods, cost.affordable(one, budget, most))
    return counts
