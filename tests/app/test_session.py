import asyncio

import numpy as np
from numpy.testing import assert_allclose

import explorer as ex
from explorer.app import page
from explorer.app.grid import Grid
from explorer.app.session import Follower, Session
from explorer.app.settings import Settings
from explorer.app.trials import trials
from explorer.app.workers import Workers, WorkFailed


class CountingWorkers(Workers):
    """Runs each job on the spot, and remembers it."""

    def __init__(self):
        super().__init__()
        self.jobs = []

    async def run(self, lane, function, *arguments, key=None):
        self.jobs.append((lane, key))
        await asyncio.sleep(0)
        return function(*arguments)


def opened(scenario, experiment):
    async def main():
        session = Session(Settings(experiment), CountingWorkers())
        page.build(session)
        session.refresh()
        await session.settled()
        await scenario(session)

    asyncio.run(main())


def test_curves_are_not_recomputed_for_sigma_beta_or_a_new_instance():
    async def scenario(session):
        before = len(session.workers.jobs)
        for change in ({"sigma": 0.3}, {"beta": 0.5}, {"seed": 3}):
            session.change(**change)
            await session.settled()
        assert len(session.workers.jobs) == before > 0
        session.change(n=5)
        await session.settled()
        assert len(session.workers.jobs) > before

    opened(scenario, ex.Experiment(n=4, methods=("nmf",)))


def test_beta_changes_the_curves_only_where_it_does_not_just_rescale_them():
    def grid(**options):
        return Grid.around(ex.Experiment(**options))

    assert grid(beta=2) == grid(beta=1)
    assert grid(beta=2, mean=0.1) != grid(beta=1, mean=0.1)
    assert_allclose(grid().values() * 15**0.5, np.geomspace(0.1, 2, 25))
    widened = grid(sigma=1.5).values()
    assert widened[-2] < 1.5 <= widened[-1] and list(widened[:25]) == list(grid().values())


def test_work_on_an_uploaded_model_is_never_shared():
    async def scenario(session):
        assert {key for _, key in session.workers.jobs} == {None}

    opened(scenario, ex.Experiment.of(ex.generate(n=4), methods=("nmf", "mle")))


def test_slow_methods_arrive_after_quick_ones():
    async def arrivals():
        experiment = ex.Experiment(n=5, methods=("plm", "nmf"), samples=1000)
        return [
            [o.series.key for o in x.outcomes] async for x in trials(CountingWorkers(), experiment)
        ]

    assert asyncio.run(arrivals()) == [["nmf"], ["plm", "nmf"]]


def test_superseded_work_is_dropped_and_failed_work_is_tried_again():
    async def scenario():
        session, finished = Session(Settings(), CountingWorkers()), []

        async def slow(settings):
            await asyncio.sleep(0.01)
            finished.append(settings.experiment.n)
            if len(finished) == 1:
                raise WorkFailed("A worker died.")

        follower = Follower(lambda settings: settings.experiment.n, slow)
        session.on_show = lambda: [follower]
        for n in (3, 4, 5):
            session.change(n=n)
            await asyncio.sleep(0)
        await session.settled()
        assert finished == [5] and session.notices == ("A worker died.",)
        session.change(sigma=0.3)
        await session.settled()
        session.change(n=6)
        session.close()
        await asyncio.sleep(0.05)
        assert finished == [5, 5]

    asyncio.run(scenario())
