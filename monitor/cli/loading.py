"""Loading a config where only some of its variables are set, as on the laptop of whoever is paged.

A setting that names an unset variable is unusable, so a command first requires those it uses.
"""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from monitor.config.env import Location
from monitor.config.load import load_config
from monitor.config.models import BrokenMonitor, Config, Monitor
from monitor.cycle.live_judgments import LiveJudgmentsCache
from monitor.cycle.ratings import RatingsCache
from monitor.model.errors import InputError, Problem
from monitor.model.schedule import utc_now
from monitor.store.database import read_if_stored
from monitor.store.errors import StoreError


def load_leniently(config_path: Path, *names: str | None) -> Config:
    """The config, with unset variables as warnings. A broken monitor fails only what uses it.

    `names` are the monitors that the command was given. Their live sources are asked if need be.
    """
    config = load_config(config_path, strict_secrets=False, isolate=True)
    named = config.names if None in names and len(config.names) == 1 else names
    return _with_ratings(_with_live_judgments(config, names, fetch=named))


def load_for_database(config_path: Path, name: str | None) -> Config:
    """The config, for a command that uses only its database, on this monitor or on any."""
    config = load_config(config_path, strict_secrets=False, isolate=True)
    require_database(config)
    return _with_ratings(_with_live_judgments(config, [name], fetch=()))


def _with_ratings(config: Config) -> Config:
    def rated(connection: Connection) -> Config:
        monitors = []
        for monitor in config.monitors:
            ratings = RatingsCache()
            ratings.read(connection, monitor)
            monitors.append(ratings.apply(monitor))
        return replace(config, monitors=tuple(monitors))

    if _unset(config, config.path, ("database",)):
        return config
    try:
        return read_if_stored(config.database, rated) or config
    except StoreError as error:  # a command that needs the database fails when it comes to it
        warning = Problem(f"any stored ratings are left out: {error}")
        return replace(config, warnings=(*config.warnings, warning))


def _with_live_judgments(
    config: Config, names: Collection[str | None], fetch: Collection[str | None]
) -> Config:
    """Live judgments as the last run had them. Those in `fetch` ask a source that has no copy."""
    # Without a name, or with a run's id, it is not yet known which monitor will be used.
    used = set(names if set(names) <= set(config.names) else config.names)
    live = [monitor for monitor in config.monitors if monitor.live and monitor.name in used]
    if not live:
        return config
    caches = {monitor.name: LiveJudgmentsCache(monitor) for monitor in live}

    def read_copies(connection: Connection) -> None:
        for cache in caches.values():
            cache.read(connection)

    if not _unset(config, config.path, ("database",)):
        read_if_stored(config.database, read_copies)
    monitors, broken = [], list(config.broken)
    for monitor in config.monitors:
        if cache := caches.get(monitor.name):
            section = "monitors", monitor.position
            problems = _unset(config, monitor.file, (*section, "judgments"), (*section, "retired"))
            if monitor.name in fetch and not (cache.is_complete or problems):
                monitor = asyncio.run(cache.refresh(config.secrets, utc_now()))
            else:
                monitor = cache.current()
            if monitor.name in fetch and not monitor.judgments.queries:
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
