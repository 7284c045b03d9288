"""The time of each page, with a month of runs stored."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial

from aiohttp import ClientSession

from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import Figure, limit
from benchmarks.stored_history import MONITOR, MONTH, StoredHistory, build_history
from monitor.daemon.service import running
from tests.support.pages import PHONE, chromium
from tests.support.processes import free_port

_MONITOR, _QUERY = f"/monitors/{MONITOR}", f"/query?monitor={MONITOR}&id=q0"
_PAGES = {
    "overview": "/",
    "monitor": _MONITOR,
    "incident": "/incidents/{incident}",
    "query": _QUERY,
    "run": "/runs/{run}",
    "rating": f"{_MONITOR}/rate",
    "monitor, 30 days": f"{_MONITOR}?range=30d",
    "query, 30 days": f"{_QUERY}&range=30d",
}
# Timed in the page, as driving the browser takes longer than what is measured.
_TIME_WAITS = """() => {
  window.waits = [];
  let began;
  for (const kind of ["keydown", "pointerup"]) {
    addEventListener(kind, (event) => (began = event.timeStamp), true);
  }
  const status = document.querySelector(".saving");
  new MutationObserver(() => {
    if (status.textContent !== "Saved" || !began) return;
    waits.push((performance.now() - began) / 1000);
    began = 0;
  }).observe(status, { childList: true });
}"""


def slowest_page(bench: Bench) -> Iterator[Figure]:
    queries, runs = bench.size((1_000, MONTH), (50, 10))
    history = build_history(bench.folder, queries, runs, listen=f"127.0.0.1:{free_port()}")
    with _browsing(history) as get:
        times = bench.race(*(partial(get, path) for path in _PAGES.values()), rounds=5)
    taken, name = max(zip(times, _PAGES, strict=True))
    yield limit(f"The slowest page ({name}), with {runs:,} runs of {queries:,} queries", taken, 0.3)


def rating_waits(bench: Bench) -> Iterator[Figure]:
    """From a key or a tap until the next result shows and the rating is stored."""
    queries, runs = bench.size((1_000, MONTH), (50, 10))
    history = build_history(bench.folder, queries, runs, listen=f"127.0.0.1:{free_port()}")
    for way, waits in asyncio.run(_rate(history, bench.size(25, 2))).items():
        yield limit(f"The longest of {len(waits)} ratings by {way}, in Chromium", max(waits), 0.2)


async def _rate(history: StoredHistory, count: int) -> dict[str, list[float]]:
    waits: dict[str, list[float]] = {"key": [], "touch": []}
    async with running(history.config, lambda: history.ends_at) as daemon, chromium() as browser:
        for way, taken in waits.items():
            page = await browser.new_page(viewport=PHONE, has_touch=True)
            page.on("dialog", lambda dialog: dialog.accept("bench"))
            await page.goto("http://{}:{}{}/rate".format(*daemon.config.listen, _MONITOR))
            await page.evaluate(_TIME_WAITS)
            button = page.get_by_role("button", name="Not relevant", exact=True)
            for number in range(1, count + 1):
                await (button.tap() if way == "touch" else page.keyboard.press("0"))
                await page.wait_for_function("(count) => waits.length === count", arg=number)
            taken += await page.evaluate("waits")
    return waits


@contextmanager
def _browsing(history: StoredHistory) -> Iterator[Callable[[str], None]]:
    """Gives a function that fetches a page. The daemon's clock stands still, so it makes no run."""
    stack = AsyncExitStack()

    async def start() -> ClientSession:
        daemon = await stack.enter_async_context(running(history.config, lambda: history.ends_at))
        base = "http://{}:{}".format(*daemon.config.listen)
        return await stack.enter_async_context(ClientSession(base, raise_for_status=True))

    async def get(path: str) -> None:
        path = path.format(incident=history.incident, run=history.runs.broken)
        await (await client.get(path)).read()

    with asyncio.Runner() as loop:
        try:
            client = loop.run(start())
            yield lambda path: loop.run(get(path))
        finally:
            loop.run(stack.aclose())
