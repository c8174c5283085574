from explorer.analysis.experiment import Experiment
from explorer.app.teaching.lesson import Lesson, Sketch, Slider
from explorer.app.teaching.scene import Scene, ratio, rms
from explorer.plots.theme import COLOURS, NEUTRAL, Style, style
from explorer.plots.traces import Axes, Trace

FIRST, SECOND = (Style(colour, "circle", False, ()) for colour in (COLOURS["bethe"], NEUTRAL))


def matched(scene: Scene, key: str, label: str) -> Trace:
    outcome = scene.outcome(key, given=True)
    return Trace(label, scene.sites, outcome.fit.Lambda, style(outcome.series))


def mean_field(scene: Scene) -> list[Trace]:
    reaction, triangles = scene.reaction(scene.model.J), scene.triangles()
    return [
        matched(scene, "nmf+adaptive", "mean field's Λ"),
        Trace("Onsager term", scene.sites, reaction, FIRST, line=True, marks=False),
        Trace("triangle term", scene.sites, triangles, SECOND, line=True, marks=False),
    ]


def tap(scene: Scene) -> list[Trace]:
    model, m = scene.model, scene.m
    third_order = scene.triangles() + 4 * model.beta**2 * m * (model.J**3 @ (m * (1 - m * m)))
    return [
        matched(scene, "tap+adaptive", "TAP's Λ"),
        Trace("Eq. 31", scene.sites, third_order, FIRST, line=True, marks=False),
    ]


def numbers(scene: Scene) -> dict[str, float]:
    Lambda, reaction, triangles = (trace.y for trace in mean_field(scene))
    of_tap, third_order = (trace.y for trace in tap(scene))
    return {
        "one_term": ratio(rms(Lambda - reaction), rms(Lambda)),
        "two_terms": ratio(rms(Lambda - reaction - triangles), rms(Lambda)),
        "smaller": ratio(rms(Lambda), rms(of_tap)),
        "tap": ratio(rms(of_tap - third_order), rms(of_tap)),
    }


LESSON = Lesson(
    heading="At weak coupling, Λ is mostly the Onsager term",
    preset=Experiment(sigma=0.1, couplings="true", methods=("nmf+adaptive", "tap+adaptive")),
    control=Slider("sigma", 0.01, 0.4),
    text="""Matching rediscovers what a theory left out. Given the true couplings, Eq. 21 expands
    mean field's Λ. Its first term, Onsager's
    <var>βΣ<i><sub>j</sub> J<sub>ij</sub></i>²(1 − <i>m<sub>j</sub></i>²)</var>,
    misses by {one_term:.1%}; adding triangles leaves {two_terms:.1%}.
    TAP already has the Onsager term, so its Λ is {smaller:.1f} times smaller and starts at third
    order (Eq. 31).""",
    question="Eq. 31 fits TAP's Λ only roughly. Will lowering σ help?",
    answer="""Yes. What it omits is of fourth order, so the miss falls in step with σ. It is now
    {tap:.0%}.""",
    numbers=numbers,
    plots=(
        Sketch(
            "Mean field's Λ and the terms of Eq. 21",
            "The marks are Λ from Eq. 13. The lines are the first two terms of its expansion.",
            Axes("site i", "Λ"),
            mean_field,
            caption="The Onsager term alone is within {one_term:.1%}",
        ),
        Sketch(
            "TAP's Λ and Eq. 31",
            "The marks are Λ from Eq. 13. The line is its expansion to third order.",
            Axes("site i", "Λ"),
            tap,
            caption="{smaller:.1f} times smaller; Eq. 31 is within {tap:.0%}",
        ),
    ),
    theory="why-matching-works",
)
