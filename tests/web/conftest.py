import re
from contextlib import AsyncExitStack
from datetime import timedelta
from html import unescape
from typing import NamedTuple

import orjson
import pytest
from aiohttp import ClientSession
from yarl import URL

from monitor.daemon.service import running
from tests.support.pages import Clock
from tests.support.processes import eventually, free_port
from tests.support.watched import monitor_section, run_search, write_config


class Reply(NamedTuple):
    status: int
    body: str
    headers: dict

    @property
    def json(self):
        return orjson.loads(self.body)

    def link(self, words):
        """The address of the first link with these words."""
        return unescape(
            re.search(rf'href="([^"#]*)[^>]*>(?:<\w+>)*{re.escape(words)}<', self.body)[1]
        )

    @property
    def headline(self):
        return _words(re.search("<h1>(.*?)</h1>", self.body, re.S)[1])

    @property
    def text(self):
        """The words of a page."""
        return _words(self.body.partition("</header>")[2].partition("<script>")[0])


def _words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


class Site:
    """A daemon in this process, watching `search` on a clock that stands still."""

    def __init__(self, folder, stack):
        self.folder, self.clock, self.port, self._stack = folder, Clock(), free_port(), stack
        self.search = stack.enter_context(run_search())
        self.url = f"http://127.0.0.1:{self.port}"
        self._top = {"listen": f"127.0.0.1:{self.port}", "alerts": []}

    def monitor(self, **keys):
        return monitor_section(self.search.url, **keys)

    def write(self, *monitors, **top):
        self._top |= top
        return write_config(self.folder, *monitors or [self.monitor()], **self._top)

    async def start(self, *monitors, **top):
        config = self.write(*monitors, **top)
        self.daemon = await self._stack.enter_async_context(running(config, self.clock))
        self._client = await self._stack.enter_async_context(ClientSession())
        await eventually(lambda: all(m.latest for m in self.daemon.status().monitors), "a run")

    async def reload(self, *monitors, **top):
        before = self.daemon.config
        self.write(*monitors, **top)
        self.daemon.ask_to_reload()
        await eventually(lambda: self.daemon.config is not before, "the reload")

    async def run(self, *rankers):
        for self.search.ranker in rankers:
            self.clock.now += timedelta(seconds=5)
            await self.daemon.run_now(self.daemon.config.monitors[0].name)

    async def ask(self, path, method="GET", **options):
        url = URL(self.url + path, encoded=True)
        async with self._client.request(method, url, allow_redirects=False, **options) as reply:
            return Reply(reply.status, await reply.text(), reply.headers)

    async def press(self, path, **form):
        """Sends a form, as a button does."""
        return await self.ask(path, "POST", data=form)

    async def breach(self):
        """The address of the firing breach's incident."""
        return f"/incidents/{(await self.incidents())['RetrievalSLOBreach']}"

    async def incidents(self):
        """The ids of the firing ones, by alert name."""
        (monitor,) = (await self.ask("/api/monitors")).json["monitors"]
        return {
            each["alert"]["labels"]["alertname"]: each["incident"] for each in monitor["alerts"]
        }


@pytest.fixture
async def site(tmp_path):
    async with AsyncExitStack() as stack:
        yield Site(tmp_path, stack)
