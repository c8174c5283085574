"""The page in Chromium: from a slider to the painted frame, and from the command to the plots."""

import socket
import sys
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from playwright.sync_api import sync_playwright

from benchmarks.bare_pages import SIGMAS
from benchmarks.harness import Row
from tests.browser.driver import Visitor, launch, serving

BARE = (sys.executable, str(Path(__file__).with_name("bare_pages.py")))

_PLOTS = "[...Bokeh.index.all_views()].filter((view) => view.repainted)"
_POINTS = "view.model.renderers.map((x) => x.data_source).find((x) => x.name === 'points')"
_SCATTERS = f"{_PLOTS}.filter((view) => {_POINTS})"
_PAINTED = "view.has_finished() && view.frame.bbox.width > 0 && view._render_count > 0"
_DRAWN = f"""() => window.Bokeh?.index?.roots[0]?.is_idle
  && {_SCATTERS}.filter((view) => {_PAINTED} && {_POINTS}.get_length()).length === 3"""
_CURVES = f"""() => {_PLOTS}.every((view) => {_PAINTED})
  && [...Bokeh.index.all_views()].some((view) => view.sheet?.values.curves === "done")"""
# A frame is painted once all three scatters have drawn new points and the browser has moved on.
_MOVE = f"""async (sigma) => {{
  const views = {_SCATTERS}
  const painted = views.map((view) => new Promise((resolve) => {{
    const source = {_POINTS}, before = source.get_column("y")
    const check = () => {{
      if (source.get_column("y") === before) return
      view.repainted.disconnect(check)
      resolve()
    }}
    view.repainted.connect(check)
  }}))
  const slider = Bokeh.documents[0].get_model_by_name("slider")
  const range = [...Bokeh.index.all_views()]
    .map((view) => view.sheet?.root.querySelector("[type=range][name=sigma]")).find(Boolean)
  const start = performance.now()
  if (slider) slider.value = sigma
  else {{
    const {{low, high}} = range.dataset
    range.value = (1000 * Math.log(sigma / low)) / Math.log(high / low)
    range.dispatchEvent(new Event("input", {{bubbles: true}}))
  }}
  await Promise.all(painted)
  await new Promise((resolve) => setTimeout(resolve))
  return (performance.now() - start) / 1000
}}"""


def _moves(visitor, sigmas):
    visitor.page.bring_to_front()
    times = []
    for sigma in sigmas:
        times.append(visitor.page.evaluate(_MOVE, sigma))
        sleep(0.06)
    return times


def _slider(browser):
    with serving() as ours, serving(*BARE, "bokeh") as bare:
        visitors = [Visitor(browser, ours.url).open(), Visitor(browser, bare.url)]
        visitors[1].page.goto(bare.url)
        visitors[1].page.wait_for_function(_DRAWN)
        times = [[], []]
        for _ in range(4):
            for visitor, found in zip(visitors, times, strict=True):
                found += _moves(visitor, SIGMAS)[1:]
        what = "Slider to painted frame, opening view"
        yield Row(what, median(times[0]), "bare Bokeh page", median(times[1]), within=1.25,
                  accuracy=f"medians of {len(times[0])} moves", through="page")  # fmt: skip
        for label, query in (
            ("N = 24", "n=24"),
            ("N = 30", "n=30"),
            ("M = 10⁵, `bethe+dm` beside `plm`", "samples=100000&methods=bethe%2Bdm,plm"),
            ("N = 64, M = 10⁴", "n=64&samples=10000&scale_by_degree=1"),
        ):
            visitors[0].page.goto(f"{ours.url}?{query}")
            visitors[0].page.wait_for_function(_DRAWN)
            visitors[0].control("sigma", "[type=range]").wait_for()
            seconds = median(_moves(visitors[0], SIGMAS[:7]))
            note = "while its curves fill in"
            yield Row(f"Slider to painted frame, {label}", seconds, accuracy=note, through="page")
        for visitor in visitors:
            visitor.context.close()


def _start(browser, command, ready):
    """Seconds from the command to `ready`, and to a page with nothing left to do."""
    visitor = Visitor(browser, "")
    sleep(1.5)  # until the browser has opened its tab and is idle
    start = perf_counter()
    with serving(*command) as server:
        socket.create_connection(("127.0.0.1", server.port)).close()
        visitor.page.goto(server.url, wait_until="commit")
        visitor.page.wait_for_function(ready, polling=20)
        first = perf_counter() - start
        if not command:
            visitor.page.wait_for_function(_CURVES, polling=20)
        complete = perf_counter() - start
        visitor.context.close()
    return first, complete


def _start_up(browser):
    empty = "() => window.Bokeh?.index?.roots[0]?.is_idle"
    runs = [
        (*_start(browser, (), _DRAWN), _start(browser, (*BARE, "panel"), empty)[0])
        for _ in range(5)
    ]
    first, complete, bare = map(median, zip(*runs, strict=True))
    peer = {"peer": "empty Panel page", "theirs": bare, "within": 1.5, "through": "page"}
    yield Row("Command to the instance's plots", first, **peer)
    yield Row("Command to all six plots, curves complete", complete, **peer)


def rows():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield from _slider(browser)
        yield from _start_up(browser)
