import subprocess
import sys
from urllib.parse import urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer as ex
from explorer.model import pairs
from explorer.plots.theme import COLOURS

PLOTS = ("J", "h", "Lambda", "error_J", "error_h", "rms_Lambda")


def values(points):
    return points["y"] + points["rest"]


def assert_shows(visitor, **settings):
    """The three scatters hold the engine's numbers for these settings."""
    experiment = ex.Experiment(**settings)
    model = experiment.model()
    outcomes = experiment.evaluate(model, experiment.data(model))
    upper = pairs(model.n)
    inferred = [o for o in outcomes if not o.series.given]
    close = {"rtol": 1e-4, "atol": 1e-6}
    J, h = visitor.plotted("J"), visitor.plotted("h")
    assert_allclose(J["x"], np.tile(model.J[upper], len(inferred)), **close)
    assert_allclose(values(J), np.ravel([o.fit.J[upper] for o in inferred]), **close)
    assert_allclose(h["x"], np.tile(model.h, len(outcomes)), **close)
    assert_allclose(values(h), np.ravel([o.fit.h for o in outcomes]), **close)
    matched = [o.fit.Lambda for o in outcomes if "+dm" in o.series.key or "+ad" in o.series.key]
    assert_allclose(values(visitor.plotted("Lambda")), np.ravel(matched), **close)


def test_the_opening_view_has_six_plots_in_view_and_the_engines_numbers(visit):
    visitor = visit()
    assert_shows(visitor)
    for plot in PLOTS:
        box = visitor.on_plot(plot, "view.el.getBoundingClientRect().toJSON()")
        assert box["bottom"] <= 768 and box["right"] <= 1366 and box["height"] > 180
        assert all(visitor.pixels(plot, COLOURS[theory]) > 20 for theory in ("nmf", "bethe"))
    lines = visitor.plotted("error_h", "lines")
    sigmas = np.geomspace(0.1, 2, 25) / 15**0.5
    assert_allclose(lines["x"][0], sigmas)
    rows = ex.sweep(ex.Experiment(), "sigma", sigmas)
    medians = rows.groupby(["method", "sigma"]).error_h.median().replace(np.inf, np.nan)
    for method, line in zip(ex.Experiment().methods, lines["y"], strict=True):
        assert_allclose(line, medians[method], rtol=1e-5)
    assert np.isnan(lines["y"][-1][-1]), "Bethe's median ends where half its instances fail"
    assert len(visitor.plotted("error_h", "failures")["x"]) == 2


def test_each_control_moves_the_plots_and_the_link_restores_them(visit):
    visitor, state = visit(sweeps=False), {}

    def check(**changes):
        state.update(changes)
        assert_shows(visitor, **state)

    visitor.drag("sigma", 0.4, release=False)
    check(sigma=visitor.value("sigma"))
    assert state["sigma"] < 0.1
    visitor.page.mouse.up()
    check(beta=visitor.drag("beta", 0.6).value("beta"))
    check(n=int(visitor.drag("n", 0.35).value("n")))
    visitor.control("n", "[type=range]").press("ArrowRight")
    visitor.settle()
    check(n=state["n"] + 1)
    visitor.type("sigma", 0.15)
    check(sigma=0.15)
    visitor.click("new")
    check(seed=1)
    visitor.type("seed", 7)
    check(seed=7)
    visitor.control("graph").select_option("regular")
    visitor.settle().type("degree", 4)
    check(graph="regular", degree=4)
    assert "degree 4" in visitor.text("caption")
    visitor.click("methods", "tap").click("methods", "plefka3+adaptive")
    check(methods=("nmf", "nmf+dm", "tap+dm", "plefka3+adaptive", "bethe", "bethe+dm"))
    visitor.click("couplings", "both")
    check(couplings="both")
    visitor.page.get_by_text("More model options").click()
    visitor.click("distribution", "binary").type("mean", 0.05).type("field_sigma", 0.3)
    visitor.click("scale_by_degree")
    check(distribution="binary", mean=0.05, field_sigma=0.3, scale_by_degree=True)
    visitor.click("data", "samples").type("samples", "2e3")
    check(samples=2000)
    assert_shows(visit(urlsplit(visitor.page.url).query, sweeps=False), **state)


