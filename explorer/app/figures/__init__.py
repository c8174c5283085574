"""The page's plots one at a time, computed at once, for notebooks."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from explorer.analysis.experiment import Experiment
from explorer.app.figures import fits, instances, sweeps
from explorer.app.figures.subjects import Drawn
from explorer.app.notebook import Output
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Root
from explorer.app.workers import Workers
from explorer.errors import InputError, choice


class Kind(NamedTuple):
    """`draw(kind, subject, **options)` takes the `options` named here."""

    title: str
    help: str
    draw: Callable[..., Drawn]
    options: tuple[str, ...] = ()


_SETTINGS = tuple(field.name for field in fields(Experiment))
_POINTS, _CURVES = ("residuals", *_SETTINGS), ("instances", *_SETTINGS)
_BAND = "The median and quartiles over instances. The bottom strip shows the share that failed."
KINDS = {
    "J": Kind("Couplings", "Each point is a pair of spins.", instances.against_truth, _POINTS),
    "h": Kind("Fields", "Each point is a site.", instances.against_truth, _POINTS),
    "Lambda": Kind("Matching terms", "Each point is a site.", instances.by_site, _SETTINGS),
    "Lambda-sites": Kind("Λ of one instance", "Each line is a site.", instances.signed, _SETTINGS),
    "C": Kind("Correlations", "Each point is a pair of spins.", instances.observed, _SETTINGS),
    "m": Kind("Means", "Each point is a site.", instances.observed, _SETTINGS),
    "recall": Kind(
        "Precision and recall", "Each line is traced by a threshold on |J|.", instances.recall,
        _SETTINGS,
    ),
    "error_J": Kind("Error in the couplings", _BAND, sweeps.curves, _CURVES),
    "error_h": Kind("Error in the fields", _BAND, sweeps.curves, _CURVES),
    "rms_Lambda": Kind("Size of Λ", _BAND, sweeps.curves, _CURVES),
    "time": Kind(
        "Error against time", "Large marks are nearest to the experiment's own setting.",
        sweeps.against_time, ("error",),
    ),
    "map": Kind(
        "The best method", "The marked cell is nearest to the experiment's own setting.",
        sweeps.winners, ("error",),
    ),
    "matrix": Kind("Couplings", "Each cell is a pair of variables.", fits.matrix),
    "network": Kind(
        "Network", "A wider line is a stronger coupling.", fits.network,
        ("errors", "threshold", "truth"),
    ),
}  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Plot(Output):
    """A Bokeh `figure`, shown with its legend and with `notes`, such as why a fit failed."""

    kind: Kind
    figure: Any
    notes: tuple[str, ...]

    @property
    def legend(self) -> list[str]:
        return [entry["label"] for entry in self.figure.tags[0]["legend"]]

    def view(self) -> Root:
        return Root(Session(Settings(), Workers(), lambda frame: frame()), "figure.html", plot=self)

    def __repr__(self) -> str:
        return f"<Plot {self.kind.title}: {', '.join(self.legend)}>"


def plot(kind: str, subject: Any = None, **options: Any) -> Plot:
    """One of the page's plots, for a notebook to show.

    - "J", "h", "Lambda", "Lambda-sites", "C", "m" and "recall" draw one instance of an
      `Experiment`, which keywords may describe or change.
    - "error_J", "error_h" and "rms_Lambda" draw an `Experiment` against σ, or a sweep's table.
    - "time" and "map" draw a sweep's table, of one parameter and of two.
    - "matrix" and "network" draw a `Fit` or an `IsingModel`.
    """
    entry = KINDS[choice("plot", kind, KINDS)]
    for name in options:
        if name not in entry.options:
            takes = ", ".join(entry.options) or "none"
            raise InputError(f"the {kind} plot has no option {name!r}: it takes {takes}")
    chart, notes = entry.draw(kind, subject, **options)
    return Plot(entry, chart.figure, tuple(filter(None, notes)))
