from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose

import explorer as ex
from explorer.app.views.structure import PLOTS


def test_the_plots_are_in_view_follow_the_controls_and_save(visit):
    visitor = visit("tab=structure&n=8&graph=tree&methods=nmf,bethe&theme=dark")
    for plot in PLOTS:
        box = visitor.on_plot(plot, "view.el.getBoundingClientRect().toJSON()")
        assert box["bottom"] <= 768 and box["right"] <= 1366 and box["height"] > 200

    visitor.drag("sigma", 0.7)
    model = ex.generate("tree", n=8, sigma=visitor.value("sigma"))
    error = ex.infer(ex.exact_moments(model), "nmf").J - model.J
    assert_allclose(
        np.ravel(visitor.plotted("difference", "cells")["image"]), error.ravel(), atol=1e-6
    )
    visitor.control("method").select_option("bethe")
    visitor.type("threshold", 0.001)
    assert visitor.text("verdicts").split() == ["7", "found", "0", "missed", "0", "spurious"]
    visitor.page.mouse.move(*visitor.position("true", 2, 5))
    visitor.page.get_by_text("column").wait_for()

    for plot, words in (("true", {"-0.2", "0.2"}), ("network", {"7 found"}), ("recall", {"Bethe"})):
        card = visitor.page.locator(f".of-{plot} .card")
        svg = ElementTree.fromstring(visitor.download(card.locator("[data-save=svg]")))
        assert words <= {text.strip() for text in svg.itertext()}
        assert visitor.download(card.locator("[data-save=png]")).startswith(b"\x89PNG")


def test_the_menu_keeps_naming_the_method_on_show_when_others_are_added(visit):
    visitor = visit("tab=structure&n=5&methods=nmf,bethe").click("methods", "tap")
    assert visitor.control("method").input_value() == "nmf"
    card = visitor.page.locator(".card", has_text="Inferred J")
    assert b": Mean field" in visitor.download(card.locator("[data-save=svg]"))
