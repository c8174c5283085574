"""One lesson on the page: its plots, its words and its control."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from markupsafe import Markup

from explorer.analysis.experiment import Experiment
from explorer.app.lessons import LESSONS
from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.sheet import Sheet
from explorer.app.teaching.curves import SigmaCurves, SliderCurves
from explorer.app.teaching.lesson import Curve, Live, Sketch, Slider
from explorer.app.teaching.prose import write
from explorer.app.teaching.study import Sketches, Study, still_sketches, study
from explorer.app.trials import Trial, compute
from explorer.app.views.fits import Fits
from explorer.app.views.graph import GraphView
from explorer.app.views.legend import follow_legend
from explorer.plots.trace_chart import TraceChart


class LessonView:
    """`on_state` is told whether the lesson's numbers are "stale" or "current"."""

    def __init__(self, session: Session, slug: str, on_state: Callable[[str], object]) -> None:
        self._session, self._slug, self._on_state = session, slug, on_state
        self._lesson = lesson = LESSONS[slug]
        self._study: Study | None = None
        self._ghost: Sketches = {}
        plots = dict(enumerate(lesson.plots))
        live = {place: plot.name for place, plot in plots.items() if isinstance(plot, Live)}
        fits, self._curves = Fits(session, live.values()), self._make_curves()
        self._sketches = {
            place: TraceChart(f"{slug}-{place + 1}", plot.axes)
            for place, plot in plots.items()
            if isinstance(plot, Sketch)
        }
        shown = {place: chart.figure for place, chart in self._sketches.items()}
        for place, plot in plots.items():
            if isinstance(plot, Live):
                graph = plot.name == "graph"
                shown[place] = GraphView(session).sheet if graph else fits.charts[plot.name].figure
            elif isinstance(plot, Curve) and self._curves:
                shown[place] = self._curves.charts[plot.name].figure
        kinds = [type(plot).__name__ for plot in lesson.plots]
        self.sheet = sheet = Sheet(session, "lesson.html", lesson=lesson, kinds=kinds, shown=shown)

        fits.attach(sheet)
        fits.listeners.append(self._report_failures)
        if self._curves:
            self._curves.attach(sheet)
            fits.listeners.append(self._curves.mark)
        follow_legend(sheet)
        sheet.follow(lambda s: (s.experiment, s.round), self._follow)
        sheet.follow(lambda s: s.pin, self._follow_pin)
        sheet.follow(self._unmoved, self._follow_still)
        sheet.follow(self._strayed, lambda s: sheet.set(strayed=self._strayed(s)))
        sheet.follow(lambda s: s.get(lesson.control.name), self._move_cursors)
        self._write(None)

    def _make_curves(self) -> SigmaCurves | SliderCurves | None:
        control = self._lesson.control
        plots = [plot for plot in self._lesson.plots if isinstance(plot, Curve)]
        if not plots:
            return None
        if isinstance(control, Slider) and control.name not in ("sigma", "round"):
            return SliderCurves(self._session, plots, control)
        return SigmaCurves(self._session, plots)

    def _unmoved(self, settings: Settings) -> Experiment:
        """The experiment with the control put back."""
        name, preset = self._lesson.control.name, self._lesson.preset
        if name == "n" and settings.experiment.template is not None:
            return settings.experiment
        return settings.changed(**{name: Settings(preset).get(name)}).experiment

    def _strayed(self, settings: Settings) -> bool:
        preset = self._lesson.preset
        return replace(self._unmoved(settings), seed=preset.seed) != preset

    async def _compute(self, experiment: Experiment, round: int) -> Study:
        return await compute(self._session.workers, "view", study, experiment, self._slug, round)

    async def _follow(self, settings: Settings) -> None:
        self._set_state("stale")
        self._study = await self._compute(settings.experiment, settings.round)
        self._set_state("current")
        self._session.paint(self._draw)

    def _set_state(self, state: str) -> None:
        self.sheet.set(study=state)
        self._on_state(state)

    async def _follow_pin(self, settings: Settings) -> None:
        pin = settings.pin if self._sketches else None
        self._ghost = (await self._compute(pin, settings.round)).sketches if pin else {}
        self._session.paint(self._draw)

    async def _follow_still(self, settings: Settings) -> None:
        if any(isinstance(plot, Sketch) and plot.still for plot in self._lesson.plots):
            self.sheet.set(still="stale")
            workers, experiment = self._session.workers, self._unmoved(settings)
            sketches = await compute(workers, "curves", still_sketches, experiment, self._slug)
            self.sheet.set(still="current")
            self._session.paint(partial(self._sketch, sketches))

    def _report_failures(self, trial: Trial) -> None:
        self.sheet.fill(failure=next((o.fit.message for o in trial.outcomes if not o.fit.ok), ""))

    def _move_cursors(self, settings: Settings) -> None:
        control = self._lesson.control
        for place, plot in enumerate(self._lesson.plots):
            if isinstance(plot, Sketch) and plot.still and isinstance(control, Slider):
                self._sketches[place].mark(settings.get(control.name))

    def _draw(self) -> None:
        if self._study is not None:
            self._write(self._study.numbers)
            self._sketch(self._study.sketches)
            drawings = self._study.drawings.items()
            self.sheet.fill(**{f"drawing{place}": Markup(svg) for place, svg in drawings})

    def _sketch(self, sketches: Sketches) -> None:
        for place, traces in sketches.items():
            self._sketches[place].show(traces, self._ghost.get(place, ()))

    def _write(self, numbers: Mapping[str, Any] | None) -> None:
        lesson = self._lesson
        words = {"text": lesson.text, "question": lesson.question, "answer": lesson.answer}
        words |= {f"caption{place}": plot.caption for place, plot in enumerate(lesson.plots)}
        self.sheet.fill(**{part: write(text, numbers) for part, text in words.items()})

    def script(self) -> str:
        numbers = (
            "\nfrom explorer.app.lessons import LESSONS\n"
            "from explorer.app.teaching.scene import Scene\n\n"
            f"scene = Scene(experiment, round={self._session.settings.round})\n"
            f"numbers = LESSONS[{self._slug!r}].numbers(scene)  # those in the lesson's text\n"
            "print(numbers)\n"
        )
        curves = self._curves.script() if self._curves else ""
        return instance_script(self._session, numbers + curves)
