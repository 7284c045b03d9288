"""A browser, and the demo's incident on a clock that moves when told. Free of pytest."""

from contextlib import asynccontextmanager
from datetime import timedelta

from aiohttp import ClientSession
from playwright.async_api import async_playwright

from monitor.daemon.service import running
from monitor.demo.environment import open_environment
from tests.support.processes import eventually, find_program
from tests.support.watched import START

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 800}


@asynccontextmanager
async def chromium():
    program = find_program("chromium", "chromium-browser", "google-chrome")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program, args=_QUIET)
        try:
            yield browser
        finally:
            await browser.close()


class Clock:
    def __init__(self, now=START):
        self.now = now

    def __call__(self):
        return self.now


class Demo:
    """The real daemon, watching the demo's search service every five minutes."""

    def __init__(self, environment, daemon, clock):
        self.environment, self.daemon, self.clock = environment, daemon, clock
        self.url = str(environment.daemon_url)

    @property
    def latest(self):
        return self.daemon.status().monitors[0].latest

    async def run(self, count=1):
        for _ in range(count):
            self.clock.now += timedelta(minutes=5)
            await self.wait_for_run()

    async def wait_for_run(self):
        await eventually(lambda: self.latest and self.latest.started_at == self.clock.now, "a run")

    async def learn(self):
        while any(rule.verdict != "pass" for rule in self.latest.rules.values()):
            await self.run()

    async def break_the_index(self):
        """Deploys a bad reindex, runs until it pages, and gives the link in that alert."""
        mark = {"label": "nightly-reindex", "at": str(self.clock.now + timedelta(minutes=2))}
        async with ClientSession(raise_for_status=True) as client:
            await client.post(f"{self.url}/api/deploys", json=mark)
        self.environment.centre.lose_sections()
        await self.run(2)
        return await eventually(self._paged_link, "the page")

    def _paged_link(self):
        pages = (a for a in self.environment.alerts if a["labels"]["severity"] == "critical")
        return next((alert["generatorURL"] for alert in pages), None)


@asynccontextmanager
async def run_demo(folder, start=START):
    clock = Clock(start)
    async with (
        open_environment(folder, every="5m") as environment,
        running(environment.config, clock) as daemon,
    ):
        demo = Demo(environment, daemon, clock)
        await demo.wait_for_run()
        yield demo
