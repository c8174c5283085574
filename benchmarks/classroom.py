"""A class on one laptop: `python -m benchmarks.classroom [--seconds 300] [--visitors 30]`.

Thirty browsers would need more than the machine that they are to measure, so each visitor speaks
the page's own protocol over loopback. A response is the frame that answers a move of σ.
"""

import argparse
import asyncio
import json
import random
import re
from itertools import count
from time import perf_counter

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from tests.browser.driver import serving


def _objects(tree):
    if isinstance(tree, dict):
        yield tree
    for branch in (
        tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    ):
        yield from _objects(branch)


class Visitor:
    async def open(self, url, query=""):
        page = (await AsyncHTTPClient().fetch(f"{url}?{query}", request_timeout=120)).body.decode()
        token = re.search(r'"token":\s*"([^"]+)"', page)[1]
        address = url.replace("http", "ws") + "ws"
        self._socket = await websocket_connect(address, subprotocols=["bokeh", token])
        self._socket.protocol.set_nodelay(True)  # as browsers do
        self._messages, self._moves = count(), count(1)
        await self._until(lambda text: '"ACK"' in text)
        self._send("PULL-DOC-REQ", {})
        document = await self._until(lambda text: text.startswith('{"doc"'))
        self._sidebar = next(
            x["id"]
            for x in _objects(json.loads(document))
            if "new" in re.findall(r'name="(\w+)"', _html(x))
        )
        self._event("document_ready", {})
        return self

    def _send(self, kind, content):
        header = {"msgid": str(next(self._messages)), "msgtype": kind}
        for part in (header, {}, content):
            self._socket.write_message(json.dumps(part))

    def _event(self, name, values):
        data = {"type": "event", "name": name, "values": values}
        event = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": data}
        self._send("PATCH-DOC", {"events": [event]})

    async def _until(self, wanted):
        async with asyncio.timeout(60):
            while (message := await self._socket.read_message()) is not None:
                if isinstance(message, str) and wanted(message):
                    return message
        raise ConnectionError("the server dropped a visitor")

    async def move(self, sigma):
        number, start = next(self._moves), perf_counter()
        data = {"name": "sigma", "value": f"{sigma:.3g}", "number": number}
        self._event("data_event", {"model": {"id": self._sidebar}, "data": data})
        frame = await self._until(lambda text: f'"attr":"seen","new":{number}}}' in text)
        assert "ColumnDataChanged" in frame, "the answer must carry the new points"
        return perf_counter() - start

    async def drag(self, seconds, interval, seed):
        rng, times, end = random.Random(seed), [], perf_counter() + seconds
        await asyncio.sleep(rng.uniform(0, interval))
        while (start := perf_counter()) < end:
            # The two ranges alternate, so that no move is to where the slider already is.
            times.append(
                await self.move(rng.uniform(*((0.05, 0.19), (0.21, 0.45))[len(times) % 2 - 1]))
            )
            await asyncio.sleep(start + interval * rng.uniform(0.9, 1.1) - perf_counter())
        return times

    def close(self):
        self._socket.close()


def _html(model):
    data = model.get("attributes", {}).get("data", {})
    return data.get("attributes", {}).get("html", "")


def _report(what, times):
    middle, high = np.percentile(times, [50, 95]) * 1e3
    print(f"{what}: {len(times):,} moves, median {middle:.1f} ms, 95th percentile {high:.1f} ms")
    return high


async def _class(server, visitors, seconds, heavy=None):
    crowd = await asyncio.gather(*(Visitor().open(server.url) for _ in range(visitors)))
    others = [await Visitor().open(server.url, heavy)] if heavy else []
    await asyncio.sleep(3)
    times = await asyncio.gather(*(x.drag(seconds, 2, seed) for seed, x in enumerate(crowd)))
    for visitor in crowd + others:
        visitor.close()
    return [time for found in times for time in found]


async def _memory(server):
    async def after(visits):
        for seed in range(visits):
            visitor = await Visitor().open(server.url, f"seed={seed}")
            await visitor.move(0.3)
            visitor.close()
        await asyncio.sleep(25)  # until the closed sessions have been collected
        return psutil.Process(server.process.pid).memory_info().rss / 1e6

    levels = [await after(visits) for visits in (5, 200, 200)]
    print(
        "Server memory: {:.0f} MB, then {:.0f} MB after 200 visits and {:.0f} MB after 400".format(
            *levels
        )
    )


async def main(visitors, seconds):
    with serving() as server:
        lone = _report("One visitor", await _class(server, 1, min(seconds, 90)))
        crowd = _report(f"{visitors} visitors", await _class(server, visitors, seconds))
        heavy = await _class(server, visitors, min(seconds, 40), "n=30&methods=nmf,mle")
        beside = _report(f"{visitors} visitors beside an N = 30 sweep", heavy)
        print(
            f"Against one visitor: {crowd / lone:.1f}×, and {beside / lone:.1f}× beside the sweep"
        )
        assert not server.errors(), server.errors()
    with serving() as server:
        await _memory(server)
        assert not server.errors(), server.errors()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=300)
    asyncio.run(main(**vars(parser.parse_args())))
