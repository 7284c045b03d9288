"""What runs refer to, stored once under a hash: judgment sets and documents."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from weakref import WeakKeyDictionary, WeakValueDictionary

import orjson
from sqlalchemy import Connection, select

from monitor.model.alert import short_hash
from monitor.model.judgments import Document, Judgments, Query
from monitor.store.database import upsert
from monitor.store.schema import documents, judgment_sets

_digests: WeakKeyDictionary[Judgments, str] = WeakKeyDictionary()
# Loading gives back the object that is in use, so its runs share what was prepared from it.
_in_use: WeakValueDictionary[str, Judgments] = WeakValueDictionary()


def digest(judgments: Judgments) -> str:
    if judgments not in _digests:
        _digests[judgments] = hashlib.sha256(_encode(judgments)).hexdigest()[:32]
    _in_use[_digests[judgments]] = judgments
    return _digests[judgments]


def register_judgments(connection: Connection, judgments: Judgments) -> int:
    """The id of this version, stored now if it is new."""
    name = digest(judgments)
    query = select(judgment_sets.c.id).where(judgment_sets.c.digest == name)
    while (set_id := connection.scalar(query)) is None:
        content = zlib.compress(_encode(judgments), level=1)
        new = upsert(connection.dialect, judgment_sets).values(digest=name, content=content)
        connection.execute(new.on_conflict_do_nothing())
    return int(set_id)


def load_judgments(connection: Connection, set_id: int) -> Judgments:
    this = judgment_sets.c.id == set_id
    name = connection.execute(select(judgment_sets.c.digest).where(this)).scalar_one()
    if (judgments := _in_use.get(name)) is None:
        content = connection.execute(select(judgment_sets.c.content).where(this)).scalar_one()
        judgments = _in_use[name] = _decode(zlib.decompress(content))
        _digests[judgments] = name
    return judgments


def _encode(judgments: Judgments) -> bytes:
    queries = [(*query, judgments.grades[query.id]) for query in judgments.queries]
    content = {"queries": queries, "relevant_from": judgments.relevant_from}
    return orjson.dumps(content, default=dict, option=orjson.OPT_NON_STR_KEYS)


def _decode(encoded: bytes) -> Judgments:
    content = orjson.loads(encoded)
    queries = tuple(
        Query(query_id, text, {n: v if isinstance(v, str) else tuple(v) for n, v in fields.items()})
        for query_id, text, fields, _ in content["queries"]
    )
    grades = {query_id: graded for query_id, _, _, graded in content["queries"]}
    return Judgments(queries, grades, content["relevant_from"])


_IDS_PER_QUERY = 5000


def save_documents(connection: Connection, monitor_id: int, found: Mapping[str, Document]) -> None:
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


def find_documents(
    connection: Connection, monitor_id: int, doc_ids: Iterable[str]
) -> dict[str, Document]:
    hashes = [short_hash(str(doc_id)) for doc_id in set(doc_ids)]
    found: dict[str, Document] = {}
    for start in range(0, len(hashes), _IDS_PER_QUERY):
        wanted = documents.c.id_hash.in_(hashes[start : start + _IDS_PER_QUERY])
        query = select(documents).where(documents.c.monitor_id == monitor_id, wanted)
        found |= {row.doc_id: Document(row.title, row.text) for row in connection.execute(query)}
    return found
