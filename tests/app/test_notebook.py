import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from markupsafe import escape
from nbclient import NotebookClient

import explorer as ex
from explorer.app.figures import KINDS

EXAMPLE = Path(__file__).parents[2] / "docs" / "example.ipynb"
SMALL = ex.Experiment(n=5, methods=("nmf", "bethe+dm"))
SHOWN = "application/vnd.holoviews_exec.v0+json"
SCRIPTS = "application/vnd.holoviews_load.v0+json"


def plotted(plot, name):
    sources = (renderer.data_source for renderer in plot.figure.renderers)
    return next(source.data for source in sources if source.name == name)


@pytest.fixture(scope="module")
def fit():
    spins = ex.sample(SMALL.model(), 2000)
    return ex.infer(ex.Samples(spins.spins, spins.counts, names=list("abcde")), "plm")


@pytest.fixture(scope="module")
def rows():
    return ex.sweep(SMALL, {"sigma": [0.3, 0.1], "samples": [None, 1000]}, instances=3)


def test_the_example_runs_and_shows_each_plot_and_the_page(tmp_path):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    loading = []
    for cell in cells:
        assert [output for output in cell.outputs if output.output_type == "stream"] == []
        data = [output.data for output in cell.outputs]
        if "ex.plot(" in cell.source or "ex.explore(" in cell.source:
            html = [x["text/html"] for x in data if SHOWN in x][-1]
            assert ("tab explore" if "ex.explore(" in cell.source else "tab single") in html
            loading.append(any(SCRIPTS in x for x in data))
    assert loading == [True, *[False] * (len(loading) - 2), True]


def test_importing_the_package_loads_no_interface_library():
    script = (
        "import sys, explorer; assert {'explore', 'plot'} <= set(dir(explorer));"
        "assert not {'panel', 'bokeh', 'holoviews'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_its_legend(kind, fit, rows):
    subjects = {"matrix": fit, "network": fit, "time": rows[rows.sigma == 0.1], "map": rows}
    quick = {"instances": 1} if "instances" in KINDS[kind].options else {}
    plot = ex.plot(kind, subjects.get(kind, SMALL), **quick)
    assert bool(plot.legend) == (kind != "matrix")
    assert all(escape(label) in plot.view().html for label in plot.legend)
    if "Lambda" in kind:
        assert plot.legend == ["Bethe + dm"]
    elif kind not in ("C", "m", "map", "matrix", "network"):
        assert plot.legend == ["Mean field", "Bethe + dm"]


def test_a_network_is_judged_against_the_truth():
    model = ex.generate("chain", n=5, sigma=0.5, distribution="binary")
    data = ex.exact_moments(model)
    right, wrong = (
        ex.plot("network", ex.infer(data, key), truth=model, threshold=0.1).legend
        for key in ("bethe", "independent-pair")
    )
    assert right == ["4 found", "0 missed", "0 spurious"] != wrong


def test_points_are_the_fits_numbers(fit):
    model = ex.generate("chain", n=4, sigma=0.5, seed=3)
    h = ex.infer(ex.exact_moments(model), "nmf").h
    settings = {"graph": "chain", "n": 4, "sigma": 0.5, "seed": 3, "methods": "nmf"}
    points = plotted(ex.plot("h", residuals=True, **settings), "points")
    np.testing.assert_allclose([points["x"], points["y"]], [model.h, h - model.h], atol=1e-6)
    np.testing.assert_allclose(plotted(ex.plot("matrix", fit), "cells")["image"][0], fit.J, 1e-6)
    assert plotted(ex.plot("network", fit), "nodes")["name"] == list("abcde")


def test_a_sweeps_curves_are_its_medians(rows):
    exact = rows[rows.samples.isna()]
    lines = plotted(ex.plot("error_h", exact), "lines")
    medians = exact.groupby(["method", "sigma"]).error_h.median()
    assert lines["x"] == [[0.1, 0.3]] * 2
    np.testing.assert_allclose(lines["y"], [medians["nmf"], medians["bethe+dm"]])


def test_a_failure_is_said_beside_the_plot_as_text():
    spins = np.random.default_rng(0).choice([-1, 1], (50, 3))
    spins[:, 0] = 1
    plot = ex.plot("matrix", ex.infer(ex.Samples(spins, names=["<img src=x>", "b", "c"]), "nmf"))
    assert "&lt;img src=x&gt; never changes" in plot.view().html
    assert "TAP has no real solution" in ex.plot("J", sigma=0.6, methods="tap").notes[0]


def test_bad_plots_are_refused(fit, rows):
    for arguments, options, reason in [
        (("eror_h",), {}, "did you mean 'error_h'"),
        (("J", fit), {}, "expected an Experiment, not Fit"),
        (("matrix", SMALL), {}, "expected a Fit"),
        (("h",), {"size": 3}, "no option 'size'"),
        (("Lambda",), {"methods": "plm"}, "no method here has a Λ"),
        (("J",), {"couplings": "true"}, "given the couplings"),
        (("network", fit), {"errors": fit.J}, "standard_errors"),
        (("error_J", rows), {}, "several values, not 2"),
        (("error_J", rows), {"n": 4}, "already computed"),
        (("map", rows[:0]), {}, "several values, not 0"),
        (("time", SMALL), {}, "the table of a sweep"),
        (("network", fit), {"truth": ex.generate("chain", n=3)}, "shape"),
    ]:
        with pytest.raises(ex.InputError, match=reason):
            ex.plot(*arguments, **options)


def test_explore_takes_an_experiment_and_settings():
    page = ex.explore(SMALL, sigma=0.123456789, tab="theory")
    assert page.experiment == ex.Experiment(n=5, methods=SMALL.methods, sigma=0.123456789)
    assert page.settings.tab == "theory"
    assert ex.explore(n=40).experiment.samples == 10_000
    own = ex.Experiment.of(SMALL.model(), edits=((0, 1, 0.5),))
    assert ex.explore(own).experiment == own


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"n": 500}, "at most 200"), ({"tab": "x"}, "unknown tab"), ({"sgima": 1}, "'sigma'")],
)
def test_explore_has_the_pages_limits(settings, reason):
    with pytest.raises(ex.InputError, match=reason):
        ex.explore(**settings)
