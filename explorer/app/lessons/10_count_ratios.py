from functools import lru_cache

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Curve, Lesson, Live, Sketch, Slider
from explorer.app.teaching.scene import Scene
from explorer.counting import merge_rows
from explorer.inverse.methods import TABLE
from explorer.model import Array
from explorer.plots.theme import NEUTRAL, Style, style
from explorer.plots.traces import Axes, Trace

OFTEN, MOST_POINTS = 30, 250


@lru_cache(maxsize=1)
def flips(scene: Scene) -> tuple[Array, Array, Array]:
    """For each spin and seen pattern of the others: the true β × local field, n₊ and n₋."""
    samples, model, found = scene.samples, scene.model, []
    for i in range(min(model.n, TABLE["ratio"].max_n)):
        others, up = np.delete(samples.spins, i, axis=1), samples.spins[:, i] > 0
        rows, plus = merge_rows(others, samples.counts * up)
        _, minus = merge_rows(others, samples.counts * ~up)
        found.append([model.beta * (model.h[i] + rows @ np.delete(model.J[i], i)), plus, minus])
    field, plus, minus = np.concatenate(found, axis=1)
    return field, plus, minus


def equations(scene: Scene) -> list[Trace]:
    (field, plus, minus), traces = flips(scene), []
    rarer = np.minimum(plus, minus)
    for label, kept, look in (
        ("one is rare", (rarer > 0) & (rarer < OFTEN), Style(NEUTRAL, "circle", False, ())),
        ("both seen often", rarer >= OFTEN, style(Series("ratio"))._replace(filled=True)),
    ):
        shown = np.flatnonzero(kept)[:: np.count_nonzero(rarer) // (2 * MOST_POINTS) + 1]
        traces.append(Trace(label, field[shown], np.log(plus[shown] / minus[shown]) / 2, look))
    return traces


def numbers(scene: Scene) -> dict[str, float | str]:
    _, plus, minus = flips(scene)
    outcome = scene.outcome("ratio")
    return {
        "J": outcome.error_J,
        "h": outcome.error_h,
        "plm": scene.outcome("plm").error_J,
        "paired": np.average(plus * minus > 0, weights=plus + minus),
        "status": "solved" if outcome.fit.ok else outcome.fit.status,
    }


LESSON = Lesson(
    heading="Count ratios give strong couplings and fields by linear algebra",
    preset=Experiment(n=6, sigma=0.75, samples=1_000_000, methods=("ratio", "plm")),
    control=Slider("n", 4, 18),
    text="""Take two patterns that differ only in spin <i>i</i>. In the ratio of their counts
    <i>Z</i> cancels: <var>½ ln(<i>n</i>₊/<i>n</i>₋)</var> =
    <var>β(<i>h<sub>i</sub></i> + Σ<i><sub>j</sub> J<sub>ij</sub>s<sub>j</sub></i>)</var>,
    a linear equation. Least squares gives <i>J</i> to {J} and
    <i>h</i> to {h}; PLM gives <i>J</i> to {plm}. It works while both patterns are seen often. (The
    method is reconstructed from its paper's abstract.)""",
    question="Raise <i>N</i>, with the same million samples. What runs out?",
    answer="""Partners: patterns double with each spin. Now {paired:.0%} of the data have one.
    Ratios fall behind PLM, and often fail.""",
    numbers=numbers,
    plots=(
        Sketch(
            "One equation for each flip",
            "Each point is a pair of patterns one flip apart. Rare means seen under"
            f" {OFTEN} times.",
            Axes("true β × local field", "½ ln(n₊/n₋)", diagonal=True),
            equations,
            caption="{paired:.1%} of the data have a partner",
        ),
        Live("J", caption="Ratios: {status}, Δ<i>J</i> = {J}"),
        Curve(
            "error_J",
            {Series("ratio"): "", Series("plm"): ""},
            caption="As good as PLM while <i>N</i> is small",
        ),
    ),
    theory="ratio",
)
