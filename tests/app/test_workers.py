import asyncio
import os
import signal
import time
import uuid

import psutil
import pytest

from explorer.app.workers import Workers, WorkFailed


def with_workers(scenario, **options):
    async def main():
        workers = Workers(**options)
        try:
            await scenario(workers)
        finally:
            workers.close()

    asyncio.run(main())


async def until_gone(pid):
    async with asyncio.timeout(30):
        while psutil.pid_exists(pid):
            await asyncio.sleep(0.05)


def test_identical_work_is_done_once_and_private_work_is_not_kept():
    async def scenario(workers):
        def job(key):
            return workers.run("view", uuid.uuid4, key=key)

        together = await asyncio.gather(*map(job, "aaab"))
        assert len({*together[:3], await job("a")}) == 1 and together[3] != together[0]
        assert await job(None) != await job(None)
        assert len(workers.cache) == 2

    with_workers(scenario)


def test_the_cache_is_bounded_by_bytes():
    async def scenario(workers):
        for key in range(20):
            await workers.run("view", bytes, 100_000, key=key)
        await workers.run("view", bytes, 2_000_000, key="too large")
        assert 500_000 < sum(map(len, workers.cache.values())) <= 1_000_000

    with_workers(scenario, cache_bytes=1_000_000)


def test_a_job_ends_with_its_last_waiter_and_not_before():
    async def scenario(workers):
        pid = await workers.run("view", os.getpid)
        await asyncio.sleep(0.05)
        first, second = (
            asyncio.ensure_future(workers.run("view", time.sleep, 600, key=1)) for _ in range(2)
        )
        await asyncio.sleep(0.2)
        first.cancel()
        await asyncio.sleep(0.8)
        assert psutil.pid_exists(pid) and not second.done()
        second.cancel()
        await until_gone(pid)
        assert await workers.run("view", abs, -1) == 1

    with_workers(scenario)


def test_a_dead_worker_gives_a_message_and_the_next_job_works():
    async def scenario(workers):
        with pytest.raises(WorkFailed, match="died"):
            await workers.run("view", os._exit, 1, key=1)
        pid = await workers.run("view", os.getpid)
        os.kill(pid, signal.SIGKILL)
        await until_gone(pid)
        await asyncio.sleep(0.2)
        assert await workers.run("view", abs, -1) == 1

    with_workers(scenario)


def test_long_jobs_in_one_lane_hold_up_no_other():
    async def scenario(workers):
        long = [asyncio.ensure_future(workers.run("upload", time.sleep, 600)) for _ in range(12)]
        assert await workers.run("view", abs, -1) == 1
        assert not any(job.done() for job in long)

    with_workers(scenario)
