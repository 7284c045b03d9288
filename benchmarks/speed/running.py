"""Running the product: a stored cycle in this process, or a whole process."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.bench import require
from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.record import open_database
from monitor.cycle.run import run_now
from monitor.model.run import RunResult
from monitor.model.schedule import utc_now
from monitor.replay import Replayer
from tests.support.daemon import DaemonProcess
from tests.support.processes import PROJECT

PRODUCT = "retrieval-monitor"


class Installed(NamedTuple):
    """The programs in `folder`, which keep their bytecode as an installed package does."""

    environment: dict[str, str]
    folder: Path = Path(sys.executable).parent

    def command(self, program: str, *arguments: object) -> list[str]:
        return [str(part) for part in (self.folder / program, *arguments)]

    def run(self, program: str, *arguments: object) -> str:
        return self._output(self.command(program, *arguments))

    def daemon(self, config: Path, port: int) -> DaemonProcess:
        return DaemonProcess(config, port, self.command(PRODUCT), env=self.environment, cwd=PROJECT)

    def _output(self, command: list[str]) -> str:
        done = subprocess.run(command, capture_output=True, text=True, env=self.environment)
        require(done.returncode == 0, f"{command} failed: {done.stderr or done.stdout}")
        return done.stdout


def installed() -> Installed:
    # With PYTHONPATH, an earlier release would import this one's code.
    unset = ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    return Installed({k: v for k, v in os.environ.items() if k not in unset})


@contextmanager
def stored_cycles(config: Path) -> Iterator[Callable[[], RunResult]]:
    """Gives what the daemon does at each slot: claim, replay, evaluate and commit."""
    plan, stack = load_config(config), AsyncExitStack()
    monitor = plan.one(None)
    with asyncio.Runner() as loop:
        try:
            db = loop.run(stack.enter_async_context(open_database(plan)))
            replayer = loop.run(stack.enter_async_context(Replayer(monitor.stages, plan.secrets)))
            recorder = Recorder(db.database, db.owner, lambda: plan, monitor)

            async def once(reports: list[RunResult]) -> None:
                reports.append((await run_now(db, recorder, replayer, utc_now))[0])

            def run() -> RunResult:
                # Not the task's result, which asyncio would spend time writing out as text.
                reports: list[RunResult] = []
                loop.run(once(reports))
                require(not reports[0].failures, "queries failed")
                return reports[0]

            yield run
        finally:
            loop.run(stack.aclose())


def means(report: RunResult) -> dict[str, float]:
    """A monitor cuts `mrr` and `map` at its depth, which here is the whole ranking."""
    found = report.means
    return {m.kind if m.kind in ("mrr", "map") else str(m): found[m] for m in found}
