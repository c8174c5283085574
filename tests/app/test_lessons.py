"""The form of every lesson, and the tab that shows them."""

import asyncio
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.analysis.experiment import Experiment
from explorer.app import address
from explorer.app.lessons import LESSONS
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.tabs import lessons
from explorer.app.teaching.lesson import Sketch, Slider
from explorer.app.teaching.prose import write
from explorer.app.teaching.scene import Scene
from explorer.app.teaching.study import still_sketches, study
from explorer.plots.labels import LINE
from explorer.plots.theme import Style
from explorer.plots.trace_chart import TraceChart
from explorer.plots.traces import Axes, Trace

MANUAL = Path(__file__).parents[2] / "docs" / "teaching.md"
each_lesson = pytest.mark.parametrize("slug", LESSONS)


class InProcess:
    """Workers that run each job at once, except the sweeps, which these tests do not read."""

    async def run(self, lane, function, *arguments, key=None):
        return [] if function.__name__ == "run_instances" else function(*arguments)


def visit(query, *messages):
    """Open the tab, and use its controls or the lesson's. Returns the session and the tab."""

    async def run():
        session = Session(address.parse(f"tab=lessons&{query}")[0], InProcess())
        tab = lessons.build(session)
        session.on_show = tab.followers
        session.refresh()
        await session.settled()
        for number, (name, value) in enumerate(messages, 1):
            tab._handle_msg({"name": name, "value": value, "number": number})
            await session.settled()
        return session, tab

    return asyncio.run(run())


def page_of(tab):
    return tab.slots[0].content


def words(lesson, numbers):
    parts = [lesson.text, lesson.question, lesson.answer, *(x.caption for x in lesson.plots)]
    return " ".join(write(part, numbers).striptags() for part in parts)


def stops(control):
    if isinstance(control, Slider):
        return [str(control.low), str(control.high)]
    return list(control.options)


@each_lesson
def test_a_lesson_is_short_and_is_listed_in_the_manual(slug):
    lesson = LESSONS[slug]
    assert len(words(lesson, lesson.numbers(Scene(lesson.preset))).split()) < 150
    assert "?" in lesson.question and 2 <= len(lesson.plots) <= 3
    assert f'id="{lesson.theory}"' in MANUAL.with_name("methods.md").read_text(encoding="utf-8")
    assert f"`{slug}` | {lesson.heading} |" in MANUAL.read_text(encoding="utf-8")


@each_lesson
def test_a_lessons_numbers_follow_its_control(slug):
    control, texts = LESSONS[slug].control, set()
    for stop in stops(control):
        session, tab = visit(f"lesson={slug}", (control.name, stop))
        assert session.notices == () and not page_of(tab).values["strayed"]
        texts.add(page_of(tab).parts["text"])
    assert len(texts) == len(stops(control))


@each_lesson
@pytest.mark.parametrize(
    "experiment",
    [
        Experiment(n=2, methods=(), field_sigma=0),
        Experiment(n=7, sigma=10, beta=100),
        Experiment(n=13, graph="tree", samples=10),
        Experiment.of(explorer.generate(n=5)),
    ],
    ids=["tiny", "frozen", "few samples", "own model"],
)
def test_a_lesson_survives_any_experiment_that_it_is_left_with(slug, experiment):
    lesson, found = LESSONS[slug], study(experiment, slug, 500)
    assert not re.search(r"\b(nan|inf)\b", words(lesson, found.numbers))
    for place, traces in (found.sketches | still_sketches(experiment, slug)).items():
        chart = TraceChart("plot", lesson.plots[place].axes)
        chart.show(traces)
        for span in (chart.figure.x_range, chart.figure.y_range):
            assert -np.inf < span.start < span.end < np.inf


@each_lesson
def test_a_lessons_link_opens_its_preset_and_a_full_link_keeps_its_values(slug):
    session, _ = visit(f"lesson={slug}")
    assert session.settings.experiment == LESSONS[slug].preset
    assert all(session.settings.get(name) == x for name, x in LESSONS[slug].view.items())
    moved = session.settings.changed(seed=5, sigma=0.11, round=7)
    assert visit(address.to_query(moved))[0].settings == moved


def test_a_link_to_a_lesson_may_spell_out_the_default_experiment():
    session, tab = visit(address.to_query(Settings(lesson="correlation")))
    assert session.settings.experiment == Experiment()
    assert page_of(tab).values["strayed"]


