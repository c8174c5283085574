from dataclasses import replace
from functools import lru_cache

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Lesson, Sketch, Slider
from explorer.app.teaching.scene import Scene, ratio, rms
from explorer.inverse.methods import HIGHEST_ORDER, TABLE
from explorer.inverse.plefka import all_orders
from explorer.model import Array
from explorer.plots.theme import COLOURS, Style, style
from explorer.plots.traces import Axes, Trace

ORDERS = np.arange(1.0, HIGHEST_ORDER + 1)
SLIDER = Slider("sigma", 0.1, 0.8)
INSTANCES = 11


@lru_cache(maxsize=2)
def errors(experiment: Experiment, key: str) -> Array:
    """Δh at each order: the median over instances, since one alone zigzags."""
    if experiment.n > TABLE[key].max_n:
        return np.full(len(ORDERS), np.nan)
    rows = []
    for instance in range(INSTANCES):
        model = experiment.model(instance)
        fits = all_orders(experiment.data(model, instance), key, model.J)
        rows.append([rms(fit.h - model.h) if fit.ok else np.inf for fit in fits])
    return np.median(rows, axis=0)


def by_order(scene: Scene) -> list[Trace]:
    return [
        Trace(label, ORDERS, errors(scene.experiment, key), style(Series(key, True)), line=True)
        for key, label in (("plefka", "hollow: without Λ"), ("plefka+dm", "filled: with Λ"))
    ]


def by_sigma(scene: Scene) -> list[Trace]:
    sigmas = np.geomspace(SLIDER.low, SLIDER.high, 10)
    table = np.array([errors(replace(scene.experiment, sigma=x), "plefka") for x in sigmas])
    looks = {k: Style(COLOURS[x], "circle", True, ()) for k, x in ((2, "tap"), (8, "rise"))}
    return [Trace(f"order {k}", sigmas, table[:, k - 1], looks[k], line=True) for k in looks]


def numbers(scene: Scene) -> dict[str, float | str]:
    plain, matched = (trace.y for trace in by_order(scene))
    gain = ratio(plain[1], plain[-1])
    return {
        "second": plain[1],
        "last": plain[-1],
        "factor": max(gain, 1 / gain),
        "verdict": "better" if gain > 1 else "worse",
        "gap": abs(float(matched[0]) - float(matched[1])),
    }


LESSON = Lesson(
    heading="The Plefka series converges at weak coupling and diverges at strong",
    preset=Experiment(n=8, sigma=0.1, methods=("plefka", "plefka+dm")),
    control=SLIDER,
    text="""Mean field and TAP are orders 1 and 2 of a power series in <i>J</i>. Given the true
    couplings, the fields' median error is {second} at order 2 and {last} at order 8. Matching
    restores each dropped term that is linear in the spin's <var>1 − <i>m</i>²</var> (Eq. 36). All
    of order 2 is, so with Λ the errors of orders 1 and 2 differ by {gap}.""",
    question="Raise σ to 0.6. Which order gives the best fields?",
    answer="""A low one, usually the second or third. Beyond it the terms grow, and the error with
    them.""",
    numbers=numbers,
    plots=(
        Sketch(
            "Error in the fields, order by order",
            f"The median over {INSTANCES} instances, given the true couplings.",
            Axes("order", "Δh", log="y"),
            by_order,
            caption="Order 8 is {factor} times {verdict} than order 2",
        ),
        Sketch(
            "A low and a high order against σ",
            f"The median over {INSTANCES} instances, without Λ. The grey line is the slider's σ.",
            Axes("σ", "Δh", log="xy", gutter=True),
            by_sigma,
            still=True,
            caption="Past the crossing, more terms do harm",
        ),
    ),
    theory="plefka",
)
