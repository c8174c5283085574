"""Other people's files, as they saved them."""

import numpy as np
import pytest

import explorer as ex
from explorer.files.examples import EXAMPLES

READINGS = [
    ("SCOTUS_n9_N895_Data.dat", {}, 895, 9, [0.376536, -0.331844, 0.211173]),
    ("testdata_1.dat", {}, 2390, 7, []),
    ("DaytonSurvey.csv", {}, 2276, 5, []),
    ("house-votes-84.data", {}, 232, 17, []),
    ("lanl_output_samples.csv", {}, 10**6, 9, []),
    ("mvt_samples.csv", {}, 10**8, 9, []),
    ("example15.mat", {}, 40_000, 15, [-0.9892, -0.99005, -0.8431]),
    ("bint_fishmovie32_100.mat", {"axis": 1}, 283_041, 160, [-0.943803, -0.983995, -0.971644]),
    ("neural-recording.p", {}, None, 37, [-0.970054, -0.994505, -0.994391]),
]


@pytest.mark.parametrize(("name", "options", "size", "n", "means"), READINGS)
def test_readings(reference_data, name, options, size, n, means):
    data = ex.read(reference_data / name, **options)
    assert (data.size, data.n) == (size, n)
    np.testing.assert_allclose(data.moments().m[: len(means)], means, atol=1e-6)


def test_the_retina_asks_for_its_axis(reference_data):
    with pytest.raises(ex.InputError, match="160 variables: axis=1"):
        ex.read(reference_data / "bint_fishmovie32_100.mat")


def test_a_time_series_keeps_its_order_and_takes_its_names(reference_data):
    data = ex.read(reference_data / "testdata_1.dat", names=reference_data / "roiname.dat")
    assert data.names[0] == "left aPFC"
    np.testing.assert_array_equal(data.spins.T, np.loadtxt(reference_data / "testdata_1.dat"))


def test_the_dayton_example_is_the_survey(reference_data):
    data = ex.read(
        reference_data / "DaytonSurvey.csv", variables=["alcohol", "cigarette", "marijuana"]
    )
    example = EXAMPLES["dayton"].samples().moments()
    np.testing.assert_allclose(data.moments().m, example.m)
    np.testing.assert_allclose(data.moments().C, example.C)


def test_the_examples_give_their_known_fits():
    dayton = ex.infer(EXAMPLES["dayton"].samples(), "mle", l2=0)
    np.testing.assert_allclose(
        4 * dayton.J[[0, 0, 1], [1, 2, 2]], [2.05453, 2.98601, 2.84789], 1e-5
    )
    workers = EXAMPLES["car-workers"].samples()
    fit = ex.infer(workers, "mle", l2=0)
    states = 2 * (np.arange(64)[:, None] >> np.arange(6) & 1) - 1
    total, seen = (np.exp((s @ fit.J * s).sum(1) / 2 + s @ fit.h) for s in (states, workers.spins))
    deviance = 2 * workers.counts @ np.log(workers.counts / (1841 * seen / total.sum()))
    assert deviance == pytest.approx(47.351, abs=1e-3)
