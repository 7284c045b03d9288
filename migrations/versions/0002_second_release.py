"""Every change of format between releases 0.1 and 0.2, stored JSON included."""

import ast
import hashlib
import json
import re
import unicodedata
import zlib
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray

revision = "0002"
down_revision = "0001"

Json = dict[str, Any]

_ROWS_PER_PAGE = 500


def upgrade() -> None:
    _lock_out_older_processes()
    _infer_depths()
    _complete_latest_summaries()
    _record_rules()
    _link_incidents_to_rules()
    _record_configs()
    _rename_alert_fields()
    _address_by_destination()
    _name_regression_states()
    _group_firings()
    _add_events()
    _add_thresholds()
    _add_own_delays()
    _add_answer_edits()
    _add_silence_scope()
    _mark_queries_that_leave()
    _add_live_sources()
    _store_text_once()
    _respell_ids()


def _sql(statement: str, **values: Any) -> "sa.CursorResult[*tuple[Any, ...]]":
    return op.get_bind().execute(sa.text(statement), values)


def _rewrite_json(table: str, column: str, change: Callable[[Json, sa.Row[Any]], None]) -> None:
    """Call `change` with each row's parsed JSON, which it edits in place, and with the row."""
    ids = _sql(f"SELECT id FROM {table} ORDER BY id").scalars().all()
    for start in range(0, len(ids), _ROWS_PER_PAGE):
        page = ids[start : start + _ROWS_PER_PAGE]
        rows = f"SELECT * FROM {table} WHERE id BETWEEN :first AND :last"
        changed = []
        for row in _sql(rows, first=page[0], last=page[-1]).all():
            value = json.loads(getattr(row, column))
            change(value, row)
            changed.append({"id": row.id, "value": json.dumps(value, separators=(",", ":"))})
        update = sa.text(f"UPDATE {table} SET {column} = :value WHERE id = :id")
        op.get_bind().execute(update, changed)


def _lock_out_older_processes() -> None:
    """Release 0.1 checks the schema only as it starts, so a replica could write the old format.

    It can neither take a lease nor load a monitor without these two columns. Renaming them comes
    first, because that also waits for its open transactions.
    """
    op.execute("ALTER TABLE leases RENAME COLUMN expires TO expires_at")
    op.execute("ALTER TABLE monitors RENAME COLUMN revision TO state_revision")


def _infer_depths() -> None:
    """`runs.stages` was a list of names, and becomes each name with its depth."""
    for monitor in _sql("SELECT id FROM monitors").scalars().all():
        runs = _sql(
            "SELECT id, stages FROM runs WHERE monitor_id = :m ORDER BY id", m=monitor
        ).all()
        ids = np.array([run.id for run in runs], np.int64)
        stages = [json.loads(run.stages) for run in runs]
        depths = {name: _least_depths(monitor, name, ids) for name in set().union(*stages)}
        rows = [
            {"id": run.id, "stages": json.dumps({name: depths[name][at] or None for name in names})}
            for at, (run, names) in enumerate(zip(runs, stages, strict=True))
        ]
        if rows:
            op.get_bind().execute(sa.text("UPDATE runs SET stages = :stages WHERE id = :id"), rows)


def _least_depths(monitor: int, stage: str, run_ids: NDArray[np.int64]) -> Any:
    """Each run went at least as deep as its deepest measure, and as its longest answer."""
    depths = np.zeros(len(run_ids), np.int64)
    all_series = _sql("SELECT id, kind, name FROM series WHERE monitor_id = :m", m=monitor).all()
    queries = _sql("SELECT id FROM queries WHERE monitor_id = :m", m=monitor).scalars().all()
    for series, kind, name in all_series:
        if kind == "measure" and name.rpartition(".")[0] == stage and "@" in name:
            scored = _sql("SELECT run_id FROM means WHERE series_id = :s", s=series).scalars().all()
            depths = np.maximum(depths, np.isin(run_ids, scored) * int(name.rpartition("@")[2]))
    floor = int(depths.min())
    answers = (
        "SELECT since_run, until_run, ids FROM answers WHERE series_id = :s AND query_key = :q"
    )
    for series in (row.id for row in all_series if (row.kind, row.name) == ("stage", stage)):
        for query in queries:
            for since, until, ids in _sql(answers, s=series, q=query).all():
                # Counting commas is much quicker than parsing, and never counts too few.
                if ids.count(",") >= floor and (length := len(json.loads(ids))) > floor:
                    held = depths[
                        run_ids.searchsorted(since) : until and run_ids.searchsorted(until)
                    ]
                    np.maximum(held, length, out=held)
    return depths.tolist()


