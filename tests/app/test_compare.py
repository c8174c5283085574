import asyncio
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer as ex
from explorer.analysis.floor import median_floor
from explorer.app import address
from explorer.app.studies import Study
from explorer.app.tabs import compare
from explorer.errors import InputError
from explorer.files.rows import from_bytes, to_bytes
from tests.app.tab import on_tab

SMALL = "n=5&instances=3&methods=bethe%2Bdm,nmf"
FIXTURE = Path(__file__).parents[1] / "fixtures" / "sweep-1.csv"


def study(query):
    return Study.of(address.parse(query)[0])


def test_the_curves_floor_rows_and_script_are_those_of_a_sweep():
    async def scenario(tab):
        experiment, lines = tab.session.settings.experiment, tab.plotted("comparison", "lines")
        rows = ex.sweep(experiment, "samples", [int(m) for m in lines["x"][0]], instances=3)
        medians = rows[rows.method == "nmf"].groupby("samples").error_J.median()
        assert_allclose(lines["y"][1], medians)
        floor = median_floor(replace(experiment, samples=1000), range(3)).error_J
        assert tab.plotted("comparison", "reference")["y"][2] == pytest.approx(floor)
        await tab.send("csv")
        assert_allclose(from_bytes(tab.files[0]).error_J, rows.error_J)
        assert f"{medians[1000]:.6f}" in tab.run_script()

    on_tab(compare, scenario, SMALL)


def test_looking_at_the_same_rows_in_another_way_computes_nothing():
    async def scenario(tab):
        jobs = len(tab.session.workers.jobs)
        for name, value in (("metric", "h"), ("against", "time"), ("samples", "3000")):
            await tab.send(name, value)
        assert (tab.sheet.values["view"], tab.text("here")) == ("time", "M = 3,000")
        assert len(tab.session.workers.jobs) == jobs
        await tab.send("sigma", "0.3")
        assert len(tab.session.workers.jobs) > jobs

    on_tab(compare, scenario, SMALL)


