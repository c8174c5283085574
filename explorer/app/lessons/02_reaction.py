from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Lesson, Live, Sketch, Slider
from explorer.app.teaching.scene import Scene, ratio, rms
from explorer.plots.theme import style
from explorer.plots.traces import Axes, Trace


def shortfall(scene: Scene) -> list[Trace]:
    fit = scene.outcome("nmf").fit
    return [Trace("", scene.m * scene.reaction(fit.J), scene.model.h - fit.h, style(Series("nmf")))]


def numbers(scene: Scene) -> dict[str, float]:
    outcome, (trace,) = scene.outcome("nmf"), shortfall(scene)
    return {
        "J": ratio(outcome.error_J, scene.experiment.sigma),
        "h": ratio(outcome.error_h, scene.experiment.sigma),
        "gap": ratio(outcome.error_h, outcome.error_J),
        "explained": 1 - ratio(rms(trace.y - trace.x), rms(trace.y)),
    }


LESSON = Lesson(
    heading="Mean field gets the couplings roughly right, the fields badly wrong",
    preset=Experiment(sigma=0.2, methods=("nmf",)),
    control=Slider("sigma", 0.03, 0.4),
    text="""Mean field's couplings are off by {J:.0%} of σ, and its fields by {h:.0%}. A spin
    polarises its neighbours, and they push back. Mean field counts that echo as help from outside,
    and so infers too little field. Onsager's reaction term,
    <var>β<i>m<sub>i</sub></i>Σ<i><sub>j</sub> J<sub>ij</sub></i>²(1 − <i>m<sub>j</sub></i>²)</var>,
    takes the echo out. Adding it removes {explained:.0%} of the error.""",
    question="Weaken the couplings. Do the fields catch up with them?",
    answer="""No. Both errors fall as σ³, so the fields stay several times worse: now {gap:.1f}
    times.""",
    numbers=numbers,
    plots=(
        Live("J", caption="Couplings: off by {J:.0%}"),
        Live("h", caption="Fields: off by {h:.0%}"),
        Sketch(
            "What the fields lack",
            "Each point is a site. On the grey line, the reaction term is all that is missing.",
            Axes("reaction term", "true − inferred h", diagonal=True),
            shortfall,
            caption="The reaction term is {explained:.0%} of it",
        ),
    ),
    theory="free-energy",
)
