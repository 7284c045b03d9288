"""Small integer keys for a monitor's measures, stages, rules and queries."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from sqlalchemy import Connection, bindparam, insert, select, update

from monitor.model.judgments import Query
from monitor.store.schema import queries, series

# A rule is named by `Rule.key`, and the last stage by FINAL.
Kind = Literal["measure", "stage", "rule"]


def series_ids(connection: Connection, monitor_id: int, kind: Kind) -> dict[str, int]:
    query = select(series.c.name, series.c.id)
    rows = connection.execute(query.where(series.c.monitor_id == monitor_id, series.c.kind == kind))
    return dict(rows.all())


def register_series(
    connection: Connection, monitor_id: int, kind: Kind, names: Iterable[str]
) -> dict[str, int]:
    """All of the monitor's series of this kind, after adding the names that are new."""
    known = series_ids(connection, monitor_id, kind)
    new = [{"monitor_id": monitor_id, "kind": kind, "name": n} for n in names if n not in known]
    if not new:
        return known
    connection.execute(insert(series), new)
    return series_ids(connection, monitor_id, kind)


def rename_series(
    connection: Connection, monitor_id: int, kind: Kind, new_names: Mapping[str, str]
) -> None:
    """Rename these series all at once, so that two may swap their names."""
    if not new_names:
        return
    ids = series_ids(connection, monitor_id, kind)
    renamed = {ids[old]: new for old, new in new_names.items() if old in ids}
    for names in ({key: f"renaming {key}" for key in renamed}, renamed):
        for key, name in names.items():
            connection.execute(update(series).where(series.c.id == key).values(name=name))


def query_keys(connection: Connection, monitor_id: int) -> dict[str, int]:
    query = select(queries.c.query_id, queries.c.id).where(queries.c.monitor_id == monitor_id)
    return dict(connection.execute(query).all())


def register_queries(
    connection: Connection, monitor_id: int, judged: Sequence[Query]
) -> dict[str, int]:
    """The keys of all of the monitor's queries, after adding new ones and updating their text."""
    columns = select(queries.c.query_id, queries.c.id, queries.c.text)
    rows = connection.execute(columns.where(queries.c.monitor_id == monitor_id)).all()
    keys = {query_id: key for query_id, key, _ in rows}
    texts = {query_id: text for query_id, _, text in rows}
    reworded = [
        {"key": keys[query.id], "text": query.text}
        for query in judged
        if texts.get(query.id, query.text) != query.text
    ]
    if reworded:
        connection.execute(update(queries).where(queries.c.id == bindparam("key")), reworded)
    new = [
        {"monitor_id": monitor_id, "query_id": query.id, "text": query.text}
        for query in judged
        if query.id not in keys
    ]
    if not new:
        return keys
    connection.execute(insert(queries), new)
    return query_keys(connection, monitor_id)
