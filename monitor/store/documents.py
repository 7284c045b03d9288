"""Titles and text of returned documents, kept once each for display and judging."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from monitor.model.alert import short_hash
from monitor.model.judgments import Document
from monitor.store.database import upsert
from monitor.store.schema import documents

_IDS_PER_QUERY = 5000


def save(connection: Connection, monitor_id: int, found: Mapping[str, Document]) -> None:
    if not found:
        return
    new = upsert(connection.dialect, documents)
    title, text = new.excluded.title, new.excluded.text
    statement = new.on_conflict_do_update(
        index_elements=[documents.c.monitor_id, documents.c.id_hash],
        set_={"title": title, "text": text},
        where=(documents.c.title != title) | (documents.c.text != text),
    )
    # Keyed by a hash, as an id can be a URL that is too long for an index.
    rows = [
        {"monitor_id": monitor_id, "id_hash": short_hash(doc_id), "doc_id": doc_id, **vars(doc)}
        for doc_id, doc in found.items()
    ]
    connection.execute(statement, rows)


def find(connection: Connection, monitor_id: int, doc_ids: Iterable[str]) -> dict[str, Document]:
    hashes = [short_hash(str(doc_id)) for doc_id in set(doc_ids)]
    found: dict[str, Document] = {}
    for start in range(0, len(hashes), _IDS_PER_QUERY):
        wanted = documents.c.id_hash.in_(hashes[start : start + _IDS_PER_QUERY])
        query = select(documents).where(documents.c.monitor_id == monitor_id, wanted)
        found |= {row.doc_id: Document(row.title, row.text) for row in connection.execute(query)}
    return found
