from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Curve, Lesson, Sketch, Slider
from explorer.app.teaching.scene import Scene, ratio, rms
from explorer.plots.theme import COLOURS, NEUTRAL, Style
from explorer.plots.traces import Axes, Trace

LOOKS = {
    True: ("true J", Style(COLOURS["nmf"], "star", True, ())),
    False: ("inferred J", Style(NEUTRAL, "diamond", True, ())),
}


def parting(scene: Scene) -> list[Trace]:
    traces = []
    for given, (label, look) in LOOKS.items():
        adaptive, dm = (scene.outcome(key, given).fit.Lambda for key in ("nmf+adaptive", "nmf+dm"))
        traces.append(Trace(label, scene.sites, adaptive - dm, look))
    return traces


def numbers(scene: Scene) -> dict[str, float]:
    inferred, (given_gap, inferred_gap) = scene.outcome("nmf+dm").error_h, parting(scene)
    return {
        "dm": ratio(scene.outcome("nmf+dm", given=True).error_h, inferred),
        "adaptive": ratio(scene.outcome("nmf+adaptive", given=True).error_h, inferred),
        "given_gap": rms(given_gap.y),
        "inferred_gap": rms(inferred_gap.y),
    }


LESSON = Lesson(
    heading="With Λ, true couplings give worse fields than inferred ones",
    preset=Experiment(sigma=0.1, couplings="both", methods=("nmf+dm", "nmf+adaptive")),
    control=Slider("sigma", 0.03, 0.5),
    text="""Hand mean field the true couplings, and the error of its matched fields is multiplied by
    {dm:.1f} (the paper's Fig. 1). The inferred couplings are wrong in a useful way: they absorb
    terms that the theory dropped. They also make the matched Hessian <i>C</i>⁻¹ itself, so
    Eq. 13 (adaptive) and Eq. 34 (dm) give one Λ. Only with given couplings do the two part.""",
    question="Raise σ to 0.4. Do the true couplings still lose?",
    answer="""With Eq. 34, usually. With Eq. 13 they usually win there: its factor is now
    {adaptive:.2g}.""",
    numbers=numbers,
    plots=(
        Curve(
            "error_h",
            {
                Series("nmf+dm"): "inferred J",
                Series("nmf+dm", given=True): "true J",
                Series("nmf+adaptive"): "",
                Series("nmf+adaptive", given=True): "",
            },
            slope=": slope {:.1f}",
            caption="The true <i>J</i> gives {dm:.1f} times the error",
            width=1.3,
        ),
        Sketch(
            "Eq. 13 against Eq. 34",
            "The difference between the two ways to match the diagonal, at each site.",
            Axes("site i", "Λ (Eq. 13) − Λ (Eq. 34)"),
            parting,
            caption="Gap: {inferred_gap} if inferred, {given_gap} if true",
        ),
    ),
    theory="diagonal-matching",
)
