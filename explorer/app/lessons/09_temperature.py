from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.lesson import Curve, Lesson, Live, Slider
from explorer.app.teaching.scene import Scene, ratio
from explorer.counting import merge_rows


def numbers(scene: Scene) -> dict[str, float]:
    samples = scene.samples
    _, counts = merge_rows(samples.spins, samples.counts)
    return {
        "samples": samples.size,
        "patterns": len(counts),
        "commonest": counts.max() / samples.size,
        "error": ratio(scene.outcome("plm").error_J, scene.experiment.sigma),
    }


LESSON = Lesson(
    heading="Too hot, and noise hides the couplings; too cold, and the spins freeze",
    preset=Experiment(sigma=0.2, seed=2, samples=10_000, methods=("plm",)),
    control=Slider("beta", 0.1, 6),
    text="""Pseudo-likelihood (PLM) is exact given endless data, so its error here, {error:.0%} of
    σ, comes from having only {samples:,d} samples. Hot spins flip almost at random: the signal
    β<i>J</i> sinks into the noise, and the error grows as 1/β. The data now hold {patterns:,d}
    different patterns, and the commonest makes up {commonest:.1%} of them.""",
    question="Cooling strengthens every correlation. Is the coldest setting the best?",
    answer="""No. Frozen spins repeat a few patterns, and a spin that never flips reveals little.
    The best β is in between.""",
    numbers=numbers,
    plots=(
        Live("graph", caption="{patterns:,d} different patterns seen"),
        Live("J", caption="Off by {error:.0%}"),
        Curve("error_J", {Series("plm"): ""}, caption="← too hot · too cold →"),
    ),
    theory="plm",
    view={"spins": True},
)
