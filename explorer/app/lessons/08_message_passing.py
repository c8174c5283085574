from itertools import islice

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Lesson, Sketch, Slider
from explorer.app.teaching.scene import Scene, rms
from explorer.inverse.fit import Fit
from explorer.inverse.susceptibility import rounds
from explorer.model import pairs
from explorer.plots.theme import NEUTRAL, Style, style
from explorer.plots.traces import Axes, Trace

SLIDER = Slider("round", 1, 100)


def current(scene: Scene) -> Fit:
    """This round's estimate, or the last if the messages have already stopped."""
    return list(islice(rounds(scene.data), scene.round))[-1]


def couplings(scene: Scene) -> list[Trace]:
    goal, where = scene.outcome("bethe+dm").fit, pairs(scene.model.n)
    return [Trace("", goal.J[where], current(scene).J[where], style(Series("susp+dm")))]


def approach(scene: Scene) -> list[Trace]:
    fields = [fit.h for fit in islice(rounds(scene.data), int(SLIDER.high))]
    traces = []
    for key, label, look in (
        ("bethe", "to Bethe", Style(NEUTRAL, "circle", False, (6, 4))),
        ("bethe+dm", "to Bethe + dm", style(Series("bethe+dm"))),
    ):
        distances = np.array([rms(h - scene.outcome(key).fit.h) for h in fields])
        x = np.arange(1.0, len(fields) + 1)
        traces.append(Trace(label, x, distances, look, line=True, marks=False))
    return traces


def numbers(scene: Scene) -> dict[str, float]:
    fit, goal, where = current(scene), scene.outcome("bethe+dm").fit, pairs(scene.model.n)
    return {
        "round": scene.round,
        "J": rms((fit.J - goal.J)[where]),
        "h": rms(fit.h - goal.h),
        "truth": rms((fit.J - scene.model.J)[where]),
    }


LESSON = Lesson(
    heading="If susceptibility propagation converges, it arrives at Bethe with Λ",
    preset=Experiment(sigma=0.15, methods=("susp+dm", "bethe+dm")),
    control=SLIDER,
    text="""In each round, every spin tells its neighbours how it responds to a field, and the
    couplings are nudged to fit the correlations. No matrix is inverted. After round {round:d}, the
    couplings are {J} from those of Bethe with diagonal matching, and the fields {h}. The two share
    their equations (Eqs. 57 and 63), but at strong coupling the messages may never settle.""",
    question="Step through the rounds. Do enough of them reach the true couplings?",
    answer="No. They inherit Bethe's bias: the distance to the truth, now {truth}, stops falling.",
    numbers=numbers,
    plots=(
        Sketch(
            "The couplings, round by round",
            "Each point is a pair of spins. On the grey line the two methods agree.",
            Axes("J of Bethe + dm", "J of the messages", diagonal=True),
            couplings,
            caption="Round {round:d}: {J} apart",
        ),
        Sketch(
            "Distance of the messages' fields",
            "Root-mean-square distance to each method's fields. The grey line is this round.",
            Axes("round", "distance", log="y", gutter=True),
            approach,
            still=True,
            caption="They reach Bethe + dm, not plain Bethe",
            width=1.2,
        ),
    ),
    theory="susp",
    view={"round": 3},
)
