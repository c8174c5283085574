"""Errors and Λ against σ, over many instances."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis import summary
from explorer.analysis.experiment import Experiment, Series
from explorer.app import cost
from explorer.app.grid import INSTANCES, Grid, site_lambdas
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.trials import Trial, compute, only
from explorer.model import Array
from explorer.plots.curves import CurveChart, SignedChart
from explorer.plots.scatters import has_lambda

_SETTLE = 0.15  # seconds for which a setting must last before it is worth a sweep
_SHOWN: dict[str, Callable[[Series], bool]] = {
    "error_J": lambda series: not series.given,
    "error_h": lambda series: True,
    "rms_Lambda": has_lambda,
}


@dataclass(frozen=True, eq=False)
class Bands:
    """Each quantity's bands on a grid, at β = 1."""

    grid: Grid
    quantities: dict[str, dict[Series, summary.Band]]

    def at(self, beta: float, quantity: str) -> tuple[Array, dict[Series, summary.Band]]:
        """σ and the bands, in the units of a model at `beta`."""
        bands = {
            series: band._replace(
                low=band.low / beta, median=band.median / beta, high=band.high / beta
            )
            for series, band in self.quantities[quantity].items()
        }
        return self.grid.values() / beta, bands


def _bands(grid: Grid, rows: list[list[summary.Row]]) -> Bands:
    quantities, order = {}, grid.experiment.series()
    for quantity, shown in _SHOWN.items():
        found = summary.curves(rows, quantity)
        quantities[quantity] = {one: found[one] for one in order if one in found and shown(one)}
    return Bands(grid, quantities)


class Curves:
    """Keeps `charts` up to date: "error_J", "error_h" and "rms_Lambda", or those that are named.

    Give `mark` each trial, to put its errors on the curves. `listeners` draw more from `bands`.
    """

    def __init__(self, session: Session, names: Collection[str] = tuple(_SHOWN)) -> None:
        self._session = session
        self.charts = {name: CurveChart(name, "σ", summary.QUANTITIES[name]) for name in names}
        self.listeners: list[Callable[[Bands], object]] = []
        self.bands: Bands | None = None
        self._ghost: tuple[Bands, float] | None = None
        self._trial: Trial | None = None

    def attach(self, sheet: Sheet) -> None:
        self._sheet = sheet
        sheet.follow(lambda s: Grid.around(s.experiment), self._follow)
        sheet.follow(lambda s: s.experiment.beta, lambda settings: self._draw())
        sheet.follow(lambda s: s.pin, self._follow_pin)

    async def _follow(self, settings: Settings) -> None:
        grid = Grid.around(settings.experiment)
        widened = self.bands is not None and self.bands.grid.experiment == grid.experiment
        if self.bands is not None and not widened:
            self._sheet.set(curves="stale", progress=0)
            await asyncio.sleep(_SETTLE)
        self._sheet.fill(instances=_describe(grid.experiment, grid.instances()))
        async for progress in grid.sweep(self._session.workers):
            self.bands = _bands(grid, progress.rows)
            self._sheet.set(curves="done" if progress.done else "filling", progress=progress.share)
            self._session.paint(self._draw)

    async def _follow_pin(self, settings: Settings) -> None:
        had_ghost, self._ghost = self._ghost is not None, None
        if settings.pin is not None:
            grid = Grid.around(settings.pin)
            steps = grid.sweep(self._session.workers)
            rows = [progress async for progress in steps][-1].rows
            self._ghost = _bands(grid, rows), settings.pin.beta
        if had_ghost or self._ghost:
            self._session.paint(self._draw)

    def _draw(self) -> None:
        if self.bands is None:
            return
        for quantity, chart in self.charts.items():
            ghost = self._ghost[0].at(self._ghost[1], quantity) if self._ghost else None
            chart.show(*self.bands.at(self._session.settings.experiment.beta, quantity), ghost)
        if self._trial is not None:
            self.mark(self._trial)
        for listener in self.listeners:
            listener(self.bands)

    def mark(self, trial: Trial) -> None:
        self._trial = trial
        for quantity, chart in self.charts.items():
            values = {outcome.series: getattr(outcome, quantity) for outcome in trial.outcomes}
            chart.mark(trial.experiment.sigma, values)


def _describe(experiment: Experiment, instances: dict[str, int]) -> str:
    few, many = (
        min(instances.values(), default=INSTANCES),
        max(instances.values(), default=INSTANCES),
    )
    if experiment.single_model and experiment.samples is None:
        return "Curves: this model alone."
    kind = "sets of samples" if experiment.single_model else "instances"
    if few == INSTANCES:
        return f"Curves: median and quartiles of {INSTANCES} {kind}."
    if few < many:
        return f"Curves: {many} {kind}, and only {few} for the slowest method."
    return f"Curves: only {few} of {INSTANCES} {kind}, as this setting is heavy."


def curves_script(session: Session) -> str:
    """The curves' medians, to follow `instance_script`."""
    experiment = session.settings.experiment
    grid = Grid.around(experiment)
    counts, sigmas = grid.instances(), grid.values() / experiment.beta
    if not counts:
        return ""
    ends = f"{float(sigmas[0])!r}, {float(sigmas[-1])!r}"
    script = f"\nsigmas = np.geomspace({ends}, {len(sigmas)})\n"
    for count in sorted(set(counts.values()), reverse=True):
        keys = tuple(key for key in counts if counts[key] == count)
        script += (
            f"curves = replace(experiment, seed={grid.experiment.seed}, methods={keys!r})\n"
            f'rows = ex.sweep(curves, "sigma", sigmas, instances={count})\n'
            'by_method = rows.groupby(["method", "couplings", "sigma"])\n'
            'print(by_method[["error_J", "error_h", "rms_Lambda"]].median().to_string())\n'
        )
    return script


class SignedCurves:
    """This instance's Λ_i against σ."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.chart = SignedChart()
        self._found: tuple[Array, dict[Series, Array]] | None = None

    def attach(self, sheet: Sheet) -> None:
        sheet.follow(lambda s: (Grid.around(s.experiment), s.experiment.seed), self._follow)
        sheet.follow(lambda s: s.experiment.beta, lambda settings: self._draw())
        sheet.follow(lambda s: s.experiment.sigma, lambda s: self.chart.mark(s.experiment.sigma))

    async def _follow(self, settings: Settings) -> None:
        grid = Grid.around(settings.experiment)
        series = [one for one in settings.experiment.series() if has_lambda(one)]
        keys = tuple(one.key for one in series)
        tables = {one: np.full((len(grid.steps), grid.experiment.n), np.nan) for one in series}
        self._found = grid.values(), tables
        heavy = cost.seconds(grid.experiment, series) > cost.INSTANT
        for place, point in enumerate(grid.points() if keys else ()):
            point = only(replace(point, seed=settings.experiment.seed), keys)
            found = await compute(self._session.workers, "curves", site_lambdas, point)
            for one, values in found.items():
                tables[one][place] = values
            if heavy:
                self._session.paint(self._draw)
        self._session.paint(self._draw)

    def _draw(self) -> None:
        if self._found is not None:
            x, tables = self._found
            experiment = self._session.settings.experiment
            scaled = {series: table / experiment.beta for series, table in tables.items()}
            self.chart.show(x / experiment.beta, scaled)
            self.chart.mark(experiment.sigma)
