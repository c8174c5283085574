"""What a lesson's file describes. It loads no Panel or Bokeh, so workers import it quickly."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from explorer.analysis.experiment import Experiment, Series
from explorer.app.teaching.scene import Scene
from explorer.plots.traces import Axes, Trace


@dataclass(frozen=True)
class Slider:
    """The control that moves one setting from `low` to `high`."""

    name: Literal["sigma", "beta", "n", "samples", "round"]
    low: float
    high: float

    @property
    def whole(self) -> bool:
        return self.name not in ("sigma", "beta")

    @property
    def symbol(self) -> str:
        return {"sigma": "σ", "beta": "β", "n": "N", "samples": "M", "round": "t"}[self.name]


@dataclass(frozen=True)
class Choice:
    """The control that picks one of `options`: a setting's text in a link, and its label."""

    name: str
    label: str
    options: Mapping[str, str]
    help: str


@dataclass(frozen=True, eq=False)
class Plot:
    """Its `caption` says what to see in it, and may hold the lesson's numbers."""

    _: KW_ONLY
    caption: str
    width: float = 1


@dataclass(frozen=True, eq=False)
class Live(Plot):
    """A plot of the current instance from the Explore tab, or the graph that a click edits."""

    name: Literal["J", "h", "Lambda", "graph"]


@dataclass(frozen=True, eq=False)
class Curve(Plot):
    """An error against the lesson's slider, over many instances.

    Each curve is named on the plot, by `labels` or else by its method; "" leaves it unnamed.
    `slope`, such as ": slope {:.1f}", adds its slope at the left end to each name.
    """

    name: Literal["error_J", "error_h"]
    labels: Mapping[Series, str] = field(default_factory=dict)
    slope: str = ""


@dataclass(frozen=True, eq=False)
class Network(Plot):
    """The graph that a method infers."""

    method: str


@dataclass(frozen=True, eq=False)
class Sketch(Plot):
    """A plot of the lesson's own. If it is `still`, it is not drawn again as the control moves."""

    title: str
    help: str
    axes: Axes
    draw: Callable[[Scene], Sequence[Trace]]
    still: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """`text`, `answer` and the captions are HTML, in which {name} is one of the `numbers`.

    `theory` is a section of the Theory tab. `view` holds settings other than the experiment's.
    """

    heading: str
    preset: Experiment
    control: Slider | Choice
    text: str
    question: str
    answer: str
    numbers: Callable[[Scene], Mapping[str, Any]]
    plots: Sequence[Plot]
    theory: str
    view: Mapping[str, Any] = field(default_factory=dict)

    def opening(self) -> dict[str, Any]:
        """The settings with which it starts."""
        return {"experiment": self.preset, **self.view}
