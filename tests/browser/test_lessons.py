from urllib.parse import parse_qs, urlsplit

from explorer.app.lessons import LESSONS
from explorer.app.teaching.lesson import Slider

PROJECTOR = (1280, 720)


def heading(visitor):
    return visitor.text("heading")


def overflow(page):
    return page.locator("main").evaluate("(x) => x.scrollHeight - x.clientHeight")


def test_a_clicker_walks_every_lesson_and_each_control_moves_its_numbers(visit):
    visitor = visit("tab=lessons&present=1", size=PROJECTOR, sweeps=False)
    page = visitor.page
    for place, lesson in enumerate(LESSONS.values()):
        page.keyboard.press(("ArrowRight", "PageDown")[place % 2])
        assert heading(visitor.settle()) == lesson.heading
        before, control = visitor.text("text"), lesson.control
        answer = page.locator('[data-part="answer"]')
        assert "…" not in before and not answer.is_visible()
        page.get_by_text("Answer", exact=True).click()
        # The control comes last, so that the next key shows that it has let go.
        if isinstance(control, Slider):
            visitor.drag(control.name, 0.4)
        else:
            visitor.click(control.name, list(control.options)[-1])
        assert visitor.text("text") != before and answer.is_visible()
        assert overflow(page) == 0
        caption, text = (page.locator(x).first.bounding_box() for x in (".caption", ".predict"))
        assert caption["y"] + caption["height"] <= text["y"]
        heights = [plot.bounding_box()["height"] for plot in page.locator(".exhibit .plot").all()]
        assert len(heights) == len(lesson.plots) and min(heights) > 280
    page.keyboard.press("PageUp")
    assert heading(visitor.settle()) == list(LESSONS.values())[-2].heading


def test_a_chord_clicked_into_a_lesson_goes_on_to_the_explorer(visit):
    visitor = visit("tab=lessons&lesson=loops", size=PROJECTOR, sweeps=False)
    page = visitor.page
    assert abs(visitor.plotted("loops-2", "marks")["y"]).max() < 1e-9
    for site in (4, 6):
        page.locator(".lesson").get_by_role("button", name=f"Site {site}").click()
        visitor.settle()
    Lambda = visitor.plotted("loops-2", "marks")["y"][:8]
    assert list((abs(Lambda) > 0.05).nonzero()[0] + 1) == [4, 5, 6]
    page.get_by_role("button", name="Open in the explorer").click()
    page.wait_for_url("**edits=4:6:1*")
    visitor.settle()
    assert (visitor.value("n"), visitor.value("sigma")) == (8, 0.5)
    assert abs(visitor.plotted("Lambda")["y"] - Lambda).max() < 1e-6
    assert parse_qs(urlsplit(page.url).query)["lesson"] == ["loops"]


def test_the_slopes_are_written_on_the_lessons_curves(visit):
    visitor = visit("tab=lessons&lesson=diagonal-matching", size=PROJECTOR)
    labels = dict(text.split(": ") for text in visitor.plotted("error_h", "labels")["text"])
    names = [name + suffix for suffix in ("", " + dm") for name in ("Mean field", "TAP", "Bethe")]
    assert [round(float(labels[name])) for name in names] == [3, 4, 4, 5, 6, 6]
