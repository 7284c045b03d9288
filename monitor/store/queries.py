"""A monitor's queries and their keys. Those that have left its judgments cost a run nothing."""

import zlib
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from monitor.model.judgments import Query
from monitor.store.schema import STILL_JUDGED, queries

_KEYS_PER_QUERY = 5000

_OF_MONITOR = queries.c.monitor_id == bindparam("monitor")
_ROWS = select(queries.c.query_id, queries.c.id, queries.c.text).where(_OF_MONITOR)
_JUDGED_AFTER = _ROWS.where(queries.c.left_run > bindparam("run"))
_LEFT = _ROWS.where(queries.c.id_hash.in_(bindparam("hashes", expanding=True)))
_ANY_LEFT = _ROWS.where(queries.c.left_run < STILL_JUDGED).limit(1)
_UPDATE = update(queries).where(queries.c.id == bindparam("key"))


def query_keys(connection: Connection, monitor_id: int) -> dict[str, int]:
    """Of every query that the monitor has had."""
    return {row.query_id: row.id for row in connection.execute(_ROWS, {"monitor": monitor_id})}


def query_ids(connection: Connection, monitor_id: int, run_id: int) -> dict[int, str]:
    """By key, of the queries judged in this run or a later one."""
    rows = connection.execute(_JUDGED_AFTER, {"monitor": monitor_id, "run": run_id})
    return {key: query_id for query_id, key, _ in rows}


def register_queries(
    connection: Connection, monitor_id: int, judged: Sequence[Query], run_id: int
) -> dict[str, int]:
    """Record that these are the queries from this run on. Gives their keys, and the last ones'."""
    still = {"monitor": monitor_id, "run": STILL_JUDGED - 1}
    before = {name: (key, text) for name, key, text in connection.execute(_JUDGED_AFTER, still)}
    texts = {query.id: query.text for query in judged}
    back = _returning(connection, monitor_id, texts.keys() - before.keys())
    edited = {name: key for name, (key, text) in before.items() if texts.get(name, text) != text}
    current = [
        {"key": key, "text": texts[name], "left_run": STILL_JUDGED, "id_hash": None}
        for name, key in (edited | back).items()
    ]
    left = [
        {"key": before[name][0], "left_run": run_id, "id_hash": _hash(name)}
        for name in before.keys() - texts.keys()
    ]
    new = [
        {"monitor_id": monitor_id, "query_id": name, "text": text}
        for name, text in texts.items()
        if name not in before and name not in back
    ]
    for statement, rows in ((_UPDATE, current), (_UPDATE, left), (insert(queries), new)):
        if rows:
            connection.execute(statement, rows)
    keys = {name: key for name, (key, _) in before.items()} | back
    if new:
        keys |= {name: key for name, key, _ in connection.execute(_JUDGED_AFTER, still)}
    return keys


def _returning(connection: Connection, monitor_id: int, names: set[str]) -> dict[str, int]:
    if not names or not connection.execute(_ANY_LEFT, {"monitor": monitor_id}).first():
        return {}
    hashes = list(map(_hash, names))
    found: list[Row[*tuple[Any, ...]]] = []
    for start in range(0, len(hashes), _KEYS_PER_QUERY):
        some = hashes[start : start + _KEYS_PER_QUERY]
        found += connection.execute(_LEFT, {"monitor": monitor_id, "hashes": some})
    return {row.query_id: row.id for row in found if row.query_id in names}


def _hash(query_id: str) -> int:
    """An id can be a whole query, and too long for an index."""
    return zlib.crc32(query_id.encode(errors="replace"))
