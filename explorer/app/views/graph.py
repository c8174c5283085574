"""A drawing of the model's graph. A click edits the model, and its spins can be set flipping."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from explorer.analysis.experiment import Experiment
from explorer.app import address
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.errors import InputError, whole
from explorer.model import IsingModel, pairs
from explorer.plots.graph import draw_graph


def _scales_with_sigma(experiment: Experiment) -> bool:
    return experiment.template is not None or (
        not experiment.mean and experiment.field_sigma is None
    )


def _shape(experiment: Experiment) -> dict[str, Any]:
    """What the drawing depends on: it shows sizes relative to the largest."""
    ignored = ["beta", "methods", "couplings", "samples", "l1", "l2", "order"]
    return vars(experiment) | dict.fromkeys(ignored + ["sigma"] * _scales_with_sigma(experiment))


class GraphView:
    """The selection is a site (i, i), to edit its field, or a pair (i, j), for its coupling."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._selected: tuple[int, int] | None = None
        self._sliding = False  # one drag is one step to undo
        self.sheet = sheet = Sheet(session, "graph.html")
        sheet.follow(lambda s: (_shape(s.experiment), self._selection()), self._draw)
        sheet.follow(lambda s: self._selection() and s.experiment, self._show_editor)
        sheet.follow(lambda s: s.spins and _shape(s.experiment), self._send_model)
        sheet.follow(
            lambda s: s.spins and (s.experiment.beta, s.experiment.sigma), self._send_scale
        )
        sheet.on("pick", self._pick)
        sheet.on("strength", self._slide)
        sheet.on("remove", lambda _: self._edit(0.0, then_select=None))
        sheet.on("undo", self._undo)
        sheet.on("done", lambda _: self._select(None))

    def _selection(self) -> tuple[int, int] | None:
        inside = self._selected and max(self._selected) < self._session.settings.experiment.n
        return self._selected if inside else None

    def _draw(self, settings: Settings) -> None:
        experiment = settings.experiment
        model = experiment.model()
        svg = draw_graph(model, _unedited(experiment), self._selection())
        self.sheet.fill(drawing=Markup(svg), caption=_caption(model))
        self.sheet.set(edited=bool(experiment.edits))

    def _show_editor(self, settings: Settings) -> None:
        self.sheet.set(editing=bool(selection := self._selection()))
        if selection:
            (i, j), model = selection, settings.experiment.model()
            name = "<i>h</i><sub>{0}</sub>" if i == j else "<i>J</i><sub>{0},{1}</sub>"
            self.sheet.fill(target=Markup(name).format(i + 1, j + 1))
            self.sheet.set(strength=f"{model.h[i] if i == j else model.J[i, j]:.3g}")

    def _send_model(self, settings: Settings) -> None:
        experiment = settings.experiment
        if _scales_with_sigma(experiment):
            experiment = replace(experiment, sigma=1.0)
        self.sheet.fill(model=json.dumps(_sparse(experiment.model()) if settings.spins else None))

    def _send_scale(self, settings: Settings) -> None:
        experiment = settings.experiment
        self.sheet.set(
            scale=experiment.beta * (experiment.sigma if _scales_with_sigma(experiment) else 1)
        )

    def _select(self, selection: tuple[int, int] | None) -> None:
        self._selected, self._sliding = selection, False
        self._session.refresh()

    def _pick(self, value: str) -> None:
        """An edge selects itself. A second site selects the pair, and joins it if it is not."""
        experiment, before = self._session.settings.experiment, self._selection()
        i, j = (whole("a site", int(site), 0, experiment.n - 1) for site in value.split(","))
        if (i, j) == before:
            self._select(None)
        elif i == j and before and before[0] == before[1]:
            i, j = sorted((i, before[0]))
            self._select((i, j))
            if not experiment.model().J[i, j]:
                self._edit(experiment.sigma, then_select=(i, j))
        else:
            self._select((i, j))

    def _slide(self, text: str) -> None:
        settings = self._session.settings
        value = address.parse_number("the value", text, -10, 10)
        if self._sliding and settings.experiment.edits:
            self._session.settings = settings.changed(edits=settings.experiment.edits[:-1])
        self._edit(value, then_select=self._selected)
        self._sliding = True

    def _edit(self, value: float, then_select: tuple[int, int] | None) -> None:
        experiment = self._session.settings.experiment
        if selection := self._selection():
            if len(experiment.edits) >= address.MAX_EDITS:
                raise InputError(f"A link holds at most {address.MAX_EDITS} edits.")
            edit = (*selection, float(f"{value / experiment.sigma:.6g}"))
            self._selected, self._sliding = then_select, False
            self._session.change(edits=(*experiment.edits, edit))

    def _undo(self, _: Any) -> None:
        self._sliding = False
        self._session.change(edits=self._session.settings.experiment.edits[:-1])


def _unedited(experiment: Experiment) -> tuple[str, int, float, int] | None:
    """The graph that sets the sites' places, so that an edit does not move them."""
    if experiment.template is not None:
        return None
    return experiment.graph, experiment.n, experiment.degree, experiment.seed


def _sparse(model: IsingModel) -> dict[str, list[Any]]:
    i, j = pairs(model.n)
    (edges,) = model.J[i, j].nonzero()
    columns = {"i": i[edges], "j": j[edges], "J": model.J[i, j][edges].round(4), "h": model.h}
    return {name: column.tolist() for name, column in columns.items()}


def _caption(model: IsingModel) -> str:
    edges = int(np.count_nonzero(model.J)) // 2
    return f"{edges:,} edge{'s' * (edges != 1)}, degree {2 * edges / model.n:.3g}"
