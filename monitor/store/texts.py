"""The text of hits, and the documents that it belongs to, each stored once for a monitor.

A row spans the runs from the first that returned it to the last, so retention knows when no
stored run needs it.
"""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import Column, Connection, Row, Select, and_, bindparam, select, update

from monitor.model.alert import short_hash
from monitor.model.judgments import Document
from monitor.model.run import Run
from monitor.store.database import upsert
from monitor.store.schema import documents, texts

_KEYS_PER_QUERY = 5000
_MOST_TEXTS_REMEMBERED = 50_000


def _digest(text: str) -> str:
    """Empty for no text, which has no row."""
    return text and hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


class TextWriter:
    """Writes what changed in one monitor's texts and documents from run to run."""

    def __init__(self, connection: Connection, monitor_id: int) -> None:
        self._monitor_id = monitor_id
        self._digests: dict[str, str] = {}
        self._documents: dict[str, tuple[str, int]] = {}
        self._open_texts = self._open_rows(connection, texts.c.digest)
        self._open_documents = self._open_rows(connection, documents.c.id_hash)

    def write(self, connection: Connection, run_id: int, run: Run) -> None:
        self._write_texts(connection, run_id, run)
        self._write_documents(connection, run_id, run)

    def digest(self, written: str) -> str:
        """What stands for a text of the last run in an answer's row."""
        return self._digests[written]

    def _write_texts(self, connection: Connection, run_id: int, run: Run) -> None:
        seen = {text for stage in run.answers.values() for a in stage.values() for text in a.texts}
        seen.update(document.text for document in run.documents.values())
        self._digests = {text: self._digests.get(text) or _digest(text) for text in seen}
        rows = [
            {"digest": digest, "text": text}
            for text, digest in self._digests.items()
            if digest and digest not in self._open_texts
        ]
        self._open(connection, texts.c.digest, run_id, rows)
        current = set(self._digests.values()) - {""}
        self._close(connection, texts.c.digest, run_id, self._open_texts - current)
        self._open_texts = current

    def _write_documents(self, connection: Connection, run_id: int, run: Run) -> None:
        known, rows = {}, []
        for doc_id, document in run.documents.items():
            # Keyed by a hash, as an id can be a URL that is too long for an index.
            key, version = self._documents.get(doc_id) or (short_hash(doc_id), None)
            known[doc_id] = key, hash((document.title, document.text, *document.fields.items()))
            if version != known[doc_id][1]:
                shown = {"title": document.title, "text_digest": self._digests[document.text]}
                fields = orjson.dumps(document.fields).decode() if document.fields else None
                rows.append({"id_hash": key, "doc_id": doc_id, "fields": fields, **shown})
        changing = ("title", "text_digest", "fields")
        self._open(connection, documents.c.id_hash, run_id, rows, changing)
        current = {key for key, _ in known.values()}
        self._close(connection, documents.c.id_hash, run_id, self._open_documents - current)
        self._documents, self._open_documents = known, current

    def _open_rows(self, connection: Connection, key: Column[str]) -> set[str]:
        ours = key.table.c.monitor_id == self._monitor_id
        return set(connection.scalars(select(key).where(ours, key.table.c.until_run.is_(None))))

    def _open(
        self,
        connection: Connection,
        key: Column[str],
        run_id: int,
        rows: Sequence[dict[str, Any]],
        changing: Sequence[str] = (),
    ) -> None:
        if rows:
            new = upsert(connection.dialect, key.table)
            statement = new.on_conflict_do_update(
                index_elements=[key.table.c.monitor_id, key],
                set_={name: new.excluded[name] for name in ("until_run", *changing)},
            )
            span = {"monitor_id": self._monitor_id, "since_run": run_id, "until_run": None}
            connection.execute(statement, [{**row, **span} for row in rows])

    def _close(
        self, connection: Connection, key: Column[str], run_id: int, gone: Collection[str]
    ) -> None:
        if gone:
            this = key.table.c.monitor_id == self._monitor_id, key == bindparam("key")
            statement = update(key.table).where(*this).values(until_run=run_id)
            connection.execute(statement, [{"key": one} for one in gone])


class TextReader:
    """Reads the texts of a series of runs, so that they share those that they have in common."""

    def __init__(self, connection: Connection, monitor_id: int) -> None:
        self._connection = connection
        self._monitor_id = monitor_id
        self._known: dict[str, str] = {}

    def read(self, digests: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        """The texts of each list of digests."""
        if len(self._known) > _MOST_TEXTS_REMEMBERED:
            self._known = {}
        known = self._known
        if wanted := [one for one in set().union(*digests) if one and one not in known]:
            ours = texts.c.monitor_id == self._monitor_id
            query = select(texts.c.digest, texts.c.text).where(ours)
            known.update(map(tuple, _rows(self._connection, query, texts.c.digest, wanted)))
        return [tuple([known.get(digest, "") for digest in each]) for each in digests]


def find_documents(
    connection: Connection, monitor_id: int, doc_ids: Iterable[str]
) -> dict[str, Document]:
    """The title, text and fields that each of these documents had when it was last returned."""
    its_text = and_(texts.c.monitor_id == monitor_id, texts.c.digest == documents.c.text_digest)
    query = (
        select(documents.c.doc_id, documents.c.title, texts.c.text, documents.c.fields)
        .outerjoin_from(documents, texts, its_text)
        .where(documents.c.monitor_id == monitor_id)
    )
    hashes = [short_hash(str(doc_id)) for doc_id in set(doc_ids)]
    rows = _rows(connection, query, documents.c.id_hash, hashes)
    return {
        doc_id: Document(title, text or "", orjson.loads(fields or "{}"))
        for doc_id, title, text, fields in rows
    }


def _rows(
    connection: Connection, query: "Select[*tuple[Any, ...]]", key: Column[str], wanted: list[str]
) -> "Iterator[Row[*tuple[Any, ...]]]":
    for start in range(0, len(wanted), _KEYS_PER_QUERY):
        yield from connection.execute(query.where(key.in_(wanted[start : start + _KEYS_PER_QUERY])))
