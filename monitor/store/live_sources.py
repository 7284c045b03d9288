"""The last good copy of each live source of judgments."""

import zlib
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from monitor.store.database import upsert
from monitor.store.schema import live_sources

_KEY = ("monitor_id", "source")


class SourceCopy(NamedTuple):
    """What a source gave, and its hash.

    `size` is the most queries and labels that the source has had since it was last accepted.
    """

    content: bytes
    version: str
    size: int
    fetched_at: datetime


def read_copies(
    connection: Connection, monitor_id: int, known: Mapping[str, SourceCopy]
) -> dict[str, SourceCopy]:
    """The monitor's copies by source. Content that is `known` is not read again."""
    row, copies = live_sources.c, {}
    ours = select(row.source, row.version, row.size, row.fetched_at).filter_by(
        monitor_id=monitor_id
    )
    for source, version, size, fetched_at in connection.execute(ours).all():
        if source in known and known[source].version == version:
            content = known[source].content
        else:
            packed = ours.with_only_columns(row.content).filter_by(source=source)
            content = zlib.decompress(connection.execute(packed).scalar_one())
        copies[source] = SourceCopy(content, version, size, fetched_at)
    return copies


def save_copies(
    connection: Connection, monitor_id: int, new: Mapping[str, SourceCopy], keep: Collection[str]
) -> None:
    """Store the `new` copies, and delete those of sources that are not to `keep`."""
    ours = live_sources.c.monitor_id == monitor_id
    connection.execute(delete(live_sources).where(ours, live_sources.c.source.not_in(keep)))
    for source, copy in new.items():
        same = update(live_sources).where(ours).filter_by(source=source, version=copy.version)
        if not connection.execute(same.values(fetched_at=copy.fetched_at, size=copy.size)).rowcount:
            values = {**copy._asdict(), "content": zlib.compress(copy.content, level=1)}
            row = upsert(connection.dialect, live_sources)
            row = row.values(monitor_id=monitor_id, source=source, **values)
            connection.execute(row.on_conflict_do_update(index_elements=_KEY, set_=values))
