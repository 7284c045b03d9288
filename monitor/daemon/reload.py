"""Noticing that the config has changed, and loading it again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from monitor.config.include import matching_files
from monitor.config.load import load_config, unreachable
from monitor.config.models import Config, Monitor
from monitor.daemon import logs
from monitor.model.errors import InputError
from monitor.model.schedule import Clock
from monitor.model.secrets import Secrets
from monitor.store.content import digest

log = logging.getLogger(__name__)

_Marks = dict[Path, tuple[int, ...] | None]


class Reloader:
    """Loads the config file. `ok` says if the last attempt worked, `loaded_at` when one did."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.ok = True
        self.loaded_at = clock()
        self._path = path
        self._clock = clock
        self._loaded: _Marks = _marks([path])
        self._last_seen = self._loaded
        self._include: tuple[Path, ...] = ()

    def load(self, current: Config | None = None) -> Config:
        """The config, with the `current` version of whatever is broken. Raises `InputError`."""
        # Taken first, so that an edit during loading is loaded too.
        before = self._look()
        try:
            config = load_config(self._path, isolate=True, running=current)
        except InputError as error:
            self._loaded = _marks(p.path for p in error.problems if p.path) | before
            raise
        self._include = config.include
        named = (problem.path for problem in config.problems() if problem.path)
        watched = _marks([self._path, *config.files, *named, *matching_files(config.include)])
        self._loaded = {path: before.get(path, mark) for path, mark in watched.items()}
        logs.hide(config.secrets)
        for problem in (*config.warnings, *unreachable(config)):
            log.warning("config warning", extra={"problem": str(problem)})
        usable = _with_last_good(config, current) if current else config
        logs.hide(usable.secrets)
        usable.select(None)  # with no monitor at all, there is nothing to run
        for one in usable.broken:
            about = {"monitor": one.name, "problems": list(map(str, one.problems))}
            outcome = "its last good version goes on" if one.running else "it is not watched"
            log.error("monitor cannot be loaded; %s", outcome, extra=about)
        self.ok = not usable.broken
        return usable

    def has_changed(self) -> bool:
        """Whether a file has changed, and has held still since the last look."""
        seen, self._last_seen = self._last_seen, self._look()
        return seen == self._last_seen != self._loaded

    async def reload(
        self, current: Config, register: Callable[[Config], Awaitable[None]]
    ) -> Config | None:
        """The new config, or None if the current one must stay. `register` may refuse it too."""
        try:
            config = await asyncio.to_thread(self.load, current)
            for setting in ("database", "listen"):
                if getattr(config, setting) != getattr(current, setting):
                    raise InputError(f"{self._path}: a change of `{setting}` needs a restart")
            await register(config)
        except Exception as error:
            self.ok = False
            problems = [str(p) for p in error.problems] if isinstance(error, InputError) else None
            log.error(
                "reload failed; the old config stays",
                extra={"problems": problems},
                exc_info=not problems,
            )
            return None
        if self.ok:
            self.loaded_at = self._clock()
        return config

    def _look(self) -> _Marks:
        return _marks([*self._loaded, *matching_files(self._include)])


def _with_last_good(config: Config, current: Config) -> Config:
    """The config with the current monitors and receivers in place of those that are broken."""
    if not config.broken:
        return config
    monitors, receivers, broken = list(config.monitors), list(config.receivers), []
    loaded = {name for monitor in monitors for name in monitor.names}
    for one in config.broken:
        old = [m for m in current.monitors if m.file == one.file or m.name in one.names]
        monitors += [monitor for monitor in old if monitor.name not in loaded]
        loaded.update(monitor.name for monitor in old)
        if old_receivers := [each for each in current.receivers if each.file == one.file]:
            receivers = [each for each in receivers if each.file != one.file] + old_receivers
        broken.append(one._replace(running=True, policy=old[0].policy) if old else one)
    return replace(
        config,
        monitors=tuple(monitors),
        receivers=tuple(receivers),
        broken=tuple(broken),
        secrets=Secrets(config.secrets.values | current.secrets.values),
    )


def is_unchanged(old: Monitor, new: Monitor) -> bool:
    settings = (
        field.name for field in fields(Monitor) if field.compare and field.name != "judgments"
    )
    same_settings = all(getattr(old, name) == getattr(new, name) for name in settings)
    said = [(digest(one), one.conflicts, one.grade_words) for one in (old.judgments, new.judgments)]
    return same_settings and said[0] == said[1]


def _marks(paths: Iterable[Path]) -> _Marks:
    marks: _Marks = dict.fromkeys(paths)
    for path in marks:
        with suppress(OSError):
            status = path.stat()
            marks[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return marks
