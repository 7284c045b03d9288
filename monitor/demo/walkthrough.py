"""The demo's incident, narrated on the terminal. Each step waits for the daemon's metrics."""

import asyncio
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample
from yarl import URL

from monitor.daemon import logs
from monitor.daemon.service import serve
from monitor.demo.environment import DemoEnvironment, WebhookAlert, open_environment
from monitor.demo.service import LOST_SECTIONS
from monitor.exporter import names
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings

_POLL_SECONDS = 0.25
_SHOWN_SCORES = ("precision@3", "recall@10", "ndcg@10")
# The index stays broken this long after the page, so that there is time to look.
_RUNS_AFTER_PAGE = 4


@dataclass(frozen=True)
class DaemonMetrics:
    """One scrape: the daemon's stored `runs`, its scores, and its rules counted by verdict."""

    runs: int
    scores: Mapping[str, float]
    verdicts: Mapping[str, int]
    firing: int
    undelivered: int

    @property
    def is_healthy(self) -> bool:
        return set(self.verdicts) == {"pass"} and not self.firing and not self.undelivered


async def poll_metrics(daemon_url: URL) -> AsyncGenerator[DaemonMetrics, None]:
    """What the metrics say, a few times a second, from the first stored run on."""
    async with HttpClient(HttpSettings(retries=0)) as client:
        while True:
            with suppress(RequestError):
                metrics = _parse_metrics(await client.request("GET", str(daemon_url / "metrics")))
                if metrics.runs:
                    yield metrics
            await asyncio.sleep(_POLL_SECONDS)


def _parse_metrics(exposition: bytes) -> DaemonMetrics:
    families = text_string_to_metric_families(exposition.decode())
    samples = [sample for family in families for sample in family.samples]

    def of(family: names.Family) -> list[Sample]:
        return [sample for sample in samples if sample.name == family.name]

    return DaemonMetrics(
        runs=int(sum(s.value for s in of(names.RUNS) if s.labels["result"] == "stored")),
        scores={s.labels["measure"]: s.value for s in of(names.SCORE)},
        verdicts=Counter(s.labels["verdict"] for s in of(names.RULE_VERDICT) if s.value),
        firing=int(sum(s.value for s in of(names.ALERT_FIRING))),
        undelivered=int(sum(s.value for s in of(names.DELIVERIES_PENDING))),
    )


class Say(Protocol):
    def __call__(self, text: str = "", style: str = "") -> None: ...


class Walkthrough:
    """Breaks and rebuilds the index, and narrates what the daemon makes of it."""

    def __init__(self, environment: DemoEnvironment, say: Say) -> None:
        self._environment = environment
        self._say = say
        self._runs = 0

    async def run(self) -> None:
        """Ends when the index is whole again and every alert has resolved."""
        environment, centre = self._environment, self._environment.centre
        stream = poll_metrics(environment.daemon_url)
        self._introduce()

        self._heading("1. All is well, and the regression rule takes these results for normal.")
        await self._follow(stream, lambda metrics: metrics.is_healthy)

        earlier, lost = len(environment.alerts), centre.lose_sections()
        self._heading(f"2. A reindex goes wrong, and {lost} articles leave the index.")
        self._say(f"   Gone: {', '.join(LOST_SECTIONS)}. Every search still answers 200 OK.")
        await self._follow(stream, lambda _: len(environment.alerts) > earlier)
        paged_at = self._runs
        await self._follow(stream, lambda metrics: metrics.runs >= paged_at + _RUNS_AFTER_PAGE)

        centre.rebuild()
        self._heading("3. The index is rebuilt.")
        await self._follow(
            stream, lambda metrics: metrics.is_healthy and _all_resolved(environment)
        )
        await stream.aclose()
        self._conclude()

    async def _follow(
        self, stream: AsyncIterator[DaemonMetrics], until: Callable[[DaemonMetrics], bool]
    ) -> None:
        async for metrics in stream:
            if metrics.runs > self._runs:
                self._runs = metrics.runs
                self._say(_run_line(metrics), "red" if "breach" in metrics.verdicts else "")
            if until(metrics):
                return

    def _heading(self, title: str) -> None:
        self._say()
        self._say(title, "bold")

    def _introduce(self) -> None:
        environment = self._environment
        password = f"  (password {environment.password})" if environment.password else ""
        self._say("The daemon is watching a real BM25 search service.", "bold")
        self._say(
            f"It has {len(environment.centre.articles)} help articles, and a model-labelled set of "
            "queries is replayed against it."
        )
        self._say()
        self._say(f"   Pages    {environment.daemon_url}/{password}")
        self._say(f"   Metrics  {environment.daemon_url}/metrics")
        self._say(f"   Search   {environment.search_url}?q=refund")
        self._say(f"   Config   {environment.config}")
        self._say(f"   Log      {environment.config.with_suffix('.log')}")

    def _conclude(self) -> None:
        installed = shutil.which("retrieval-monitor")
        program = ["retrieval-monitor"] if installed else [sys.executable, "-m", "monitor"]
        config = str(self._environment.config)
        self._heading("Recovered. The daemon keeps running; stop it with Ctrl-C.")
        self._say(
            f"See the incident at {self._environment.daemon_url}/ or, in another terminal, try:"
        )
        self._say()
        for command, *options in (
            ("explain",),
            ("explain", "--query", "refund"),
            ("report",),
            ("check",),
        ):
            self._say(f"   {shlex.join([*program, command, config, *options])}")


def show_alert(alert: WebhookAlert, say: Say, incidents: set[str]) -> None:
    """An incident's first alert in full, as on-call would read it. The others in one line."""
    words, link = alert["annotations"], alert["generatorURL"]
    if alert["status"] == "resolved":
        say(f"   RESOLVED  {words['summary']}", "green")
    elif link in incidents:
        say(f"   SAME INCIDENT, {alert['labels']['severity']}  {words['summary']}", "yellow")
    else:
        incidents.add(link)
        say()
        say(f"   PAGE      {words['summary']}", "bold red")
        for line in filter(None, [*words["description"].splitlines(), link]):
            say(f"           | {line}")
        say()


def _run_line(metrics: DaemonMetrics) -> str:
    scores = [f"{m} {metrics.scores[m]:.3f}" for m in _SHOWN_SCORES if m in metrics.scores]
    verdicts = [f"{count} {verdict}" for verdict, count in metrics.verdicts.items()]
    return f"   run {metrics.runs:<4}  {'  '.join(scores)}  rules: {', '.join(verdicts)}"


def _all_resolved(environment: DemoEnvironment) -> bool:
    last = {alert["fingerprint"]: alert["status"] for alert in environment.alerts}
    return "firing" not in last.values()


async def run_demo(folder: Path, listen: tuple[str, int], say: Say) -> None:
    """Runs the service, the real daemon and the walkthrough until SIGTERM or SIGINT."""
    async with open_environment(
        folder, listen, on_alert=partial(show_alert, say=say, incidents=set())
    ) as environment:
        with environment.config.with_suffix(".log").open("a", encoding="utf-8") as log:
            logs.configure(log)
            daemon = asyncio.create_task(serve(environment.config))
            walkthrough = asyncio.create_task(Walkthrough(environment, say).run())
            daemon.add_done_callback(lambda _: walkthrough.cancel())
            await asyncio.wait([walkthrough])
            if not walkthrough.cancelled():
                walkthrough.result()
            await daemon
