import pytest

import explorer as ex
from explorer.analysis.experiment import Series
from explorer.analysis.findings import find
from explorer.analysis.jobs import Row
from explorer.analysis.plan import Plan

SIZES = [100, 10_000, 1_000_000]


def made_up(laws, grid=None, seconds=None, message=""):
    """A plan, and rows in which each method's error follows its law of the point's values."""
    experiment = ex.Experiment(n=4, distribution="binary", methods=tuple(laws))
    plan = Plan(experiment, grid or {"samples": SIZES}, 10)

    def row(k, key, error):
        time = (seconds or {}).get(key, 1.0)
        return Row(k, key, "inferred", "ok", error, error, 0, time, k, message, "")

    return plan, {
        point: [row(k, key, law(*point)) for k in range(10) for key, law in laws.items()]
        for point in plan.settings
    }


def test_the_samples_needed_are_where_the_error_crosses_a_tenth_of_the_coupling():
    plan, rows = made_up({"plm": lambda m: m**-0.5, "tap": lambda m: 0.05})
    finding = find(plan, rows, ["samples"]).errors["error_J"]
    assert "about 2,500 samples with PLM" in finding.needed  # 1/√M = 0.2/10
    assert "not enough for TAP" in finding.needed
    assert finding.leaders == [(Series("tap"),), (Series("plm"),), (Series("plm"),)]


@pytest.mark.parametrize(("time", "said"), [(0.25, "faster at 3 of"), (4.0, "faster at 0 of")])
def test_the_claim_about_speed_follows_the_rows(time, said):
    plan, rows = made_up({"ratio": lambda m: 2, "plm": lambda m: 1}, seconds={"ratio": time})
    speed = find(plan, rows, ["samples"]).errors["error_J"].speed
    assert said in speed and f"{time:g} times as long, for 2 times the ΔJ" in speed


def test_a_method_that_has_not_run_does_not_lose():
    plan, rows = made_up({"tap": lambda m: 1, "nmf": lambda m: 2, "plm": lambda m: 0.1})
    rows = {point: [row for row in at if row.method != "plm"] for point, at in rows.items()}
    finding = find(plan, rows, ["samples"]).errors["error_J"]
    assert finding.leaders == [None] * 3
    assert finding.sentence == "There is no verdict yet, as there are no rows of PLM."


def test_variants_with_the_same_errors_count_as_one():
    for other, leaders in ((1, "tap"), (0.5, "tap+dm")):
        laws = {"tap": lambda m: 1, "tap+dm": lambda m, other=other: other, "nmf": lambda m: 2}
        finding = find(*made_up(laws), ["samples"]).errors["error_J"]
        assert finding.leaders[0] == (Series(leaders),)
        assert ("count as one" in finding.sentence) == (other == 1)


def test_a_slice_holds_the_other_parameters_and_sorts_its_own():
    grid = {"sigma": [0.3, 0.1], "samples": [None, 100]}
    plan, rows = made_up({"plm": lambda s, m: s * (m or 1)}, grid, message="Little was used.")
    findings = find(plan, rows, ["samples"], {"sigma": 0.3})
    assert findings.points == [(100,), (None,)]
    assert findings.errors["error_J"].bands[Series("plm")].median == pytest.approx([30, 0.3])
    assert [findings.nearest({"samples": m}) for m in (5000, None)] == [0, 1]
    assert findings.notes == ["PLM cautions at 2 of 2 settings, as at M = ∞: Little was used."]
