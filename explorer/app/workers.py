"""Work that is too slow for the server's own thread: shared by all visitors, and easy to drop."""

import asyncio
import multiprocessing
import os
import pickle
import signal
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from cachetools import LRUCache
from threadpoolctl import threadpool_limits

from explorer.analysis.workers import cores, follow_parent

T = TypeVar("T")
# Each lane has its own queue and processes, so that no curve or upload holds up a slider.
Lane = Literal["view", "curves", "upload"]

CACHE_BYTES = 128 * 2**20
_NICENESS: dict[Lane, int] = {"view": 2, "curves": 7, "upload": 7}
_TIME_LIMIT: dict[Lane, int] = {"view": 120, "curves": 120, "upload": 900}
_GRACE = 0.3  # seconds for which a job that nobody awaits may run on, to save its worker


class WorkFailed(Exception):
    """A job was lost or ran out of time. The message is for the visitor."""


def _prepare(niceness: int) -> None:
    follow_parent()
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(niceness)


def _pickled(function: Callable[..., Any], *arguments: Any) -> bytes:
    return pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)


def _context() -> Any:
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])  # so that replacing a worker takes no imports
    return context


class _Worker:
    """One process, started on first use, that can be ended without harm to any other job."""

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._pool: ProcessPoolExecutor | None = None
        self._pid = 0

    @property
    def started(self) -> bool:
        return bool(self._pid)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[bytes]:
        """This blocks while the process starts."""
        if self._pool is not None:
            with suppress(BrokenExecutor):  # it died while idle, which lost nothing
                return self._pool.submit(_pickled, function, *arguments)
        self._pid = 0
        self._pool = ProcessPoolExecutor(1, _context(), _prepare, (_NICENESS[self._lane],))
        self._pid = self._pool.submit(os.getpid).result()
        return self._pool.submit(_pickled, function, *arguments)

    def end(self, alive: bool = True) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            if alive and self._pid:
                with suppress(OSError):
                    os.kill(self._pid, signal.SIGTERM)
            self._pid = 0
            pool.shutdown(wait=False, cancel_futures=True)


@dataclass
class _Shared:
    task: asyncio.Task[bytes]
    waiters: int = 0


class Workers:
    """Runs jobs in turn, computes identical ones once, and drops those that nobody awaits."""

    def __init__(self, cache_bytes: int = CACHE_BYTES) -> None:
        self.cache: LRUCache[Hashable, bytes] = LRUCache(cache_bytes, lambda x: len(x) + 2048)
        self._running: dict[Hashable, _Shared] = {}
        self._idle: dict[Lane, asyncio.LifoQueue[_Worker]] = {}
        self._all: list[_Worker] = []
        self._releases: set[asyncio.Task[None]] = set()
        for lane in _NICENESS:
            # More processes than cores, so that long jobs share the machine with short ones.
            self._idle[lane] = asyncio.LifoQueue()
            for _ in range(min(cores(), 8) + 2):
                self._all.append(_Worker(lane))
                self._idle[lane].put_nowait(self._all[-1])

    async def run(
        self, lane: Lane, function: Callable[..., T], *arguments: Any, key: Hashable = None
    ) -> T:
        """`function(*arguments)` in another process. Cancel the caller to drop the job.

        Jobs with equal `key` share one run and a cached result. Without a key a job is private:
        nothing of it stays on the server.
        """
        if key is None:
            return pickle.loads(await self._execute(lane, function, *arguments))
        key = (function, key)
        if key in self.cache:
            return pickle.loads(self.cache[key])
        if key not in self._running:
            task = asyncio.ensure_future(self._execute(lane, function, *arguments))
            self._running[key] = _Shared(task)
        shared = self._running[key]
        shared.waiters += 1
        try:
            result = await asyncio.shield(shared.task)
        finally:
            shared.waiters -= 1
            if not shared.waiters:
                shared.task.cancel()
                del self._running[key]
        if len(result) < self.cache.maxsize / 4:
            self.cache[key] = result
        return pickle.loads(result)

    async def _execute(self, lane: Lane, function: Callable[..., Any], *arguments: Any) -> bytes:
        async def job() -> bytes:
            submitted = await asyncio.to_thread(worker.submit, function, *arguments)
            return await asyncio.wrap_future(submitted)

        worker = await self._idle[lane].get()
        running = asyncio.ensure_future(job())
        try:
            async with asyncio.timeout(_TIME_LIMIT[lane]):
                return await asyncio.shield(running)
        except BrokenExecutor:
            worker.end(alive=False)
            raise WorkFailed(
                "A worker process died, perhaps for lack of memory. Change a setting to try again."
            ) from None
        except TimeoutError:
            raise WorkFailed(
                f"A computation was stopped after {_TIME_LIMIT[lane]} s, the page's limit."
                " The ising-explorer command has none."
            ) from None
        finally:
            if running.done():
                self._idle[lane].put_nowait(worker)
            else:
                release = asyncio.ensure_future(self._release(lane, worker, running))
                self._releases.add(release)
                release.add_done_callback(self._releases.discard)

    async def _release(self, lane: Lane, worker: _Worker, running: asyncio.Future[bytes]) -> None:
        while not running.done():
            await asyncio.wait([running], timeout=_GRACE)
            if not running.done() and worker.started:
                worker.end()
        if not running.cancelled():
            running.exception()  # or asyncio would log the end of a job that nobody awaits
        self._idle[lane].put_nowait(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.end()


class InProcess(Workers):
    """Runs each job on the spot, in the caller's process."""

    async def _execute(self, lane: Lane, function: Callable[..., Any], *arguments: Any) -> bytes:
        return _pickled(function, *arguments)
