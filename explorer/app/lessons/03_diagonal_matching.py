import numpy as np

from explorer.analysis.experiment import Experiment
from explorer.app.teaching.lesson import Curve, Lesson, Live, Slider
from explorer.app.teaching.scene import Scene, ratio, slope

THEORIES = ("nmf", "tap", "bethe")
WEAK = (0.005, 0.01)


def slopes(scene: Scene, suffix: str) -> str:
    ends = [scene.at(sigma=sigma) for sigma in WEAK]
    found = [slope(WEAK, [end.outcome(key + suffix).error_h for end in ends]) for key in THEORIES]
    return ", ".join(f"{value:.0f}" if np.isfinite(value) else "–" for value in found)


def numbers(scene: Scene) -> dict[str, float | str]:
    plain, matched = scene.outcome("nmf"), scene.outcome("nmf+dm")
    return {
        "gain": ratio(plain.error_h, matched.error_h),
        "moved": np.abs(matched.fit.J - plain.fit.J).max(),
        "plain": slopes(scene, ""),
        "matched": slopes(scene, "+dm"),
        "fixed": slopes(scene.at(field_sigma=0.3), "+dm"),
    }


LESSON = Lesson(
    heading="Diagonal matching repairs the fields and leaves the couplings alone",
    preset=Experiment(sigma=0.15),
    control=Slider("sigma", 0.03, 0.5),
    text="""The couplings use only the off-diagonal of <i>C</i>⁻¹. Diagonal matching (dm) uses the
    diagonal too: it adds Λ<i>m</i> to each field, which makes mean field's {gain:.0f} times better.
    At weak coupling the error's slopes for mean field, TAP and Bethe rise from {plain} to
    {matched}. That needs <i>h</i> to shrink with σ, as here; at fixed <i>h</i> they are {fixed},
    with or without dm.""",
    question="Lower σ to 0.1, then halve it. Does matching gain more, or less?",
    answer="""More: two extra powers of σ make the gain about four times larger. It is now
    {gain:.0f}.""",
    numbers=numbers,
    plots=(
        Curve(
            "error_h",
            slope=": {:.1f}",
            caption="Slopes: {plain} without dm, and {matched} with it",
            width=1.7,
        ),
        Live("J", caption="dm moves <i>J</i> by {moved}"),
    ),
    theory="diagonal-matching",
)