def _complete_latest_summaries() -> None:
    def complete(state: Json, _monitor: sa.Row[Any]) -> None:
        if latest := state.get("latest"):
            run = _sql("SELECT * FROM runs WHERE id = :id", id=latest["run_id"]).one()
            latest["trigger"], latest["judgment_set_id"] = run.trigger, run.judgment_set_id
            latest["depths"] = json.loads(run.stages)

    _rewrite_json("monitors", "state", complete)


def _record_rules() -> None:
    """Release 0.1 knew a rule as `severity:name`. Work out what each one measures."""
    measure = r"(?:[\w-]+\.)?(?:\w+@\d+|latency|r_precision)"
    subject = rf"{measure}|\w[\w.]*\([^()]*\)"
    default_name = re.compile(rf"({subject})(?: by .*?)?(?: where (.*))?")

    def measured(key: str, state: Json) -> Json:
        name = key.partition(":")[2]
        if learned := state.get("memos", {}).get(key, {}).get("state"):
            of, where = re.split(r" by .*? where (?=\[)", learned["subject"], maxsplit=1)
            tests = (f"{f}={'|'.join(sorted(set(v)))}" for f, v in ast.literal_eval(where))
            return {"subject": f"no_regression({of})", "where": ", ".join(tests)}
        if found := default_name.fullmatch(name):
            return {"subject": found[1], "where": found[2] or ""}
        alert = state.get("alerts", {}).get(f"RetrievalSLOBreach/{key}", {}).get("alert")
        summary = alert["annotations"]["summary"] if alert else ""
        found = re.search(rf": ({subject}) is ", summary)
        return {"subject": found and found[1]}

    def record(state: Json, monitor: sa.Row[Any]) -> None:
        keys = _sql(
            "SELECT name FROM series WHERE monitor_id = :id AND kind = 'rule'", id=monitor.id
        )
        state["rules"] = {key: measured(key, state) for key in keys.scalars()}
        if latest := state.get("latest"):
            for key in state["rules"].keys() - latest["rules"].keys():
                state["rules"][key]["removed_at"] = latest["started_at"]

    _rewrite_json("monitors", "state", record)


def _link_incidents_to_rules() -> None:
    op.add_column(
        "incidents", sa.Column("rule_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"))
    )
    for row in _sql("SELECT id, alert FROM incidents WHERE measure IS NOT NULL").all():
        _sql(
            "UPDATE incidents SET rule_id = (SELECT id FROM series WHERE kind = 'rule' "
            "AND monitor_id = incidents.monitor_id AND name = :key) WHERE id = :id",
            key="{severity}:{rule}".format_map(json.loads(row.alert)["labels"]),
            id=row.id,
        )


def _group_firings() -> None:
    """Each firing was an incident, and stays one. Its words say when its breach began."""
    op.add_column("incidents", sa.Column("incident_id", sa.Text, nullable=False, server_default=""))
    op.add_column("incidents", sa.Column("began_at", sa.DateTime(timezone=True)))
    op.add_column("incidents", sa.Column("deploy", sa.Text))
    op.add_column("incidents", sa.Column("covers", sa.Text, nullable=False, server_default="[]"))
    op.execute("UPDATE incidents SET incident_id = id, began_at = started_at")
    op.create_index("incidents_by_incident", "incidents", ["incident_id"])
    table = sa.table(
        "incidents", sa.column("id"), sa.column("began_at", sa.DateTime(timezone=True))
    )
    for row in _sql("SELECT id, alert FROM incidents").all():
        words = json.loads(row.alert)["annotations"].get("description", "")
        if found := re.search(r"^(?:First breached|Began) ([\d-]{10} [\d:]{8}) UTC", words, re.M):
            began_at = datetime.fromisoformat(f"{found[1]}+00:00")
            op.get_bind().execute(table.update().filter_by(id=row.id).values(began_at=began_at))


