"""Loading a config where only some of its variables are set, as on the laptop of whoever is paged.

A setting that names an unset variable is unusable, so a command first requires those it uses.
"""

import asyncio
from dataclasses import replace
from pathlib import Path

from monitor.config.env import Location
from monitor.config.load import load_config
from monitor.config.models import BrokenMonitor, Config, Monitor
from monitor.model.errors import InputError, Problem
from monitor.model.schedule import utc_now


def load_leniently(config_path: Path) -> Config:
    """The config, with unset variables as warnings. A broken monitor fails only what uses it."""
    config = load_config(config_path, strict_secrets=False, isolate=True)
    return _with_live_judgments(config, fetch=True)


def load_for_database(config_path: Path) -> Config:
    """The config, for a command that uses only its database."""
    config = load_config(config_path, strict_secrets=False, isolate=True)
    require_database(config)
    return _with_live_judgments(config, fetch=False)


def _with_live_judgments(config: Config, *, fetch: bool) -> Config:
    """Live judgments as the last run had them. With `fetch`, a source that has no copy is asked."""
    if not any(monitor.live for monitor in config.monitors):
        return config
    # Imported here, as most commands on most configs need no database for their judgments.
    from monitor.cycle.live_judgments import LiveJudgmentsCache

    monitors, broken = [], list(config.broken)
    for monitor in config.monitors:
        if monitor.live:
            cache = LiveJudgmentsCache(monitor)
            if not _unset(config, config.path, ("database",)):
                cache.read_if_stored(config)
            problems = _unset(config, monitor.file, ("monitors", monitor.position, "judgments"))
            if fetch and not (cache.is_complete or problems):
                monitor = asyncio.run(cache.refresh(config.secrets, utc_now()))
            else:
                monitor = cache.current()
            if fetch and not monitor.judgments.queries:
                problems += map(Problem, monitor.source_faults)
                broken.append(BrokenMonitor(monitor.name, tuple(problems), monitor.policy))
                continue
        monitors.append(monitor)
    return replace(config, monitors=tuple(monitors), broken=tuple(broken))


def require_database(config: Config) -> None:
    _require(config, config.path, ("database",))


def require_retriever(config: Config, monitor: Monitor) -> None:
    section = "monitors", monitor.position
    _require(config, monitor.file, (*section, "retriever"), (*section, "stages"))


def _require(config: Config, file: Path, *parts: Location) -> None:
    if problems := _unset(config, file, *parts):
        raise InputError(*problems)


def _unset(config: Config, file: Path, *parts: Location) -> list[Problem]:
    return [
        Problem(f"this needs the environment variable {unset.name}; set it", unset.path, unset.line)
        for unset in config.unset_variables
        if unset.path == file and any(unset.location[: len(p)] == p for p in parts)
    ]
