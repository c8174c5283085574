"""The ranking of the methods, the checks of the fit on show, and one fit against another."""

import math
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.checks import Comparison
from explorer.analysis.experiment import Series
from explorer.analysis.heldout import Standing
from explorer.app.markup import macro
from explorer.app.sheet import Sheet
from explorer.app.tabs.data.desk import Desk
from explorer.app.tabs.data.remarks import remark, reworded
from explorer.app.tabs.data.study import Study
from explorer.errors import choice
from explorer.inverse.methods import TABLE
from explorer.model import pairs
from explorer.plots.checks import ActivityChart, AgreementChart
from explorer.plots.ranking import RankingChart

_STATISTICS = ("means", "pairs", "triplets")
_UNRANKED = {
    "moments": "Moments alone cannot be split into folds, so the methods are not ranked.",
    "result": "A result file holds no data, so its fits cannot be ranked or checked.",
}


class _Row(NamedTuple):
    series: Series
    standing: Standing | None
    failed: bool
    remark: str


class Judging:
    @staticmethod
    def make_charts() -> dict[str, Any]:
        agreements = {name: AgreementChart(name) for name in (*_STATISTICS, "versus")}
        return agreements | {"active": ActivityChart("active"), "ranking": RankingChart("ranking")}

    def __init__(self, desk: Desk, charts: dict[str, Any]) -> None:
        self._desk, self.charts = desk, charts
        self.sheet = sheet = Sheet(desk.session, "data_judging.html", charts=charts)
        sheet.follow(lambda _: desk.version, self._rank)
        sheet.follow(lambda _: desk.study and _checked(desk.study), self._check)
        sheet.follow(lambda _: desk.study and _compared(desk.study), self._compare)
        sheet.on("against", lambda key: desk.choose(against=choice("method", key, TABLE)))

    def _rank(self, _: object) -> None:
        if (study := self._desk.study) is None:
            return
        standings, kind, focus = study.standings(), study.dataset.kind, study.focus()
        self.charts["ranking"].show(standings)
        ranked = {line.method: line for line in standings}
        keys = dict.fromkeys([*ranked, *study.methods])
        note = next((line.note for line in standings if line.note), "")
        others = [key for key in study.fits() if key != focus]
        self.sheet.set(kind=kind, against=study.rival(), rivals=bool(others))
        self.sheet.fill(
            ranking=macro("data_parts.html", "ranking")(
                [_row(study, key, ranked.get(key)) for key in keys], study.unfinished()
            ),
            folds=_UNRANKED.get(kind) or reworded(note),
            rivals=macro("data_parts.html", "options")(others),
            checks=_checks_remark(study),
        )

    def _check(self, _: object) -> None:
        if (study := self._desk.study) is None:
            return
        focus, checks = _checked(study)
        self.sheet.set(checked=bool(checks))
        if not checks:
            return
        self.sheet.set(has_triplets=bool(checks.triplets and checks.triplets.data.size))
        for name in _STATISTICS:
            if values := getattr(checks, name):
                chart = self.charts[name]
                chart.show(values, study.dataset.labels, Series(focus))
                self.sheet.fill(**{name: f"r.m.s. gap {values.rms:.2g}. {chart.remark}"})
        if checks.active:
            self.charts["active"].show(checks.active, Series(focus))
            self.sheet.fill(active="Dots: data. Line: model.")

    def _compare(self, _: object) -> None:
        if (study := self._desk.study) is None:
            return
        (ours, theirs), chart = _compared(study), self.charts["versus"]
        if theirs:
            i, j = pairs(study.dataset.n)
            values = Comparison(np.column_stack([i, j]), ours.J[i, j], theirs.J[i, j])
            x, y = (f"J from {Series(fit.method).label}" for fit in (ours, theirs))
            chart.show(values, study.dataset.labels, Series(theirs.method), (x, y))
        else:
            chart.empty()
        self.sheet.fill(versus=chart.remark if theirs else "Needs two methods with a fit.")


def _checked(study: Study) -> tuple[str, Any]:
    focus = study.focus()
    return focus, study.found("checks", focus)


def _compared(study: Study) -> tuple[Any, Any]:
    return study.found("fit", study.focus()), study.found("fit", study.rival())


def _checks_remark(study: Study) -> str:
    focus, checks = _checked(study)
    if not (focus and study.found("fit", focus).ok):
        return "Only a fit that is solved can be checked."
    share = checks.share if checks and math.isfinite(checks.share) else None
    said = remark(study, "checks", focus)
    return macro("data_parts.html", "checked")(Series(focus), share, said)


def _row(study: Study, key: str, standing: Standing | None) -> _Row:
    fit = study.found("fit", key)
    if not (fit and fit.ok):
        return _Row(Series(key), None, bool(fit), remark(study, "fit", key))
    if study.dataset.kind != "samples":
        return _Row(Series(key), None, False, "Solved")
    failed = bool(standing and standing.verdict == "failed")
    return _Row(Series(key), None if failed else standing, failed, remark(study, "held out", key))
