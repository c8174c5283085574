"""Where the `sweep` command's jobs run: in this process, on this machine's cores or on Dask."""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from threading import Thread
from time import perf_counter
from typing import cast

from explorer.analysis.jobs import Job, Row, one_thread, run_jobs
from explorer.errors import InputError

Results = Generator[tuple[Job, list[Row]], None, None]

_WORTH_WORKERS = 1.5  # seconds of work left; each worker must first import NumPy and SciPy
_TRIAL = 0.2  # seconds of work from which the rest is estimated


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(jobs: list[Job], workers: int | None = None) -> Results:
    """Run `jobs` on `workers` processes; by default on every core, unless they are soon done."""
    done = 0
    if workers is None:
        start, workers = None, cores()
        while done < len(jobs) and _is_small(jobs[done]):
            with one_thread(jobs[done].experiment):  # this loads the solvers, before the clock
                start = start or perf_counter()
            spent = perf_counter() - start
            if spent > _TRIAL and spent * (len(jobs) - done) > _WORTH_WORKERS * done:
                break
            yield from run_jobs([jobs[done]])
            done += 1
    workers = min(workers, len(jobs) - done)
    if workers <= 1:
        yield from run_jobs(jobs[done:])
        return
    with _processes(workers) as pool:
        yield from run_jobs(jobs[done:], pool)


def _is_small(job: Job) -> bool:
    return job.experiment.n <= 22 and (job.experiment.samples or 0) <= 10**6


@contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), follow_parent)
    try:
        # A worker that heard Ctrl-C while still starting would print a traceback.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for _ in range(workers):
            pool.submit(int)
        signal.signal(signal.SIGINT, handler)
        yield pool
    except BaseException:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()  # or Ctrl-C would wait for the jobs under way
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


def run_on_cluster(jobs: list[Job], scheduler: str) -> Results:
    """Run `jobs` on a Dask cluster, which repeats those of a worker that it loses."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'ising-explorer[dask]'") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            # Not get_executor(), which garbles a result whose worker dies as it is fetched.
            yield from run_jobs(jobs, cast(Executor, client))
        except (KilledWorker, CancelledError) as error:
            raise BrokenExecutor(str(error)) from None
