"""The unit of a sweep's work, and running many such units on any executor."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Executor, Future
from functools import lru_cache
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from explorer.analysis.experiment import Experiment, Series
from explorer.inverse.inference import solver
from explorer.inverse.methods import TABLE

_MOST_IN_FLIGHT = 2048  # enough to feed a cluster, without holding every job of a huge grid


class Row(NamedTuple):
    """One method on one instance. Errors are infinite where it failed.

    `instance_seed`, given as the experiment's seed, makes this instance number 0. `couplings` is
    what the fields were computed from, `inferred` or `true`. `warning` is the sampler's.
    """

    instance: int
    method: str
    couplings: str
    status: str
    error_J: float
    error_h: float
    rms_Lambda: float
    seconds: float
    instance_seed: int
    message: str
    warning: str

    @property
    def series(self) -> Series:
        return Series(self.method, self.couplings == "true")


class Job(NamedTuple):
    """Some instances at one `point`, which holds a value for each swept name."""

    point: tuple[Any, ...]
    experiment: Experiment
    instances: Sequence[int]


@lru_cache(maxsize=32)
def _thread_pools(methods: tuple[str, ...]) -> ThreadpoolController:
    for key in methods:
        solver(TABLE[key])  # it may load a linear-algebra library of its own
    return ThreadpoolController()


def one_thread(experiment: Experiment) -> Any:
    """A context in which sums are taken in one order, whatever the machine's number of cores."""
    return _thread_pools(experiment.methods).limit(limits=1)


def run_instances(experiment: Experiment, instances: Iterable[int]) -> list[Row]:
    """A row for each instance and series. All but `seconds` depends on the arguments alone."""
    series, rows = experiment.series(), []
    with one_thread(experiment):
        for instance in instances:
            model = experiment.model(instance)
            data = experiment.data(model, instance)
            seed, warning = experiment.instance_seed(instance), getattr(data, "warning", "")
            rows += [
                Row(
                    instance,
                    outcome.series.key,
                    "true" if outcome.series.given else "inferred",
                    outcome.fit.status,
                    outcome.error_J,
                    outcome.error_h,
                    outcome.rms_Lambda,
                    outcome.seconds,
                    seed,
                    outcome.fit.message,
                    warning,
                )
                for outcome in experiment.evaluate(model, data, series)
            ]
    return rows


def instances_per_job(experiment: Experiment) -> int:
    """Enough that handing a job over costs little, and few enough that it is soon done."""
    closed_form = all(TABLE[key].closed_form for key in experiment.methods)
    return 10 if closed_form and experiment.samples is None and experiment.n <= 22 else 1


def run_jobs(
    jobs: Iterable[Job], executor: Executor | None = None
) -> Generator[tuple[Job, list[Row]], None, None]:
    """Yield each job with its rows as it finishes. Closing this cancels those not yet begun."""
    if executor is None:
        for job in jobs:
            yield job, run_instances(job.experiment, job.instances)
        return
    waiting = iter(jobs)
    running: dict[Future[list[Row]], Job] = {}
    finished: SimpleQueue[Future[list[Row]]] = SimpleQueue()
    try:
        while True:
            for job in islice(waiting, _MOST_IN_FLIGHT - len(running)):
                future = executor.submit(run_instances, job.experiment, job.instances)
                running[future] = job
                future.add_done_callback(finished.put)
                if not finished.empty():
                    break
            if not running:
                return
            future = finished.get()
            yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
