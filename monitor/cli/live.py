"""Asking a monitor's retriever now, for the commands that analyse its answers."""

import asyncio

from monitor.cli.loading import require_retriever
from monitor.cli.output import complain, progress_bars
from monitor.config.models import Config, Monitor
from monitor.cycle.check import replay_once
from monitor.model.run import History, Run
from monitor.slo.evaluate import evaluate


def ask(config: Config, monitor: Monitor) -> Run:
    """Replays the queries, with a progress bar. `monitor` may be a deepened or narrowed copy."""
    require_retriever(config, config.one(monitor.name))
    with progress_bars({monitor.name: len(monitor.judgments.queries)}) as progress:
        return asyncio.run(replay_once(monitor, config.secrets, progress))


def report_outage(monitor: Monitor, run: Run) -> bool:
    """Whether more queries failed than the monitor allows. If so, it prints the main reason."""
    result = evaluate(run, History(), (), max_failed=monitor.policy.max_failed)
    if result.unavailable:
        reason, counts = next(iter(result.failures_by_reason())), result.counts
        failed = f"failed {counts.failed:,} of {sum(counts):,} queries"
        complain(f"{monitor.name} {failed}: {reason}", label="unavailable")
    return result.unavailable
