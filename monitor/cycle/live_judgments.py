"""Keeping a monitor's live judgments fresh.

A run refreshes them while it holds the monitor's lease, and stores what it fetched. So replicas
and commands all use one version, and the last good one outlasts a restart.
"""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.cycle.fingerprint import source_fingerprint
from monitor.live_sources import LiveSource, RetiredFeed, size_of
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.retrievers.base import RetrieverSettings
from monitor.store import monitors
from monitor.store.content import load_judgments
from monitor.store.live_sources import SourceCopy, read_copies, save_copies
from monitor.text import format_time

# Editing seldom halves a set at once, whereas a failed export or a table being rebuilt does.
_SMALLEST_SHARE = 0.5
# A list of retired ids may well halve, but one of this length does not become empty.
_LONG_LIST = 10
_IF_INTENDED = "if that is intended, run `retrieval-monitor accept`"

_Source = LiveSource | RetiredFeed


class LiveJudgmentsCache:
    """One monitor's live judgments: `read` what is stored, `refresh` it, and `save` what is new."""

    def __init__(self, monitor: Monitor) -> None:
        assert monitor.live is not None
        self._monitor, self._live = monitor, monitor.live
        self._sources = [(source_fingerprint(s, monitor), s) for s in self._live.live_sources]
        self._copies: dict[str, SourceCopy] = {}
        self._fetched: dict[str, SourceCopy] = {}
        self._last_run: Judgments | None = None
        self._any_size = False
        self._merged: tuple[list[str | None], Monitor] | None = None

    @property
    def is_complete(self) -> bool:
        """Whether every source has a copy, however old."""
        return all(key in self._copies for key, _ in self._sources)

    def read(self, connection: Connection) -> None:
        if stored := monitors.find_first(connection, self._monitor.names):
            assert stored.state.latest is not None
            self._copies = read_copies(connection, stored.id, self._copies)
            set_id = stored.state.latest.judgment_set_id
            merged = self._merged[1].judgments if self._merged else None
            self._last_run = load_judgments(connection, set_id, merged, self._last_run)
            self._any_size = stored.state.shrink_accepted

    def save(self, connection: Connection, monitor_id: int) -> None:
        if self._fetched:
            save_copies(connection, monitor_id, self._fetched, [key for key, _ in self._sources])

    async def refresh(self, secrets: Secrets, now: datetime) -> Monitor:
        """The monitor with its judgments, fetched anew from each source that is due."""
        self._fetched = {}
        due = [(key, source) for key, source in self._sources if self._is_due(key, source, now)]
        faults = await asyncio.gather(*(self._fetch(*one, secrets, now) for one in due))
        monitor = await asyncio.to_thread(self.current)
        faults += monitor.source_faults
        return replace(monitor, source_faults=tuple(secrets.redact(f) for f in faults if f))

    def current(self) -> Monitor:
        """The monitor with the copies at hand or, where they fail, its last run's judgments."""
        copies = self._copies | self._fetched
        needed = (key for key, source in self._sources if isinstance(source, LiveSource))
        if self._last_run and not all(key in copies for key in needed):
            return replace(self._monitor, judgments=self._last_run)
        try:
            return self._merge(copies)
        except (InputError, OSError) as error:
            self._fetched = {}
            judgments = self._last_run or self._monitor.judgments
            fault = f"The judgments cannot be used, so the last good ones stay in force: {error}"
            return replace(self._monitor, judgments=judgments, source_faults=(fault,))

    def _is_due(self, key: str, source: _Source, now: datetime) -> bool:
        copy = self._copies.get(key)
        if copy is None or self._any_size:
            return True
        return not copy.fetched_at <= now < copy.fetched_at + source.refresh

    async def _fetch(self, key: str, source: _Source, secrets: Secrets, now: datetime) -> str:
        """Says what went wrong, if anything did."""
        old = self._copies.get(key)
        try:
            content = await source.fetch(secrets)
            self._fetched[key] = await asyncio.to_thread(self._checked, source, content, old, now)
        except (RequestError, InputError) as error:
            reason = str(error).removeprefix(f"{source.name}: ")
            reason += "" if reason.endswith(("?", ".")) else "."
            kept = f"Its copy of {format_time(old.fetched_at)} stays in force." if old else ""
            what = "judgments" if isinstance(source, LiveSource) else "retired ids"
            return f"No {what} from {source.name}: {reason} {kept}".strip()
        return ""

    def _checked(
        self, source: _Source, content: bytes, old: SourceCopy | None, now: datetime
    ) -> SourceCopy:
        version = hashlib.sha256(content).hexdigest()
        if isinstance(source, RetiredFeed):
            ids = source.read_ids(content)
            # An error of one word, such as "Unauthorized", reads as an id.
            is_short = len(ids) < 2 and not self._any_size
            if (
                is_short
                and old
                and old.size >= _LONG_LIST
                and not ids & source.read_ids(old.content)
            ):
                what = "one unknown word" if ids else "empty"
                raise InputError(f"it has become {what}; {_IF_INTENDED}")
            return SourceCopy(content, version, len(ids), now)
        if old is None or self._any_size:
            return SourceCopy(content, version, sum(size_of(source, content)), now)
        if old.version == version:
            return old._replace(fetched_at=now)
        size = size_of(source, content)
        if not size.labels and _has_labels(source, old):
            raise InputError(f"it has lost all of its judgments; {_IF_INTENDED}")
        if (share := sum(size) / old.size) < _SMALLEST_SHARE:
            raise InputError(f"it has shrunk to {share:.0%} of its size; {_IF_INTENDED}")
        return SourceCopy(content, version, max(sum(size), old.size), now)

    def _merge(self, copies: Mapping[str, SourceCopy]) -> Monitor:
        found = [copies.get(key) for key, _ in self._sources]
        versions = [copy.version if copy else None for copy in found]
        if self._merged is None or self._merged[0] != versions:
            live = self._live
            if live.feed and not found[-1] and self._last_run:  # as after its URL was edited
                live = replace(live, retired=self._last_run.retired_ids)
            judgments, skipped = live.load([copy.content if copy else None for copy in found])
            asked = (stage.settings for stage in self._monitor.stages)
            retrievers = (one for one in asked if isinstance(one, RetrieverSettings))
            if faults := [fault for one in retrievers for fault in one.check(judgments)]:
                raise InputError(*faults)
            merged = replace(self._monitor, judgments=judgments, source_faults=skipped)
            self._merged = versions, merged
        return self._merged[1]


def _has_labels(source: LiveSource, copy: SourceCopy) -> bool:
    try:
        return size_of(source, copy.content).labels > 0
    except InputError:  # the source's settings have been changed to suit a new format
        return False
