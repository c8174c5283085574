"""What each lesson says holds over several seeds, and fails where it should."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

import explorer as ex
from explorer.app.lessons import LESSONS
from explorer.app.teaching.scene import Scene, rms

SEEDS = range(7)
TRIANGLE = ((0, 2, 1),)


def scenes(slug, round=1, **changes):
    return [Scene(replace(LESSONS[slug].preset, seed=seed, **changes), round) for seed in SEEDS]


def numbers(slug, **changes):
    """Each of the lesson's numbers, as an array over the seeds."""
    found = [LESSONS[slug].numbers(scene) for scene in scenes(slug, **changes)]
    return {name: np.array([one[name] for one in found]) for name in found[0]}


def module(name):
    return import_module(f"explorer.app.lessons.{name}")


def test_lesson_1_pairs_alone_invent_edges_and_bethe_does_not():
    weak, preset, strong = (numbers("correlation", sigma=x) for x in (0.05, 0.7, 1.4))
    assert (preset["edges"] == 7).all()
    assert (preset["invented"] > 10).all()
    assert (strong["invented"] > preset["invented"]).all()
    assert (strong["largest"] > preset["largest"]).all()
    assert (preset["bethe"] < 1e-12).all()
    assert (weak["invented"] == 0).all()
    assert (numbers("correlation", graph="ring")["bethe"] > 1e-4).all()
    # With no fields, spins two apart have correlation tanh² J.
    expected = np.arctanh(np.tanh(0.7) ** 2) / 0.7
    assert numbers("correlation", field_sigma=0)["largest"] == pytest.approx(expected)


def test_lesson_2_mean_field_lacks_the_reaction_term():
    preset = numbers("reaction")
    assert np.median(preset["J"]) < 0.2 and np.median(preset["h"]) > 0.7
    assert (preset["explained"] > 0.7).all()
    for scene in scenes("reaction"):  # too little field, along the spin's own mean
        assert (scene.model.h - scene.outcome("nmf").fit.h) @ scene.m > 0
    # No spin is polarised without fields, so there is no echo to miscount.
    assert (numbers("reaction", field_sigma=0)["gap"] < 1e-9).all()


def test_lesson_2_the_fields_never_catch_up():
    weak, weaker = (numbers("reaction", sigma=x) for x in (0.04, 0.02))
    assert (weaker["gap"] > 3).all()
    for name in ("J", "h"):  # relative to σ, so σ³ is a factor of 4
        assert weak[name] / weaker[name] == pytest.approx(4, rel=0.25)


def test_lesson_3_matching_steepens_the_fields_and_leaves_the_couplings():
    preset = numbers("diagonal-matching")
    assert (preset["gain"] > 15).all()
    assert (preset["moved"] == 0).all()
    assert set(preset["plain"]) == {"3, 4, 4"} and set(preset["matched"]) == {"5, 6, 6"}
    fixed = numbers("diagonal-matching", field_sigma=0.3)
    assert {*fixed["plain"], *fixed["matched"], *preset["fixed"]} == {"2, 3, 3"}


def test_lesson_3_halving_sigma_quadruples_the_gain_unless_the_fields_are_fixed():
    def growth(**changes):
        gains = [numbers("diagonal-matching", sigma=x, **changes)["gain"] for x in (0.05, 0.1)]
        return np.median(gains[0] / gains[1])

    assert growth() == pytest.approx(4, rel=0.2)
    assert growth(field_sigma=0.3) < 2


@pytest.mark.parametrize("beta", [1, 2])
def test_lesson_4_lambda_is_mostly_the_onsager_term(beta):
    preset, strong = (numbers("onsager", sigma=x / beta, beta=beta) for x in (0.1, 0.4))
    assert (preset["one_term"] < 0.15).all()
    assert (preset["two_terms"] < preset["one_term"]).all()
    assert (preset["smaller"] > 5).all()
    assert np.median(strong["one_term"]) > 0.3 and (strong["smaller"] < 5).all()


def test_lesson_4_eq_31_is_rough_at_the_preset_and_tightens_with_sigma():
    preset, weak, weaker = (numbers("onsager", sigma=x / 2, beta=2) for x in (0.1, 0.02, 0.01))
    assert np.median(preset["tap"]) > 0.3
    assert (weaker["tap"] < 0.12).all()
    assert weak["tap"] / weaker["tap"] == pytest.approx(2, rel=0.15)
    assert weak["two_terms"] / weaker["two_terms"] == pytest.approx(4, rel=0.15)


def test_lesson_5_bethe_is_exact_until_a_loop_closes():
    tree, triangle = numbers("loops"), numbers("loops", edits=TRIANGLE)
    for name in ("J", "h", "Lambda"):
        assert (tree[name] < 1e-12).all()
        assert (triangle[name] > 1e-4).all()
    assert (triangle["triangles"] > 1.5 * triangle["Lambda"]).all()