def test_residuals_and_signed_lambda(visit):
    visitor = visit("n=6&methods=nmf%2Bdm").click("residuals").click("signed")
    h = visitor.plotted("h")
    model = ex.generate(n=6)
    assert_allclose(h["y"], ex.infer(ex.exact_moments(model), "nmf+dm").h - model.h, atol=1e-6)
    lines = visitor.plotted("Lambda-sites", "lines")
    model = ex.generate(n=6, sigma=lines["x"][0][3])
    assert_allclose(np.array(lines["y"])[:, 3], ex.infer(ex.exact_moments(model), "nmf+dm").Lambda)


def test_axes_hold_still_under_a_small_drag(visit):
    visitor = visit()
    limits = "[view.model.x_range.end, view.model.y_range.end]"
    before = visitor.on_plot("J", limits)
    visitor.type("sigma", 0.15)
    assert visitor.on_plot("J", limits) == before


def test_a_click_on_a_curve_sets_sigma(visit):
    visitor = visit()
    visitor.page.mouse.click(*visitor.position("error_h", 0.07, 0.1))
    visitor.page.wait_for_url(lambda url: "sigma=0.0" in url)
    assert visitor.settle().value("sigma") == pytest.approx(0.07, rel=0.03)
    assert visitor.on_plot("error_J", "view.model.center.at(-1).location") == visitor.value("sigma")


def test_hover_names_the_site_and_lights_it_elsewhere(visit):
    visitor = visit("n=5&methods=nmf%2Bdm")
    h = visitor.plotted("h")
    visitor.page.mouse.move(*visitor.position("h", h["x"][2], h["y"][2]), steps=3)
    visitor.page.get_by_text(f"site 3true {h['x'][2]:.4f}, inferred {h['y'][2]:.4f}").wait_for()
    assert visitor.plotted("Lambda", "rings")["x"] == [3]
    assert len(visitor.plotted("J", "rings")["x"]) == 4
    assert visitor.page.locator(".site.lit").get_attribute("aria-label") == "Site 3"


def test_failure_is_said_in_words_and_exact_results_sit_on_a_floor(visit):
    assert "TAP has no real solution for" in visit("sigma=0.45").text("table")
    visitor = visit("graph=tree&methods=nmf,bethe")
    assert "exact" in visitor.text("table")
    assert visitor.on_plot("error_J", "view.model.y_range.start") > 1e-8
    assert "exact" in visitor.on_plot(
        "error_J", "[...view.model.left[0].major_label_overrides.values()]"
    )


def test_a_bad_value_falls_back_alone_with_a_notice(visit):
    visitor = visit("n=9&sigma=nan&graph=<b>torus</b>&methods=nmf+dm")
    assert_shows(visitor, n=9, methods=("nmf+dm",))
    assert "sigma" in visitor.text("notices") and "<b>torus</b>" in visitor.text("notices")
    visitor.type("beta", "hot")
    assert "beta must be a number" in visitor.text("notices")
    assert visitor.value("beta") == 1


def test_past_thirty_spins_the_data_become_samples(visit):
    visitor = visit("methods=nmf&sigma=0.05")
    field = visitor.control("n", "[type=text]")
    field.fill("40")
    field.press("Enter")
    visitor.page.get_by_text("the data are now 10,000 samples").wait_for()
    assert visitor.value("samples") == 10_000


def test_a_heavy_setting_dims_the_plots_and_is_dropped_when_superseded(visit):
    visitor = visit()
    field = visitor.control("n", "[type=text]")
    field.fill("30")
    field.press("Enter")
    visitor.page.locator(".card.dim").first.wait_for()
    visitor.page.get_by_text("as this setting is heavy").wait_for()
    assert_shows(visitor.type("n", 4), n=4)


