"""The results that `pool` and `judge` work from."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import typer

from monitor.analysis.archive import Archive, NoRunsError, reading
from monitor.analysis.live import deepened
from monitor.analysis.sides import outage
from monitor.cli.loading import require_database, require_retriever
from monitor.cli.output import ExitStatus, complain, progress_bars
from monitor.config.models import Config, Monitor
from monitor.cycle.check import replay_once
from monitor.labelling.sightings import Returned
from monitor.model.run import Outcome


@contextmanager
def recent_results(
    config: Config, monitor: Monitor, runs: int, depth: int | None = None
) -> Iterator[Returned]:
    """The last stored runs or, with none wanted or none there, the retriever's answers now."""
    with ExitStack() as stack:
        returned = None
        try:
            if runs:
                require_database(config)
                archive = Archive(stack.enter_context(reading(config)), monitor)
                returned = Returned(
                    list(archive.snapshots(archive.recent(runs))), archive.documents
                )
        except NoRunsError:
            complain("no run is stored, so the retriever is asked now", label="note")
        returned = returned or _live(config, monitor, depth)
        _check(monitor, returned)
        yield returned


def _live(config: Config, monitor: Monitor, depth: int | None) -> Returned:
    require_retriever(config, monitor)
    monitor = deepened(monitor, [measure._replace(k=depth) for measure in monitor.measures])
    with progress_bars({monitor.name: len(monitor.judgments.queries)}) as progress:
        run = asyncio.run(replay_once(monitor, config.secrets, progress))
    return Returned([run], lambda _: run.documents)


def _check(monitor: Monitor, returned: Returned) -> None:
    """An empty pool after an outage must not read as "everything is judged"."""
    if trouble := outage(monitor, returned.runs[-1]):
        complain(trouble, label="unavailable")
        stages = (answers for run in returned.runs for answers in run.answers.values())
        if not any(a.outcome is Outcome.OK for answers in stages for a in answers.values()):
            raise typer.Exit(ExitStatus.UNKNOWN)
    elif unasked := len(monitor.judgments.positions.keys() - returned.runs[-1].judgments.positions):
        complain(f"no run has asked {unasked:,} of the queries yet; --live asks now", label="note")
