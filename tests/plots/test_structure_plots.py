import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer as ex
from explorer.analysis.edges import edges_at, precision_recall
from explorer.analysis.experiment import Series
from explorer.model import pairs
from explorer.plots.matrices import MatrixChart
from explorer.plots.network import MOST_EDGES, NetworkChart, arrange
from explorer.plots.recall import RecallChart
from explorer.plots.theme import NEGATIVE, POSITIVE
from explorer.plots.winners import WinnerMap

J = np.array([[0, 0.5, -0.1], [0.5, 0, np.nan], [-0.1, np.nan, 0]])


def columns(chart, name):
    return next(x.data_source.data for x in chart.figure.renderers if x.data_source.name == name)


def legend(chart):
    return [entry["label"] for entry in chart.figure.tags[0]["legend"]]


def test_a_matrix_has_a_symmetric_scale_and_names_its_gaps():
    chart = MatrixChart("J")
    chart.show(J, ["$$a$$", "b", "c"])
    assert_allclose(columns(chart, "cells")["image"][0], J)
    scale = chart.figure.right[0].color_mapper
    assert (scale.low, scale.high) == (-0.5, 0.5)
    assert legend(chart) == ["no estimate"]
    for axis in chart.figure.axis:  # overrides are what Bokeh would typeset
        assert axis.formatter.args["labels"] == ["$$a$$", "b", "c"]
        assert not axis.major_label_overrides
    chart.show(np.zeros((500, 500)))
    assert legend(chart) == [] and scale.low < 0 < scale.high


def test_a_network_shows_sign_strength_and_doubt():
    chart = NetworkChart("network")
    chart.show(J, "abc", errors=np.full((3, 3), 0.1))
    edges = columns(chart, "edges")
    assert edges["pair"] == ["a – c", "a – b"]
    assert edges["value"] == ["-0.1 ± 0.1", "+0.5 ± 0.1"]
    assert edges["colour"] == [NEGATIVE, POSITIVE]
    assert [dash == "solid" for dash in edges["dash"]] == [False, True]
    assert edges["width"][0] < edges["width"][1] < columns(chart, "halos")["width"][1]
    chart.show(J, "abc", threshold=0.5)
    assert len(columns(chart, "edges")["pair"]) == len(columns(chart, "halos")["xs"]) == 0


def test_a_large_network_draws_its_strongest_edges_and_says_so():
    truth = ex.generate("complete", n=60).J
    chart = NetworkChart("network")
    chart.show(truth)
    drawn = np.abs(np.array(columns(chart, "edges")["value"], float))
    assert_allclose(drawn, np.sort(np.abs(truth[pairs(60)]))[-MOST_EDGES:], rtol=5e-3)
    assert "400 of 1,770" in chart.remark
    edges = edges_at(truth, truth, 0.1)
    chart.show_verdicts(edges, truth, truth)
    found = sum(text.startswith("found") for text in columns(chart, "edges")["value"])
    assert found / MOST_EDGES == pytest.approx(len(edges.found) / 1770, abs=0.01)
    assert legend(chart)[0] == f"{len(edges.found):,} found"


@pytest.mark.parametrize("n", [2, 3, 4, 11, 41])
def test_every_variable_has_a_place_of_its_own(n):
    for matrix in (np.zeros((n, n)), np.full((n, n), np.nan), ex.generate("chain", n=n).J):
        places = arrange(matrix)
        assert np.isfinite(places).all() and len(np.unique(places.round(4), axis=0)) == n


def test_a_long_recall_curve_is_thinned_and_keeps_its_area():
    truth = ex.generate("erdos-renyi", n=150).J
    curve = precision_recall(truth + np.random.default_rng(0).normal(0, 0.05, truth.shape), truth)
    chart = RecallChart()
    chart.show({Series("plm"): curve})
    (x,), (y,) = (columns(chart, "lines")[name] for name in "xy")
    assert len(x) < len(curve.recall) / 20 and x[-1] == 1
    assert np.trapezoid(y, x) == pytest.approx(curve.average_precision, abs=0.01)


def test_the_map_splits_ties_and_marks_cells_where_all_fail():
    plm, tap, chart = Series("plm"), Series("tap"), WinnerMap()
    chart.show([("σ", "ab"), ("M", "cd")], [(plm,), (tap, plm), (), None], "1234", current=0)
    cells = columns(chart, "cells")
    assert cells["setting"] == ["1", "2", "2", "3"]
    assert_allclose((cells["bottom"] + cells["top"]) / 2, [0, 1, 1, 0], atol=1e-6)
    assert cells["best"][1] == "a tie of TAP and PLM" and cells["best"][3].startswith("none")
    assert legend(chart)[:4] == ["PLM", "TAP", "split cell: a tie", "every method fails"]