def test_edits_follow_clicks_travel_in_the_link_and_can_be_undone(visit):
    visitor = visit("graph=chain&n=6")
    for site in ("Site 1", "Site 3"):
        visitor.page.get_by_label(site, exact=True).click()
        visitor.settle()
    assert_shows(visitor, graph="chain", n=6, edits=((0, 2, 1.0),))
    visitor.type("strength", -0.5)
    edited = {"graph": "chain", "n": 6, "edits": ((0, 2, -2.5),)}
    assert_shows(visitor, **edited)
    assert_shows(visit(urlsplit(visitor.page.url).query), **edited)
    assert_shows(visitor.click("remove"), graph="chain", n=6)
    assert_shows(visitor.click("undo"), **edited)


def test_a_pinned_result_stays_as_a_ghost(visit):
    visitor = visit("n=6")
    before = visitor.plotted("h")
    visitor.click("pinned").type("sigma", 0.15)
    for tab in (visitor, visit(urlsplit(visitor.page.url).query)):
        assert_allclose(tab.plotted("h", "ghost")["y"], values(before))
    assert len(visitor.click("pinned").plotted("h", "ghost")["y"]) == 0


def test_cold_ferromagnetic_spins_align_on_the_drawing(visit):
    visitor = visit("n=8&mean=1&sigma=0.01&spins=1")
    states = set()
    visitor.page.wait_for_timeout(5000)
    for _ in range(5):
        states.add(visitor.page.locator(".live .site.up").count())
        visitor.page.wait_for_timeout(150)
    assert states in ({0}, {8})
    visitor.type("beta", 0.01)
    visitor.page.wait_for_function(
        "(svg) => svg.querySelectorAll('.up').length % 8",
        arg=visitor.page.query_selector(".drawing"),
    )


def test_play_animates_sigma_and_presentation_enlarges_the_marks(visit):
    visitor = visit("n=6")
    size = "view.renderer_views.get(view.model.renderers[0]).glyph.size.get(0)"
    before = visitor.on_plot("h", size)
    assert visitor.click("present").on_plot("h", size) > 1.4 * before
    play = visitor.page.locator("[data-play=sigma]")
    play.click()
    visitor.page.wait_for_timeout(800)
    play.click()
    sigma = visitor.settle().value("sigma")
    assert sigma != 0.2
    assert_shows(visitor, n=6, sigma=sigma)
    visitor.page.locator("[data-full]").first.click()
    visitor.page.wait_for_timeout(600)
    assert visitor.on_plot("J", "view.el.offsetWidth") > 1200


def test_a_plot_saves_with_its_legend(visit):
    visitor = visit("theme=dark")
    card = visitor.page.locator(".card", has_text="Error in the fields")
    svg = ElementTree.fromstring(visitor.download(card.locator("[data-save=svg]")))
    assert {"Bethe + dm", "Δh", "failed"} <= {text.strip() for text in svg.itertext()}
    assert not svg.findall(".//{*}image") and len(svg.findall(".//{*}path")) > 50
    png = visitor.download(card.locator("[data-save=png]"))
    assert png.startswith(b"\x89PNG") and int.from_bytes(png[16:20]) > 2000


def test_a_phone_has_one_column(visit):
    visitor = visit(size=(390, 800), is_mobile=True)
    assert len({visitor.on_plot(plot, "view.el.getBoundingClientRect().x") for plot in PLOTS}) == 1
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_copied_script_prints_the_pages_numbers(visit):
    visitor = visit("n=7&beta=2&seed=3&mean=0.1&methods=tap%2Bdm")
    ran = subprocess.run([sys.executable, "-c", visitor.script()], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    first, _, _, second, *_ = ran.stdout.splitlines()
    assert f"{float(first.split()[-1]):#.3g}" in visitor.text("table")
    median = visitor.plotted("error_h", "lines")["y"][0][0]
    assert float(second.split()[-2]) == pytest.approx(median, rel=1e-3, abs=1e-6)