def test_cancel_keeps_the_rows_and_the_command_continues_them(tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.app.progressive._REDRAW_SECONDS", 0)

    async def scenario(tab):
        while len(tab.session.workers.jobs) < 8:
            await asyncio.sleep(0)
        await tab.send("cancel")
        assert tab.sheet.values["run"] == "cancelled"
        await tab.send("csv")
        kept = len(from_bytes(tab.files[0]))
        assert 0 < kept < 54 and tab.text("kept") == f"Cancelled after {kept} of 54 rows."
        (tmp_path / "rows.csv").write_bytes(tab.files[0])
        name, *words = shlex.split(tab.text("command"))
        command = [Path(sys.executable).with_name(name), *words, "--workers=1"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        await tab.send("again")
        await tab.send("csv")
        offline = from_bytes((tmp_path / "rows.csv").read_bytes())
        assert tab.sheet.values["run"] == "done"
        assert_allclose(from_bytes(tab.files[1]).error_J, offline.error_J)

    on_tab(compare, scenario, SMALL, wait=False)


def test_heavy_comparisons_shrink_and_heavier_ones_are_refused_with_the_command():
    assert study("").affordable().instances == 20
    assert 3 <= study("versus=map&methods=plm,ratio&instances=100").affordable().instances < 100
    with pytest.raises(InputError, match="Choose a method"):
        study("methods=").affordable()

    async def scenario(tab):
        assert tab.sheet.values["run"] == "refused" and not tab.session.workers.jobs
        assert "--n=200" in tab.text("command") and "--instances=20" in tab.text("command")

    on_tab(compare, scenario, "n=200&samples=100000&versus=map&methods=elasso,plm")


@pytest.mark.parametrize("versus", ["sigma", "beta", "samples", "n", "map"])
@pytest.mark.parametrize(
    "query", ["", "n=2", "n=30", "n=200", "n=20&samples=1e7", "sigma=10&beta=100", "sigma=0.001"]
)
def test_every_swept_setting_is_one_that_the_page_can_load(versus, query):
    settings = address.parse(f"{query}&versus={versus}")[0]
    for experiment in Study.of(settings).in_full().settings.values():
        loaded, notices = address.parse(address.to_query(settings.changed(experiment=experiment)))
        assert (loaded.experiment, notices) == (experiment, [])


def test_a_click_on_the_map_loads_its_setting():
    async def scenario(tab):
        before = Study.of(tab.session.settings)
        await tab.send("tap", [0.3, 1.2])
        experiment = tab.session.settings.experiment
        assert (experiment.sigma, experiment.samples) == (before.grid[0][1][0], 1000)
        assert Study.of(tab.session.settings) == before
        await tab.send("tap", [float("nan"), "x"])
        assert tab.session.settings.experiment == experiment
        assert "click" in tab.session.notices[0]

    on_tab(compare, scenario, SMALL + "&versus=map")


def test_a_fitted_truth_is_asked_how_many_samples_it_takes():
    async def scenario(tab):
        assert tab.sheet.values["against"] == "samples"
        assert "samples with Bethe + dm" in tab.text("more")
        assert not any(key for _, key in tab.session.workers.jobs)  # nothing is shared or kept
        await tab.send("against", "sigma")
        assert "Bethe + dm has the lowest ΔJ" in tab.text("outcome")

    own = ex.Experiment.of(ex.generate("chain", n=5), methods=("bethe+dm", "nmf"))
    on_tab(compare, scenario, SMALL + "&versus=n", experiment=own)


def test_a_file_is_shown_along_each_of_its_parameters(tmp_path):
    content = FIXTURE.read_bytes()
    rows = from_bytes(content)

    async def scenario(tab):
        await tab.upload(content, "it's <b>.csv")
        assert "&lt;b&gt;.csv holds 16 rows" in tab.sheet.parts["about"]
        await tab.send("look", "samples")
        await tab.send("hold", "sigma:1")
        chosen = rows[(rows.method == "nmf+dm") & (rows.sigma == 1)]
        medians = chosen.groupby("samples", dropna=False).error_J.median()
        assert_allclose(tab.plotted("comparison", "lines")["y"][0], medians)
        (tmp_path / "it's <b>.csv").write_bytes(content)
        assert f"{medians.iloc[0]:.6f}" in tab.run_script(tmp_path)
        for look, view in (("time:sigma", "time"), ("sigma,samples", "map")):
            await tab.send("look", look)
            assert tab.sheet.values["view"] == view
        await tab.send("tap", [1, 0])
        experiment = tab.session.settings.experiment
        assert (experiment.n, experiment.sigma, experiment.samples) == (6, 1, 1000)
        await tab.upload(b"a,b\n1,2\n", "votes.csv")
        assert tab.session.notices[0].startswith("votes.csv was not opened")
        assert (tab.sheet.values["run"], tab.sheet.values["view"]) == ("opened", "map")
        await tab.send("close")
        assert (tab.sheet.values["source"], tab.sheet.values["run"]) == ("page", "done")

    on_tab(compare, scenario, SMALL)


@pytest.mark.parametrize(
    "grid",
    [
        {},
        {"graph": ["tree", "ring"]},
        {"mean": np.linspace(-1, 1, 60)},
        {"sigma": [0, 50], "l2": [None, 1], "scale_by_degree": [True, False]},
    ],
)
def test_any_sweep_opens(grid):
    experiment = ex.Experiment(n=4, samples=50, methods=("tap", "nmf"), couplings="both")
    content = to_bytes(ex.sweep(experiment, grid, instances=2))

    async def scenario(tab):
        await tab.upload(content)
        assert tab.session.notices == () and tab.sheet.values["run"] == "opened"
        assert len(tab.plotted("comparison", "lines")["x"]) == 2

    on_tab(compare, scenario, "methods=")
