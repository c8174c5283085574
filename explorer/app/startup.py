"""Starting the server, with the opening curves computed while its libraries load."""

import asyncio
import gc
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from threadpoolctl import threadpool_limits

from explorer.analysis.experiment import Experiment
from explorer.app.grid import Grid
from explorer.app.workers import InProcess, Workers, WorkFailed


def _opening_curves() -> dict[Hashable, bytes]:
    """The cache's entries for the opening view."""

    async def sweep() -> None:
        async for _ in Grid.around(Experiment()).sweep(workers):
            pass

    workers = InProcess()
    asyncio.run(sweep())
    return dict(workers.cache)


def _in_a_worker() -> dict[Hashable, bytes]:
    # As one job, because each exchange with a worker would wait for the importing thread.
    with closing(Workers()) as workers, suppress(WorkFailed):
        return asyncio.run(workers.run("view", _opening_curves))
    return {}  # the first visitor will ask again


def serve(host: str, port: int, on_start: Callable[[list[str]], object]) -> None:
    """Serve until interrupted. `on_start` is given the page's links, the best first."""

    async def run() -> None:
        asyncio.wrap_future(curves).add_done_callback(lambda x: workers.cache.update(x.result()))
        await server.run(workers, host, port, on_start)

    gc.disable()  # searching the libraries for garbage would slow the start, and every visit
    with ThreadPoolExecutor(1) as thread, closing(Workers()) as workers:
        curves = thread.submit(_in_a_worker)
        from explorer.app import server

        gc.freeze()
        gc.enable()
        with threadpool_limits(1):
            asyncio.run(run())
