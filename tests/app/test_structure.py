import asyncio

import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer as ex
from explorer.app.tabs import structure
from tests.app.tab import on_tab


def test_structure_counts_edges_as_its_script_does():
    async def scenario(tab):
        experiment = tab.session.settings.experiment
        model = experiment.model()
        data = experiment.data(model)
        assert_allclose(tab.plotted("m", "points")["y"], data.moments().m, rtol=1e-6)
        await tab.send("method", "tap")
        await tab.send("threshold", "0.3")
        kept, real = np.abs(ex.infer(data, "tap").J) > 0.3 * 0.2, model.J != 0
        counts = [np.sum(x) // 2 for x in (kept & real, ~kept & real, kept & ~real)]
        assert min(counts) > 0
        for count, kind in zip(counts, ("found", "missed", "spurious"), strict=True):
            assert f">{count} {kind}<" in tab.text("verdicts")
        assert "TAP found, missed, spurious: {} {} {} ".format(*counts) in tab.run_script()

    on_tab(structure, scenario, "n=12&graph=erdos-renyi&samples=300&methods=nmf,tap")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("n=2&methods=", "Choose a method"),
        ("n=5&methods=tap&couplings=true", "Choose a method"),
        ("n=16&samples=10&methods=ratio", "one flip apart"),
        ("n=12&samples=1000&methods=ratio", "could use only"),
    ],
)
def test_structure_says_why_it_has_little_to_show(query, said):
    async def scenario(tab):
        assert said in tab.text("warning") and tab.session.notices == ()

    on_tab(structure, scenario, query)


def test_a_slow_fit_is_awaited_without_holding_up_the_data():
    async def scenario(tab):
        verdicts, before = tab.text("verdicts"), tab.plotted("m", "points")["x"]
        release, run = asyncio.Event(), tab.session.workers.run

        async def slowly(*arguments, **options):
            await release.wait()
            return await run(*arguments, **options)

        tab.session.workers.run = slowly
        tab.session.change(sigma=0.4)
        while tab.sheet.values["fits"] != "current" or not tab.sheet.values["pending"]:
            await asyncio.sleep(0)
        assert_allclose(tab.plotted("m", "points")["x"], 2 * before)
        assert (tab.sheet.values["focused"], tab.text("verdicts")) == ("stale", verdicts)
        release.set()
        await tab.session.settled()
        assert tab.sheet.values["focused"] == "current"

    on_tab(structure, scenario, "n=5&methods=nmf,plm&focus=plm")


def test_a_fitted_truth_has_its_edges_found():
    async def scenario(tab):
        assert ">5 found<" in tab.text("verdicts") and ">0 spurious<" in tab.text("verdicts")

    own = ex.Experiment.of(ex.generate("chain", n=6, distribution="binary"), methods=("bethe",))
    on_tab(structure, scenario, "", experiment=own)