def test_lesson_5_lambda_lives_on_the_loop_and_fades_with_its_length():
    loops = module("05_loops")
    for scene in scenes("loops", edits=TRIANGLE):
        Lambda, eq_48 = (trace.y for trace in loops.by_site(scene))
        assert (Lambda[:3] / eq_48[:3] > 0.4).all()
        assert np.abs(Lambda[3:]).max() < 1e-12
        (sizes,) = loops.by_length(scene)
        assert (sizes.y[1:] < 0.6 * sizes.y[:-1]).all()
    weak = numbers("loops", edits=TRIANGLE, sigma=0.02)
    assert weak["Lambda"] == pytest.approx(weak["triangles"], rel=0.05)
    square = numbers("loops", edits=((0, 3, 1),))
    assert (square["triangles"] == 0).all() and (square["Lambda"] > 0.01).all()


def test_lesson_6_true_couplings_lose_only_with_matching():
    preset = numbers("true-couplings")
    assert (preset["dm"] > 2).all() and (preset["adaptive"] > 1.5).all()
    assert (preset["inferred_gap"] < 1e-12).all() and (preset["given_gap"] > 1e-3).all()
    for scene in scenes("true-couplings"):
        assert scene.outcome("nmf", given=True).error_h < 1.2 * scene.outcome("nmf").error_h


def test_lesson_6_at_strong_coupling_they_win_with_eq_13_alone():
    strong = numbers("true-couplings", sigma=0.4)
    assert np.median(strong["adaptive"]) < 1 < np.median(strong["dm"])


def test_lesson_7_the_series_converges_and_then_diverges():
    by_order = module("07_plefka_series").by_order
    for scene in scenes("plefka-series"):
        plain, matched = (trace.y for trace in by_order(scene))
        assert (np.diff(plain) < 0).all() and plain[-1] < 1e-3 * plain[1]
        assert matched[0] == pytest.approx(matched[1], rel=1e-9)
        assert plain[0] > 3 * plain[1] and matched[1] > 1.2 * matched[2]
    strong = np.array([by_order(scene)[0].y for scene in scenes("plefka-series", sigma=0.6)])
    assert set(strong.argmin(axis=1) + 1) <= {2, 3}
    assert (strong[:, -1] > 3 * strong[:, 1]).all()
    assert set(numbers("plefka-series", sigma=0.6)["verdict"]) == {"worse"}


def test_lesson_8_the_messages_arrive_at_bethe_with_matching_and_not_at_the_truth():
    first, middle, last = (numbers("message-passing", round=x) for x in (1, 40, 100))
    assert (first["J"] > 0.05).all()
    assert (last["J"] < 1e-9).all() and (last["h"] < 1e-9).all()
    assert (last["truth"] > 1e-3).all()
    assert last["truth"] == pytest.approx(middle["truth"], rel=0.01)
    for scene in scenes("message-passing"):
        to_plain, _ = module("08_message_passing").approach(scene)
        assert to_plain.y[-1] > 1e-3
    assert not (numbers("message-passing", round=500, sigma=0.5)["J"] < 1e-3).any()


def test_lesson_9_the_error_is_least_between_hot_and_cold():
    hot, warm, best, cold = (numbers("temperature", beta=x) for x in (0.1, 0.2, 1, 6))
    assert (hot["error"] > 4 * best["error"]).all()
    assert not (cold["error"] < 4 * best["error"]).any()  # NaN where a spin never flips
    assert np.median(hot["error"] / warm["error"]) == pytest.approx(2, rel=0.15)
    assert (cold["patterns"] < 200).all() and (best["patterns"] > 2000).all()
    assert (numbers("temperature", beta=0.1, n=8, samples=None)["error"] < 1e-4).all()


def test_lesson_10_count_ratios_match_plm_until_partners_run_out():
    small, large = numbers("count-ratios"), numbers("count-ratios", n=18)
    assert (small["J"] < 0.03).all() and (small["h"] < 0.03).all()
    assert (small["J"] < 1.2 * small["plm"]).all()
    assert (small["paired"] > 0.95).all() and (large["paired"] < 0.9).all()
    assert (large["J"] > 1.5 * large["plm"]).all()
    assert "undetermined" in large["status"]
    for scene in scenes("count-ratios"):  # these couplings are far beyond mean field
        assert scene.outcome("nmf+dm").error_J > 10 * scene.outcome("ratio").error_J


def test_lesson_10_a_ratio_is_the_local_field_where_both_patterns_are_common():
    for scene in scenes("count-ratios", n=12):
        rare, common = module("10_count_ratios").equations(scene)
        assert rms(common.y - common.x) < 0.1 < 0.2 < rms(rare.y - rare.x)
        message = ex.infer(scene.data, "ratio").message
        if "could use only" in message:
            share = float(message.split("only ")[1].split("%")[0]) / 100
            paired = LESSONS["count-ratios"].numbers(scene)["paired"]
            assert paired == pytest.approx(share, abs=1e-3)
