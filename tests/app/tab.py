"""Using one tab without a browser."""

import asyncio
import subprocess
import sys
from html import unescape

from explorer.app import address
from explorer.app.session import Session
from tests.app.test_session import CountingWorkers


class Tab:
    def __init__(self, module, settings):
        self.session = Session(settings, CountingWorkers())
        self.sheet = module.build(self.session)
        self.session.on_show = self.sheet.followers
        self.files = []
        self.sheet.download = lambda name, content: self.files.append(content)
        self.session.refresh()

    async def send(self, name, value=""):
        self.sheet._handle_msg({"name": name, "value": value, "number": 1})
        await self.session.settled()

    async def upload(self, content, name="rows.csv"):
        chunk = {"filename": name, "size": len(content), "start": 0, "content": content}
        await self.send("sweep", chunk)

    def text(self, part):
        return unescape(self.sheet.parts[part])

    def plotted(self, plot, source):
        figures = [x.object for x in self.sheet.slots if hasattr(x, "object")]
        (figure,) = (figure for figure in figures if figure.name == plot)
        return next(x.data_source.data for x in figure.renderers if x.data_source.name == source)

    def run_script(self, folder=None):
        ran = subprocess.run(
            [sys.executable, "-c", self.sheet.script()], capture_output=True, text=True, cwd=folder
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout


def on_tab(module, scenario, query, wait=True, **changes):
    async def main():
        tab = Tab(module, address.parse(query)[0].changed(**changes))
        if wait:
            await tab.session.settled()
        await scenario(tab)

    asyncio.run(main())
