"""Judgment sets, each version stored once under its hash."""

import hashlib
import zlib

import orjson
from sqlalchemy import Connection, select

from monitor.model.judgments import Judgments, Passage, Query
from monitor.scoring.cache import per_judgments
from monitor.store.database import upsert
from monitor.store.schema import judgment_sets


@per_judgments
def digest(judgments: Judgments) -> str:
    return hashlib.sha256(_encode(judgments)).hexdigest()[:32]


def register_judgments(connection: Connection, judgments: Judgments) -> int:
    """The id of this version, stored now if it is new."""
    name = digest(judgments)
    query = select(judgment_sets.c.id).where(judgment_sets.c.digest == name)
    while (set_id := connection.scalar(query)) is None:
        content = zlib.compress(_encode(judgments), level=1)
        new = upsert(connection.dialect, judgment_sets).values(digest=name, content=content)
        connection.execute(new.on_conflict_do_nothing())
    return int(set_id)


def load_judgments(connection: Connection, set_id: int, *in_use: Judgments | None) -> Judgments:
    """A stored set. If one that is `in_use` is the same, it is given, and with it its cache."""
    this = judgment_sets.c.id == set_id
    name = connection.execute(select(judgment_sets.c.digest).where(this)).scalar_one()
    if same := next((one for one in in_use if one and digest(one) == name), None):
        return same
    content = connection.execute(select(judgment_sets.c.content).where(this)).scalar_one()
    return _decode(zlib.decompress(content))


def _encode(judgments: Judgments) -> bytes:
    queries = [(*query, judgments.grades[query.id]) for query in judgments.queries]
    content: dict[str, object] = {"queries": queries, "relevant_from": judgments.relevant_from}
    # Parts that a set does not use are left out, so that a new feature changes no digest.
    if judgments.passages:
        content["passages"] = {q: list(map(tuple, of)) for q, of in judgments.passages.items()}
    if judgments.retired or judgments.live:
        content |= {"retired": sorted(judgments.retired), "live": judgments.live}
    if judgments.probes:
        content["probes"] = sorted(judgments.probes)
    if judgments.retired_ids:
        content["retired_ids"] = sorted(judgments.retired_ids)
    if judgments.forbidden or judgments.forbidden_text or judgments.expect_nothing:
        content["forbidden"] = judgments.forbidden
        content["forbidden_text"] = judgments.forbidden_text
        content["expect_nothing"] = sorted(judgments.expect_nothing)
    return orjson.dumps(content, default=dict, option=orjson.OPT_NON_STR_KEYS)


def _decode(encoded: bytes) -> Judgments:
    content = orjson.loads(encoded)
    queries = tuple(
        Query(query_id, text, {n: v if isinstance(v, str) else tuple(v) for n, v in fields.items()})
        for query_id, text, fields, _ in content["queries"]
    )
    grades = {query_id: graded for query_id, _, _, graded in content["queries"]}
    stored = content.get("passages", {})
    passages = {query_id: tuple(Passage(*one) for one in stored[query_id]) for query_id in stored}
    return Judgments(
        queries,
        grades,
        content["relevant_from"],
        passages,
        retired=frozenset(content.get("retired", ())),
        live=content.get("live", False),
        probes=frozenset(content.get("probes", ())),
        retired_ids=frozenset(content.get("retired_ids", ())),
        forbidden={q: tuple(of) for q, of in content.get("forbidden", {}).items()},
        forbidden_text={q: tuple(of) for q, of in content.get("forbidden_text", {}).items()},
        expect_nothing=frozenset(content.get("expect_nothing", ())),
    )