def _add_live_sources() -> None:
    monitor_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "live_sources",
        sa.Column("monitor_id", monitor_id, sa.ForeignKey("monitors.id"), primary_key=True),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("fetched_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )


def _add_events() -> None:
    op.add_column("verdicts", sa.Column("event", sa.Text))


def _add_thresholds() -> None:
    """Earlier runs did not record theirs, and keep none."""
    op.add_column("verdicts", sa.Column("threshold", sa.Double))


def _add_own_delays() -> None:
    op.add_column("latencies", sa.Column("own_delays", sa.LargeBinary))


def _add_silence_scope() -> None:
    """An earlier silence for all monitors names none, and so covers any as it is."""
    column = sa.Column("all_monitors", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("silences", column)


def _add_answer_edits() -> None:
    big = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "answer_edits",
        sa.Column("series_id", big, primary_key=True, autoincrement=False),
        sa.Column("run_id", big, primary_key=True, autoincrement=False),
        sa.Column("ids", sa.Text, nullable=False),
        sa.Column("texts", sa.Text),
    )


def _mark_queries_that_leave() -> None:
    """All count as still judged, until the monitor's next run marks those that are not."""
    never = str(2**63 - 1)
    op.add_column(
        "queries", sa.Column("left_run", sa.BigInteger, nullable=False, server_default=never)
    )
    op.add_column("queries", sa.Column("id_hash", sa.BigInteger))
    op.drop_index("queries_by_monitor", "queries")
    op.create_index("queries_by_monitor", "queries", ["monitor_id", "left_run"])
    op.create_index("queries_that_left", "queries", ["monitor_id", "id_hash"])


def _record_configs() -> None:
    """Give each monitor its config, and each deploy mark its monitor."""

    def config_of(state: Json) -> str:
        return json.dumps([state.get("config_name"), state.get("destinations")], sort_keys=True)

    configs: dict[str, list[str]] = {}
    for row in _sql("SELECT name, state FROM monitors ORDER BY id").all():
        configs.setdefault(config_of(json.loads(row.state)), []).append(row.name)

    def record(state: Json, _monitor: sa.Row[Any]) -> None:
        names = configs[config_of(state)]
        if path := state.pop("config_name", ""):
            judgments = (state.get("latest") or {}).get("judgments_digest", "")
            state["config"] = {"path": path, "judgments": judgments, "monitors": names[:8]}

    _rewrite_json("monitors", "state", record)
    op.execute(
        "INSERT INTO deploys (monitor, deployed_at, label) SELECT name, deployed_at, label "
        "FROM deploys CROSS JOIN monitors WHERE monitor IS NULL"
    )
    op.execute("DELETE FROM deploys WHERE monitor IS NULL")


def _rename_alert_fields() -> None:
    def in_state(state: Json, _monitor: sa.Row[Any]) -> None:
        for alert in state.get("alerts", {}).values():
            alert["silenced"] = alert.pop("held", False)
            alert["notified_groups"] = alert.pop("told_groups", {})
            alert["firing"] = alert.get("incident", "")
            alert["page_key"] = (alert.pop("page", None) or {}).get("key", "")

    def in_message(message: Json, _row: sa.Row[Any]) -> None:
        message["reason"] = message.pop("occasion")

    _rewrite_json("monitors", "state", in_state)
    _rewrite_json("outbox", "notification", in_message)


def _address_by_destination() -> None:
    """Where a receiver sent to was not stored, so its name stands in as `name:NAME`."""

    def in_state(state: Json, _monitor: sa.Row[Any]) -> None:
        state.pop("destinations", None)
        for alert in state.get("alerts", {}).values():
            told = alert.pop("told", {}).items()
            alert["notified"] = {f"name:{name}": {"receiver": name, "at": at} for name, at in told}

    def in_message(message: Json, row: sa.Row[Any]) -> None:
        message["destination"] = f"name:{message['receiver']}"
        _sql(
            "UPDATE outbox SET destination = :destination, monitor = :monitor WHERE id = :id",
            destination=message["destination"],
            monitor=message["alert"]["labels"]["monitor"],
            id=row.id,
        )

    op.execute("ALTER TABLE outbox RENAME COLUMN receiver TO destination")
    op.add_column("outbox", sa.Column("monitor", sa.Text, nullable=False, server_default=""))
    _rewrite_json("monitors", "state", in_state)
    _rewrite_json("outbox", "notification", in_message)


def _name_regression_states() -> None:
    """Each memo becomes a rule state, whose parts have names where they had places in a list."""

    def signal(name: str) -> str:
        return "large_fall" if name == "plain" else name

    def named(fields: str, values: list[Any]) -> Json:
        return dict(zip(fields.split(), values, strict=True))

    def converted(old: Json) -> Json:
        measure, by, where = re.split(r" by (.*?) where (?=\[)", old["subject"], maxsplit=1)
        by, where = None if by == "None" else by, dict(ast.literal_eval(where))
        regressions = [
            named("onset signal evidence fall against", found)
            | {"signal": signal(found[1]), "by": by if group else None, "group": group}
            | {"where": where}
            for group, found in old["incidents"].items()
        ]
        return {
            **{key: old[key] for key in ("read_to", "window", "learned", "missed")},
            "measure": measure,
            "by": by,
            "where": where,
            "awaits_id": old["awaits"],
            "anchors": [named("first second at age", anchor) for anchor in old["anchors"]],
            "outlier": old["witness"] and named("run depth age", old["witness"]),
            "base_rates": old["usual"],
            "regressions": regressions,
        }

    def rename(state: Json, _monitor: sa.Row[Any]) -> None:
        memos = state.pop("memos", {})
        learned = {key: memo["state"] for key, memo in memos.items() if memo["state"]}
        state["rule_states"] = {key: converted(old) for key, old in learned.items()}

    _rewrite_json("monitors", "state", rename)


def _store_text_once() -> None:
    """Text moves from `documents` to `texts`. Both gain a span of runs, for retention."""
    big = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("answers", sa.Column("texts", sa.Text))
    op.add_column("documents", sa.Column("since_run", big, nullable=False, server_default="0"))
    op.add_column("documents", sa.Column("until_run", big))
    op.execute("ALTER TABLE documents RENAME COLUMN text TO text_digest")
    op.create_table(
        "texts",
        sa.Column("monitor_id", big, sa.ForeignKey("monitors.id"), primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("since_run", big, nullable=False),
        sa.Column("until_run", big),
        sa.Column("text", sa.Text, nullable=False),
    )
    page = (
        "SELECT id_hash, text_digest FROM documents WHERE monitor_id = :m AND id_hash > :after "
        f"AND text_digest <> '' ORDER BY id_hash LIMIT {_ROWS_PER_PAGE}"
    )
    statements = (
        "INSERT INTO texts (monitor_id, digest, since_run, text) VALUES (:m, :digest, 0, :text) "
        "ON CONFLICT DO NOTHING",
        "UPDATE documents SET text_digest = :digest WHERE monitor_id = :m AND id_hash = :key",
    )
    for monitor in _sql("SELECT id FROM monitors").scalars().all():
        after = ""
        while found := _sql(page, m=monitor, after=after).all():
            digests = (hashlib.blake2b(t.encode(), digest_size=8).hexdigest() for _, t in found)
            rows = [
                {"m": monitor, "key": key, "text": text, "digest": digest}
                for (key, text), digest in zip(found, digests, strict=True)
            ]
            for statement in statements:
                op.get_bind().execute(sa.text(statement), rows)
            after = found[-1].id_hash


def _respell_ids() -> None:
    """Ids are now read with their accents composed, and 77.0 as 77. Stored ones must match."""

    def respelled(doc: str) -> str:
        is_float = re.fullmatch(r"(?:0|[1-9][0-9]*)\.0", doc)
        return doc[:-2] if is_float else unicodedata.normalize("NFC", doc)

    def dumped(value: Any) -> str:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    def hashed(doc: str) -> str:
        return hashlib.blake2b(repr((doc,)).encode(), digest_size=8).hexdigest()

    is_sqlite = op.get_bind().dialect.name == "sqlite"
    not_ascii = "GLOB '*[^ -~]*'" if is_sqlite else "~ '[^ -~]'"
    suspects = f"""FROM answers WHERE (ids LIKE '%.0"%' OR ids {not_ascii})"""
    one_query = "series_id = :s AND query_key = :q"
    for series, query in _sql(f"SELECT DISTINCT series_id, query_key {suspects}").all():
        rows = _sql(f"SELECT since_run, ids {suspects} AND {one_query}", s=series, q=query)
        changed = [
            {"s": series, "q": query, "run": since, "ids": dumped(new)}
            for since, ids in rows.all()
            if (new := list(map(respelled, old := json.loads(ids)))) != old
        ]
        if changed:
            update = f"UPDATE answers SET ids = :ids WHERE {one_query} AND since_run = :run"
            op.get_bind().execute(sa.text(update), changed)
    for set_id in _sql("SELECT id FROM judgment_sets").scalars().all():
        packed = _sql("SELECT content FROM judgment_sets WHERE id = :id", id=set_id).scalar_one()
        content = json.loads(zlib.decompress(packed))
        if any(respelled(doc) != doc for entry in content["queries"] for doc in entry[3]):
            for entry in content["queries"]:
                entry[3] = {respelled(doc): grade for doc, grade in entry[3].items()}
            packed = zlib.compress(dumped(content).encode(), level=1)
            _sql("UPDATE judgment_sets SET content = :new WHERE id = :id", new=packed, id=set_id)
    documents = f"SELECT * FROM documents WHERE doc_id LIKE '%.0' OR doc_id {not_ascii}"
    for row in _sql(documents).all():
        if (doc := respelled(row.doc_id)) != row.doc_id:
            _sql(
                "UPDATE documents SET doc_id = :doc, id_hash = :new WHERE monitor_id = :m "
                "AND id_hash = :old AND NOT EXISTS "
                "(SELECT 1 FROM documents WHERE monitor_id = :m AND id_hash = :new)",
                doc=doc,
                new=hashed(doc),
                m=row.monitor_id,
                old=row.id_hash,
            )
