import numpy as np

from explorer.analysis.experiment import Experiment
from explorer.app.teaching.lesson import Lesson, Live, Network, Slider
from explorer.app.teaching.scene import Scene, ratio


def numbers(scene: Scene) -> dict[str, float]:
    true, apart = np.abs(scene.model.J), np.triu(scene.model.J == 0, 1)
    pair, bethe = (np.abs(scene.outcome(key).fit.J[apart]) for key in ("independent-pair", "bethe"))
    return {
        "edges": np.count_nonzero(true) // 2,
        "invented": np.count_nonzero(pair > 0.1 * true.max()),
        "largest": ratio(pair.max(initial=0), true.max()),
        "bethe": bethe.max(initial=0),
    }


LESSON = Lesson(
    heading="Correlation is not coupling",
    preset=Experiment(
        graph="chain",
        n=8,
        sigma=0.7,
        distribution="binary",
        field_sigma=0.1,
        methods=("independent-pair", "bethe"),
    ),
    control=Slider("sigma", 0.1, 1.5),
    text="""Only neighbours on this chain are coupled, but influence passes along it, so distant
    spins are correlated too. Solving each pair as if it were alone mistakes that for coupling: it
    invents {invented:d} edges above a tenth of the true strength. Bethe inverts the whole
    correlation matrix, which explains them away: its largest false coupling is {bethe}.""",
    question="Stronger couplings give a clearer signal. Will raising σ remove the false edges?",
    answer="""No, it adds more, as correlations reach further. The largest is now {largest:.0%}
    of a true coupling.""",
    numbers=numbers,
    plots=(
        Live("graph", caption="{edges:d} real edges"),
        Network("independent-pair", caption="{invented:d} invented edges"),
        Live("J", caption="False couplings pile up at true <i>J</i> = 0"),
    ),
    theory="independent-pair",
)
