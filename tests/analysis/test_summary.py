import numpy as np
import pytest

from explorer.analysis.experiment import Series
from explorer.analysis.jobs import Row
from explorer.analysis.summary import band, curves
from explorer.analysis.verdict import outcome, verdict

INF, NAN = np.inf, np.nan
SPREAD = np.exp(np.random.default_rng(0).normal(-3, 1, 20))


def rows(couplings="inferred", **errors):
    return [
        Row(k, key, couplings, "ok" if e < INF else "no-solution", e, e, e, 0.1, k, "", "")
        for key, values in errors.items()
        for k, e in enumerate(values)
    ]


def test_quartiles_without_failures_are_numpys():
    errors = np.random.default_rng(0).random((3, 14))
    np.testing.assert_allclose(band(errors)[:3], np.quantile(errors, [0.25, 0.5, 0.75], axis=1))


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ([1, 2, 3, INF, INF], (2, 3, INF, 0.4, 5)),
        ([1, 5, INF, INF], (4, INF, INF, 0.5, 4)),
        ([INF, INF], (INF, INF, INF, 1, 2)),
        ([NAN, 7, NAN], (7, 7, 7, 0, 1)),
        ([], (NAN, NAN, NAN, NAN, 0)),
    ],
)
def test_a_median_ends_where_half_fail_and_ignores_what_is_not_yet_computed(errors, expected):
    np.testing.assert_array_equal(band(errors), expected)


def test_curves_fill_in_and_give_a_failure_no_credit_for_its_speed():
    points = [rows(nmf=[1, 3]), [], rows(nmf=[INF])]
    np.testing.assert_array_equal(curves(points, "error_h")[Series("nmf")].median, [2, NAN, INF])
    np.testing.assert_array_equal(curves(points, "seconds")[Series("nmf")].median, [0.1, NAN, INF])


def test_pairing_finds_a_small_steady_lead_and_chance_seldom_passes_for_one():
    assert verdict(rows(nmf=1.1 * SPREAD, tap=SPREAD)) == (Series("tap"), ())
    assert verdict(rows(nmf=1.001 * SPREAD, tap=SPREAD)).tied == (Series("nmf"),)
    assert verdict(rows(nmf=1e-12 * SPREAD, tap=1e-15 * SPREAD)).tied
    noise = np.random.default_rng(1).lognormal(0, 0.5, (300, 2, 20))
    false_wins = np.mean([not verdict(rows(nmf=a, tap=b)).tied for a, b in noise])
    assert 0.01 < false_wins < 0.09


def test_failures_count_against_a_method():
    for failures in (9, 12):
        fragile = np.where(np.sort(SPREAD)[-failures] <= SPREAD, INF, 0.9 * SPREAD)
        assert verdict(rows(nmf=SPREAD, tap=fragile)) == (Series("nmf"), ())
    assert verdict(rows(tap=[INF, INF, 1])).best is None


def test_being_given_the_couplings_wins_nothing_on_them():
    both = rows(nmf=SPREAD) + rows("true", nmf=0 * SPREAD)
    assert verdict(both, "error_J").best == Series("nmf")
    assert verdict(both, "error_h").best == Series("nmf", True)


def test_the_sentence_states_winners_ties_and_failures():
    sweep = {
        (100,): rows(nmf=SPREAD, plm=SPREAD),
        (1000,): rows(nmf=2 * SPREAD, plm=SPREAD),
        (10_000,): rows(nmf=INF * SPREAD, plm=SPREAD),
    }
    assert outcome(["samples"], sweep) == (
        "Mean field and PLM tie for the lowest ΔJ at M = 100;"
        " PLM has the lowest ΔJ from M = 1,000 to 10,000."
        " Failed fits count against a method: Mean field on 20 of 60 instances."
    )
    grid = {(0.1, *point): found for point, found in sweep.items()}
    assert "PLM has the lowest Δh at 2 of 3" in outcome(["sigma", "samples"], grid, "error_h")
    assert outcome([], {(): rows(nmf=[INF] * 2, tap=[INF] * 2)}).startswith("Every method fails")
    assert "too few" in outcome([], {(): rows(nmf=[1], tap=[2])})
    assert "Nothing" in outcome(["n"], {(4,): []})
