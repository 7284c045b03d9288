"""Probes from a search engine's own index, when there is no file to make them from."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from monitor.model.errors import InputError
from monitor.model.judgments import Query
from monitor.onboarding.named_columns import check_roles
from monitor.onboarding.prober import Prober
from monitor.onboarding.probes import ENOUGH_PROBES, USUAL, make_probes
from monitor.onboarding.query_file import QuerySet
from monitor.onboarding.reply_paths import HitField, Sample, display_fields
from monitor.onboarding.target import Section
from monitor.retrievers.replies import dig
from monitor.retrievers.requests import extend_path

# Each document as its id and its fields.
_Documents = list[tuple[Any, dict[str, Any]]]
# Takes how many documents to get, and the fields of each, or none for all.
_Fetch = Callable[[int, Sequence[str]], Awaitable[_Documents]]

_FIRST_LOOK = 20
# Titles are short, and the more are seen the more surely a shared one is.
_MOST = {"title": 10_000, "text": 1_000}
_PAGES = 20
# Solr sorts all that comes before a page, so a deep one is costly.
_DEEPEST_SOLR_PAGE = 100_000


async def sample_index(
    prober: Prober, section: Section, size: int, chosen: Mapping[str, str]
) -> QuerySet:
    """`section` is a completed engine's. `chosen` may name the title's and the text's fields."""
    check_roles(chosen, {role: USUAL[role] for role in _MOST})
    if section["type"] not in _ENGINES:
        raise InputError(
            "only OpenSearch, Elasticsearch, Solr and Meilisearch can be sampled. Give a file of "
            "judgments, a list of queries or a log, or --documents PATH"
        )
    fetch: _Fetch = partial(_ENGINES[section["type"]], prober, section)
    first = await fetch(_FIRST_LOOK, ())
    if not first:
        raise InputError(
            "cannot list the index's documents: it is empty or missing, or the credential may only "
            "search. Check --index, or give a list of queries, a log or --documents PATH"
        )
    hits = HitField((), ("\0",), ())
    found = display_fields([Sample(Query("", ""), [fields for _, fields in first])], hits)
    fields = {role: ".".join(map(str, steps)) for role, steps in found.items()} | dict(chosen)

    best: QuerySet | None = None
    # Chunks share their document's title, so their opening words may give more.
    for role in filter(fields.get, _MOST):
        documents = await fetch(_MOST[role], [fields[role]])
        rows = ({"id": doc, role: _field(values, fields[role])} for doc, values in documents)
        with suppress(InputError):
            made = make_probes(rows, size, 0, {})
            best = made if best is None or len(made.entries) > len(best.entries) else best
        if best and len(best.entries) >= min(size, ENOUGH_PROBES, len(documents) // 2):
            break
    if best is None:
        raise InputError(
            "the index's documents have no title or text of their own to be found by; name the "
            "field with --columns title=NAME, or give a list of queries or a log"
        )
    return best


def _field(values: dict[str, Any], name: str) -> Any:
    return values.get(name) or dig(values, *name.split("."))


async def _from_opensearch(
    prober: Prober, section: Section, count: int, fields: Sequence[str]
) -> _Documents:
    shuffled = {"function_score": {"random_score": {"seed": 1, "field": "_seq_no"}}}
    body = {"size": count, "query": shuffled, "_source": list(fields) or True}
    url = extend_path(section["url"], section["index"], "_search")
    reply = await prober.look_at(section, url, body, needed=True)
    if reply is None and count > _FIRST_LOOK:  # the index may allow fewer hits in one reply
        return await _from_opensearch(prober, section, count // 10, fields)
    return [(hit["_id"], hit.get("_source", {})) for hit in dig(reply, "hits", "hits") or ()]


async def _from_solr(
    prober: Prober, section: Section, count: int, fields: Sequence[str]
) -> _Documents:
    collection = extend_path(section["url"], section["collection"])
    schema = await prober.look_at(section, extend_path(collection, "schema", "uniquekey"))
    key = dig(schema, "uniqueKey") or "id"

    async def select(**params: object) -> Any:
        wanted = {"q": "*:*", "wt": "json", "fl": ",".join([key, *(fields or "*")])} | params
        url = f"{extend_path(collection, 'select')}?{urlencode(wanted)}"
        return dig(await prober.look_at(section, url, needed=True), "response")

    total = dig(await select(rows=0), "numFound") or 0
    # Solr's default schema has a field that shuffles.
    pages = [await select(rows=count, sort="random_1 asc")] if total > _DEEPEST_SOLR_PAGE else []
    if not any(pages):
        spread = _spread(count, min(total, _DEEPEST_SOLR_PAGE))
        pages = [await select(start=start, rows=rows) for start, rows in spread]
    return [(doc.get(key), doc) for page in pages for doc in dig(page, "docs") or ()]


async def _from_meilisearch(
    prober: Prober, section: Section, count: int, fields: Sequence[str]
) -> _Documents:
    index = extend_path(section["url"], "indexes", section["index"])
    key = dig(await prober.look_at(section, index), "primaryKey") or "id"
    wanted = [key, *(fields or "*")]

    async def page(start: int, rows: int) -> Any:
        params = urlencode({"offset": start, "limit": rows, "fields": ",".join(wanted)})
        return await prober.look_at(section, f"{extend_path(index, 'documents')}?{params}")

    if total := dig(await page(0, 0), "total"):
        pages = [dig(await page(*place), "results") for place in _spread(count, total)]
    else:  # a key that may only search gets the first thousand
        body = {"q": "", "limit": count, "attributesToRetrieve": wanted}
        reply = await prober.look_at(section, extend_path(index, "search"), body, needed=True)
        pages = [dig(reply, "hits")]
    return [(doc.get(key), doc) for docs in pages for doc in docs or ()]


def _spread(count: int, total: int) -> list[tuple[int, int]]:
    """The start and length of pages that hold `count` documents, evenly over the whole index."""
    if total <= count or count <= _FIRST_LOOK:
        return [(0, count)]
    return [(page * total // _PAGES, count // _PAGES) for page in range(_PAGES)]


_ENGINES = {
    "opensearch": _from_opensearch,
    "elasticsearch": _from_opensearch,
    "solr": _from_solr,
    "meilisearch": _from_meilisearch,
}