def test_the_contents_leave_the_experiment_alone_and_an_unknown_lesson_says_so():
    session, tab = visit("n=5&lesson=nothing")
    assert session.settings.experiment == Experiment(n=5) and page_of(tab) is None
    assert "unknown lesson 'nothing'" in address.parse("lesson=nothing")[1][0]


def test_stepping_opens_each_lessons_preset_and_stops_at_the_ends():
    first, second, *_, last = LESSONS
    forward, back = ("step", "1"), ("step", "-1")
    session, _ = visit("", back, forward, ("sigma", "0.3"), ("pin", "n=4"), forward)
    assert session.settings == Settings(LESSONS[second].preset, tab="lessons", lesson=second)
    assert visit(f"lesson={last}", forward)[0].settings.lesson == last
    assert visit(f"lesson={first}", back)[0].settings.lesson == ""


def test_a_lesson_can_try_another_instance_and_be_reset():
    preset = LESSONS["reaction"].preset
    session, _ = visit("lesson=reaction", ("new", ""))
    assert session.settings.experiment == replace(preset, seed=preset.seed + 1)
    session, _ = visit("lesson=reaction&n=5", ("reset", ""))
    assert session.settings.experiment == preset


def test_a_failed_fit_says_why_in_a_lesson():
    _, tab = visit("lesson=diagonal-matching", ("sigma", "0.5"))
    assert "no real solution" in page_of(tab).parts["failure"]
    assert visit("lesson=diagonal-matching")[1].slots[0].content.parts["failure"] == ""


def test_a_pin_leaves_a_ghost_in_a_lessons_own_plot():
    pin = address.text_of(Settings(pin=LESSONS["onsager"].preset), "pin")
    _, tab = visit("lesson=onsager", ("pin", pin), ("sigma", "0.05"))
    ghost = page_of(tab).slots[0].object.select_one({"name": "ghost"}).data["y"]
    plot = LESSONS["onsager"].plots[0]
    assert isinstance(plot, Sketch)
    assert ghost[:16] == pytest.approx(plot.draw(Scene(LESSONS["onsager"].preset))[0].y)


@pytest.mark.parametrize(
    ("slug", "name", "value"), [("message-passing", "round", "9"), ("temperature", "beta", "2")]
)
def test_a_lessons_script_gives_the_numbers_on_the_page(slug, name, value):
    _, tab = visit(f"lesson={slug}", (name, value))
    exec(tab.script(), scope := {})
    assert write(LESSONS[slug].text, scope["numbers"]) == page_of(tab).parts["text"]


def test_a_lessons_numbers_stay_text_and_a_failure_is_a_dash():
    found = write("<i>{a}</i> {b:.0%} {c} {d}", {"a": "<b>", "b": np.inf, "c": -2e-5, "d": 1e-15})
    assert found.startswith('<i><b class="computed">&lt;b&gt;</b></i>')
    assert found.striptags() == "<b> – −2.0×10−5 0"


def test_labels_of_lines_that_end_together_are_moved_apart():
    chart, x = TraceChart("plot", Axes("x", "y", gutter=True)), np.arange(3.0)
    chart.show([Trace(name, x, x, Style("red", "circle", True, ()), line=True) for name in "abc"])
    labels, span = chart.figure.select_one({"name": "labels"}).data, chart.figure.y_range
    assert np.diff(labels["y"]) / (span.end - span.start) == pytest.approx(LINE, rel=1e-4)
    assert (labels["x"] > 2).all() and (labels["y"] < span.end).all()


def test_the_manuals_new_lesson_is_found_by_adding_its_file(tmp_path):
    package = shutil.copytree(Path(explorer.__file__).parent, tmp_path / "explorer")
    (source,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (package / "app/lessons/99_more_samples.py").write_text(source, encoding="utf-8")
    check = (
        "from explorer.app.teaching.study import LESSONS, study\n"
        "*_, slug = LESSONS\n"
        "print(slug, study(LESSONS[slug].preset, slug, 1).numbers['error'] < 0.1)"
    )
    ran = subprocess.run([sys.executable, "-c", check], cwd=tmp_path, capture_output=True)
    assert ran.stdout.split() == [b"more-samples", b"True"], ran.stderr
