"""Starting the installed command, and using its page in Chromium as a visitor does."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Error

COMMAND = str(Path(sys.executable).with_name("ising-explorer"))
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
NO_CHROMIUM = (
    "The browser tests need Chromium. Install it with your package manager (apt install chromium)"
    " or with .venv/bin/playwright install chromium, or set CHROMIUM to its path."
)

_PLOT = """(name) => {
  for (const view of Bokeh.index.all_views()) {
    if (view.model.renderers && view.model.name === name && view.el.checkVisibility()) return view
  }
}"""
_SHEETS = "[...Bokeh.index.all_views()].map((view) => view.sheet).filter(Boolean)"
_SETTLED = f"""(signs) => {{
  const sheets = window.Bokeh?.index?.roots[0] ? {_SHEETS} : []
  const busy = (sheet) => sheet.out || sheet.outbox.length || sheet.all(signs)
    .some((element) => element.checkVisibility())
  const holders = sheets.filter((sheet) => sheet.root.querySelector(".tab"))
  return holders.length > 0 && !sheets.some(busy) && Bokeh.index.roots[0].is_idle
}}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, process, port, log):
        self.process, self.port, self._log = process, port, log
        self.url = f"http://127.0.0.1:{port}/"

    def errors(self):
        return Path(self._log).read_text()


@contextmanager
def serving(*command):
    """Run a command that takes --port and prints a line once it serves."""
    command = command or (COMMAND, "serve", "--no-browser")
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        process = subprocess.Popen(
            [*command, "--port", str(port)], cwd=folder, stdout=subprocess.PIPE, stderr=log
        )
        try:
            server = Server(process, port, log.name)
            assert process.stdout.readline(), server.errors()
            yield server
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(30)
            process.stdout.close()


def launch(playwright):
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    try:
        return playwright.chromium.launch(executable_path=path, args=_QUIET)
    except Error as error:
        raise RuntimeError(NO_CHROMIUM) from error


class Visitor:
    """One browser tab. `problems` collects console errors and requests to any other host."""

    def __init__(self, browser, url, size=(1366, 768), sweeps=True, **options):
        """Without `sweeps`, nothing waits for curves to fill in."""
        self._signs = ".dim, progress, .working" if sweeps else ".working"
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, **options)
        self.page = page = self.context.new_page()
        self.url, self.problems = url, []
        page.set_default_timeout(60_000)
        own = (url, "blob:", "data:")
        page.on("console", lambda x: x.type == "error" and self.problems.append(x.text))
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("request", lambda x: x.url.startswith(own) or self.problems.append(x.url))

    def open(self, query=""):
        self.page.goto(f"{self.url}?{query}")
        return self.settle()

    def settle(self):
        """Wait until nothing is on its way, dimmed, or showing progress."""
        for _ in range(2):  # one answer may set off another
            self.page.wait_for_function(_SETTLED, arg=self._signs, polling=50)
            self.page.wait_for_timeout(120)
        return self

    def control(self, name, selector=""):
        return self.page.locator(f'[name="{name}"]{selector}:visible')

    def type(self, name, value):
        field = self.control(name, "[type=text]")
        field.fill(str(value))
        field.press("Enter")
        return self.settle()

    def click(self, name, value=None):
        """A button, radio button or checkbox."""
        self.control(name, "" if value is None else f'[value="{value}"]').first.click()
        return self.settle()

    def drag(self, name, share, release=True):
        """Drag a slider with the mouse to a share of its track."""
        slider = self.control(name, "[type=range]")
        slider.scroll_into_view_if_needed()
        box, start = slider.bounding_box(), float(slider.input_value()) / 1000
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + 8 + start * (box["width"] - 16), y)
        self.page.mouse.down()
        self.page.mouse.move(box["x"] + 8 + share * (box["width"] - 16), y, steps=6)
        if release:
            self.page.mouse.up()
        return self.settle()

    def value(self, name):
        return float(self.control(name, "[type=text]").input_value())

    def text(self, part):
        return self.page.locator(f'[data-part="{part}"]').first.inner_text()

    def plotted(self, plot, source="points"):
        """The columns of a named source in a named plot."""
        columns = self.page.evaluate(
            f"""([plot, name]) => {{
              const sources = ({_PLOT})(plot).model.renderers.map((x) => x.data_source)
              const {{data}} = sources.find((source) => source?.name === name)
              const plain = (x) => (typeof x === "object" && x !== null ? [...x].map(plain) : x)
              const entries = data instanceof Map ? [...data] : Object.entries(data)
              return Object.fromEntries(entries.map(([key, column]) => [key, plain(column)]))
            }}""",
            [plot, source],
        )
        return {
            key: column if column and isinstance(column[0], list) else np.array(column)
            for key, column in columns.items()
        }

    def on_plot(self, plot, expression):
        """Evaluate JavaScript in which `view` is the named plot's view."""
        script = f"(name) => {{ const view = ({_PLOT})(name); return {expression} }}"
        return self.page.evaluate(script, plot)

    def pixels(self, plot, colour):
        """How many pixels of a plot are close to a colour: data can be right and yet not drawn."""
        near = (
            f"{list(bytes.fromhex(colour[1:]))}.every((x, c) => Math.abs(all[k - 3 + c] - x) < 25)"
        )
        area = "0, 0, view.bbox.width, view.bbox.height"
        image = f"view.canvas_view.primary.ctx.getImageData({area}).data"
        return self.on_plot(
            plot, f"{image}.filter((a, k, all) => k % 4 == 3 && a && {near}).length"
        )

    def position(self, plot, x, y):
        """Where a point of the data is in the window."""
        box = "view.el.getBoundingClientRect()"
        across = f"{box}.x + view.frame.x_scale.compute({x})"
        return self.on_plot(plot, f"[{across}, {box}.y + view.frame.y_scale.compute({y})]")

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return Path(started.value.path()).read_bytes()

    def script(self):
        """What "Copy as Python" gives."""
        self.control("script").click()
        dialog = self.page.locator("dialog.script[open]")
        script = dialog.locator("textarea").input_value()
        dialog.get_by_role("button", name="Close").click()
        return script
