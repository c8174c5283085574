"""The sidebar, which sets the experiment."""

from dataclasses import replace
from typing import Any

from explorer.analysis.experiment import Experiment
from explorer.app import address
from explorer.app.cost import max_samples
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.views.graph import GraphView
from explorer.forward.exact import MAX_EXACT
from explorer.forward.graphs import WITH_DEGREE
from explorer.inverse.methods import MATCHINGS, THEORIES

GRAPH_LABELS = {
    "complete": "Complete (SK)",
    "chain": "Chain",
    "ring": "Ring",
    "tree": "Tree",
    "lattice": "Square lattice",
    "regular": "Random regular",
    "erdos-renyi": "Erdős–Rényi",
    "scale-free": "Scale-free",
}


def build(session: Session) -> Sheet:
    sheet = Sheet(
        session,
        "controls.html",
        graphs=GRAPH_LABELS,
        with_degree=",".join(WITH_DEGREE),
        theories=THEORIES,
        matchings=MATCHINGS,
        drawing=GraphView(session).sheet,
    )

    def current() -> Experiment:
        return session.settings.experiment

    def choose_data(kind: str) -> None:
        if kind == "exact" and current().n > MAX_EXACT:
            session.notify(f"Exact statistics go up to N = {MAX_EXACT}. Lower N first.")
        else:
            session.change(samples=None if kind == "exact" else address.DEFAULT_SAMPLES)

    def drop_own_model(_: Any) -> None:
        default = Experiment()
        model = {name: getattr(default, name) for name in ("n", "sigma", "beta", "edits")}
        session.change(experiment=replace(current(), template=None, **model))

    def derived(settings: Settings) -> dict[str, Any]:
        experiment = settings.experiment
        return {
            "data": "exact" if experiment.samples is None else "samples",
            "most_samples": max_samples(experiment.n),
            "own": experiment.template is not None,
            "others": any(s.method.family not in THEORIES for s in experiment.series()),
        }

    sheet.on("data", choose_data)
    sheet.on("new", lambda _: session.change(seed=(current().seed + 1) % 2**32, edits=()))
    sheet.on("random", drop_own_model)
    sheet.follow(derived, lambda settings: sheet.set(**derived(settings)))
    return sheet
