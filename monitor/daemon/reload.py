"""Noticing that the config has changed, and loading it again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from monitor.config.load import load_config, unreachable
from monitor.config.models import Config, Monitor
from monitor.daemon import logs
from monitor.model.errors import InputError
from monitor.model.schedule import Clock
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

    def load(self) -> Config:
        """Raises `InputError`."""
        # Taken first, so that an edit during loading is loaded too.
        before = _marks(self._loaded)
        try:
            config = load_config(self._path)
        except InputError as error:
            self._loaded = _marks(p.path for p in error.problems if p.path) | before
            raise
        watched = _marks([self._path, *config.files])
        self._loaded = {path: before.get(path, mark) for path, mark in watched.items()}
        logs.hide(config.secrets)
        for problem in (*config.warnings, *unreachable(config)):
            log.warning("config warning", extra={"problem": str(problem)})
        return config

    def has_changed(self) -> bool:
        """Whether a file has changed, and has held still since the last look."""
        seen, self._last_seen = self._last_seen, _marks(self._loaded)
        return seen == self._last_seen != self._loaded

    async def reload(
        self, current: Config, register: Callable[[Config], Awaitable[None]]
    ) -> Config | None:
        """The new config, or None if the current one must stay. `register` may refuse it too."""
        try:
            config = await asyncio.to_thread(self.load)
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
        self.ok, self.loaded_at = True, self._clock()
        return config


def is_unchanged(old: Monitor, new: Monitor) -> bool:
    settings = (field.name for field in fields(Monitor) if field.name != "judgments")
    same_settings = all(getattr(old, name) == getattr(new, name) for name in settings)
    return same_settings and digest(new.judgments) == digest(old.judgments)


def _marks(paths: Iterable[Path]) -> _Marks:
    marks: _Marks = dict.fromkeys(paths)
    for path in marks:
        with suppress(OSError):
            status = path.stat()
            marks[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return marks
