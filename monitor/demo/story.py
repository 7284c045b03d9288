"""The incident, told on the terminal. Each act waits for what the daemon reports."""

import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from typing import Protocol

from monitor.demo.index import LOST_SECTIONS
from monitor.demo.scene import Scene, WebhookAlert
from monitor.demo.watching import Reading, readings

_SHOWN_SCORES = ("precision@3", "recall@10", "ndcg@10")
# The index stays broken this long after the page, so that there is time to look.
_RUNS_AFTER_PAGE = 4


class Say(Protocol):
    def __call__(self, text: str = "", style: str = "") -> None: ...


class Story:
    def __init__(self, scene: Scene, say: Say) -> None:
        self._scene = scene
        self._say = say
        self._runs = 0

    async def tell(self) -> None:
        """Ends when the index is whole again and every alert has resolved."""
        scene, centre = self._scene, self._scene.centre
        stream = readings(scene.daemon_url)
        self._introduce()

        self._act("1. All is well, and the regression rule learns what is normal.")
        await self._follow(stream, lambda reading: reading.is_calm)

        earlier, lost = len(scene.alerts), centre.lose_sections()
        self._act(f"2. A reindex goes wrong, and {lost} articles leave the index.")
        self._say(f"   Gone: {', '.join(LOST_SECTIONS)}. Every search still answers 200 OK.")
        await self._follow(stream, lambda _: len(scene.alerts) > earlier)
        paged_at = self._runs
        await self._follow(stream, lambda reading: reading.runs >= paged_at + _RUNS_AFTER_PAGE)

        centre.rebuild()
        self._act("3. The index is rebuilt.")
        await self._follow(stream, lambda reading: reading.is_calm and _all_resolved(scene))
        await stream.aclose()
        self._conclude()

    async def _follow(
        self, stream: AsyncIterator[Reading], until: Callable[[Reading], bool]
    ) -> None:
        async for reading in stream:
            if reading.runs > self._runs:
                self._runs = reading.runs
                self._say(_run_line(reading), "red" if "breach" in reading.verdicts else "")
            if until(reading):
                return

    def _act(self, title: str) -> None:
        self._say()
        self._say(title, "bold")

    def _introduce(self) -> None:
        scene = self._scene
        password = f"  (password {scene.password})" if scene.password else ""
        self._say("The daemon is watching a real BM25 search service.", "bold")
        self._say(
            f"It has {len(scene.centre.articles)} help articles, and a model-labelled set of "
            "queries is replayed against it."
        )
        self._say()
        self._say(f"   Pages    {scene.daemon_url}/{password}")
        self._say(f"   Metrics  {scene.daemon_url}/metrics")
        self._say(f"   Search   {scene.search_url}?q=refund")
        self._say(f"   Config   {scene.config}")
        self._say(f"   Log      {scene.config.with_suffix('.log')}")

    def _conclude(self) -> None:
        installed = shutil.which("retrieval-monitor")
        program = ["retrieval-monitor"] if installed else [sys.executable, "-m", "monitor"]
        config = str(self._scene.config)
        self._act("Recovered. The daemon keeps running; stop it with Ctrl-C.")
        self._say(f"See the incident at {self._scene.daemon_url}/ or, in another terminal, try:")
        self._say()
        for command, *options in (
            ("explain",),
            ("explain", "--query", "refund"),
            ("report",),
            ("check",),
        ):
            self._say(f"   {shlex.join([*program, command, config, *options])}")


def show_alert(alert: WebhookAlert, say: Say) -> None:
    """A page in full, as on-call would read it. Warnings and recoveries in one line."""
    severity, words = alert["labels"]["severity"], alert["annotations"]
    if alert["status"] == "resolved":
        say(f"   RESOLVED  {words['summary']}", "green")
    elif severity != "critical":
        say(f"   {severity.upper():<8}  {words['summary']}", "yellow")
    else:
        say()
        say(f"   PAGE      {words['summary']}", "bold red")
        for line in filter(None, [*words["description"].splitlines(), alert["generatorURL"]]):
            say(f"           | {line}")
        say()


def _run_line(reading: Reading) -> str:
    scores = [f"{m} {reading.scores[m]:.3f}" for m in _SHOWN_SCORES if m in reading.scores]
    verdicts = [f"{count} {verdict}" for verdict, count in reading.verdicts.items()]
    return f"   run {reading.runs:<4}  {'  '.join(scores)}  rules: {', '.join(verdicts)}"


def _all_resolved(scene: Scene) -> bool:
    last = {alert["fingerprint"]: alert["status"] for alert in scene.alerts}
    return "firing" not in last.values()
