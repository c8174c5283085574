import pytest

from explorer.app.tabs.theory import source

_TYPESETTERS = (
    "performance.getEntriesByType('resource').filter((x) => /mathjax/.test(x.name)).length"
)


def offset(visitor, anchor):
    """How far a section is below the top of the page's scrolling part."""
    boxes = [visitor.page.locator(x).bounding_box() for x in (f"section#{anchor}", "main")]
    return boxes[0]["y"] - boxes[1]["y"]


def test_a_method_links_to_its_typeset_entry_and_back(visit):
    visitor = visit("n=4&methods=bethe", sweeps=False)
    page = visitor.page
    assert page.evaluate(_TYPESETTERS) == 0
    page.locator("a.method").first.click()
    page.locator("#bethe .tex svg").first.wait_for()
    visitor.settle()
    assert page.evaluate(_TYPESETTERS) == 1
    assert offset(visitor, "bethe") == pytest.approx(0, abs=2)

    assert page.locator(".tex > svg").count() == source().count("$`") + source().count("```math")
    # MathJax marks an error, but only colours an unknown command.
    assert page.locator('.tex [data-mjx-error], .tex [fill="red"]').count() == 0
    assert page.locator('.tex [data-mml-node="msqrt"]').count() == source().count(r"\sqrt")

    visitor.click("section", "mle")
    page.locator("#mle").get_by_role("link", name="prior").click()
    page.wait_for_url("**section=penalties*")
    assert offset(visitor, "penalties") == pytest.approx(0, abs=2)

    visitor.click("try", "tap")
    page.wait_for_url("**methods=tap,tap%2Bdm,tap%2Badaptive*")
    visitor.settle().page.locator("a.method").first.click()
    page.locator("#tap").wait_for()
    assert offset(visitor.settle(), "tap") == pytest.approx(0, abs=2)


def test_a_link_opens_at_its_section_on_a_phone(visit):
    visitor = visit("tab=theory&section=ratio", size=(390, 800))
    assert visitor.page.locator("#ratio").bounding_box()["y"] == pytest.approx(0, abs=2)
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390
