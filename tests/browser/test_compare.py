from pathlib import Path
from xml.etree import ElementTree

import pytest
from numpy.testing import assert_allclose

from explorer.files.rows import from_bytes

METHODS = ("bethe+dm", "ratio", "plm")


def saved_words(visitor):
    card = visitor.page.locator(".card:visible")
    assert visitor.download(card.locator("[data-save=png]")).startswith(b"\x89PNG")
    svg = ElementTree.fromstring(visitor.download(card.locator("[data-save=svg]")))
    return {text.strip() for text in svg.itertext()}


def test_three_methods_are_compared_over_samples_and_a_long_run_is_cancelled(visit):
    visitor = visit("tab=compare&n=8&instances=4&methods=bethe%2Bdm,ratio,plm")
    rows = from_bytes(visitor.download(visitor.control("csv")))
    medians = rows.groupby(["method", "samples"]).error_J.median()
    for method, line in zip(METHODS, visitor.plotted("comparison", "lines")["y"], strict=True):
        assert_allclose(line[2:], medians[method].iloc[2:], rtol=1e-5)
    assert medians["plm", 10**6] < medians["bethe+dm", 10**6] / 2
    assert "lowest ΔJ" in visitor.text("outcome") and "could use only" in visitor.text("notes")
    assert {"PLM", "noise floor (Cramér-Rao)"} <= saved_words(visitor)
    visitor.click("against", "time")
    assert "times as long" in visitor.text("more")
    assert {"PLM", "computing time (ms)"} <= saved_words(visitor)

    for name, value in (("n", "18"), ("instances", "100")):
        visitor.control(name, "[type=text]").fill(value)
        visitor.control(name, "[type=text]").press("Enter")
    visitor.page.locator('[data-part="size"]', has_text="of 100 instances").wait_for()
    while float(visitor.control("progress").get_attribute("value")) < 0.01:
        visitor.page.wait_for_timeout(50)
    visitor.click("cancel")
    kept = from_bytes(visitor.download(visitor.control("csv")))
    assert visitor.text("kept").startswith(f"Cancelled after {len(kept):,} of")
    assert visitor.control("again").is_visible()


def test_a_click_on_the_map_loads_its_setting_and_a_file_opens(visit):
    visitor = visit("tab=compare&versus=map&n=5&instances=3&methods=bethe%2Bdm,nmf")
    visitor.page.mouse.click(*visitor.position("map", 8, 1))
    visitor.settle()
    assert (visitor.value("sigma"), visitor.value("samples")) == (pytest.approx(1), 1000)
    assert {"Bethe + dm", "σ", "current setting"} <= saved_words(visitor)

    path = Path(__file__).parents[1] / "fixtures" / "sweep-1.csv"
    visitor.page.locator("[name=sweep]").set_input_files(path)
    visitor.control("look").select_option("samples")
    visitor.settle()
    assert "16 rows" in visitor.text("about")
    assert {"Mean field + dm", "1,000", "∞"} <= saved_words(visitor)
