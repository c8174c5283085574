from dataclasses import replace

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Choice, Lesson, Live, Sketch
from explorer.app.teaching.scene import Scene
from explorer.plots.theme import NEUTRAL, Style, style
from explorer.plots.traces import Axes, Trace

LOOK = style(Series("bethe+dm"))
PRESET = Experiment(
    graph="chain",
    n=8,
    sigma=0.5,
    distribution="binary",
    field_sigma=0.1,
    methods=("bethe", "bethe+dm"),
)


def by_site(scene: Scene) -> list[Trace]:
    return [
        Trace("Bethe's Λ", scene.sites, scene.outcome("bethe+dm").fit.Lambda, LOOK),
        Trace("Eq. 48", scene.sites, scene.triangles(), Style(NEUTRAL, "circle", False, ())),
    ]


def by_length(scene: Scene) -> list[Trace]:
    """The chain, with a chord from its first site to each later one in turn."""
    chain = Scene(replace(PRESET, sigma=scene.experiment.sigma, seed=scene.experiment.seed))
    lengths = np.arange(3, PRESET.n + 1)
    loops = [chain.at(edits=((0, length - 1, 1),)) for length in lengths]
    sizes = [np.abs(loop.outcome("bethe+dm").fit.Lambda).max() for loop in loops]
    return [Trace("", lengths.astype(float), np.array(sizes), LOOK, line=True)]


def numbers(scene: Scene) -> dict[str, float]:
    Lambda, triangles = (np.abs(trace.y).max() for trace in by_site(scene))
    plain = scene.outcome("bethe")
    return {"J": plain.error_J, "h": plain.error_h, "Lambda": Lambda, "triangles": triangles}


LESSON = Lesson(
    heading="Bethe is exact on a tree, and its Λ sees short loops",
    preset=PRESET,
    control=Choice(
        "edits",
        "Close a loop of length",
        {"": "none", "1:8:1": "8", "1:6:1": "6", "1:4:1": "4", "1:3:1": "3"},
        "Add one chord from site 1. Clicking two sites of the graph adds any other.",
    ),
    text="""Bethe assumes that no influence comes back round a loop. On a tree that is so: nothing
    is left to match, and Λ vanishes. Its errors are now {J} in <i>J</i> and {h} in <i>h</i>. Close
    a loop, and Λ measures what comes back. Its leading term (Eq. 48) counts only triangles, and
    overshoots them at this strength. That term is now {triangles}, and Λ is {Lambda}.""",
    question="Close a triangle. Which sites get a Λ: all eight, or only three?",
    answer="Only the three on the loop. The tail is still a tree, and Bethe handles it exactly.",
    numbers=numbers,
    plots=(
        Live("graph", caption="Bethe's error in <i>J</i>: {J}"),
        Sketch(
            "Λ at each site",
            "What Bethe's Hessian lacks on its diagonal, and the triangle term of Eq. 48.",
            Axes("site i", "Λ", least=0.25),
            by_site,
            caption="Largest |Λ|: {Lambda}",
        ),
        Sketch(
            "Λ from one loop",
            "The largest |Λ| when one chord closes a loop of this length in the chain.",
            Axes("length of the loop", "largest |Λ|", log="y"),
            by_length,
            still=True,
            caption="The longer the loop, the fainter",
        ),
    ),
    theory="bethe",
)
