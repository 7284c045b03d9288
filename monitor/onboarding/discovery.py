"""From what the user said to a retriever's section that finds the judged documents."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from monitor.model.errors import InputError
from monitor.net.errors import RequestError
from monitor.onboarding import engines
from monitor.onboarding.prober import DEPTH, REFUSED, Prober, refusal
from monitor.onboarding.reply_paths import (
    Column,
    Sample,
    chunk_id_column,
    columns,
    jmespath,
    judged_column,
    mismatch,
    title_column,
)
from monitor.onboarding.target import Section
from monitor.retrievers.placeholders import names_in
from monitor.retrievers.presets import QUERY, K

_QUERY_KEYS = (
    *("q", "query", "text", "question", "search", "term", "keyword", "keywords"),
    *("query_text", "queryText", "search_query", "input"),
)
_LIMIT_KEYS = (
    *("limit", "k", "top_k", "size", "n", "topK", "num_results", "max_results", "per_page"),
    *("page_size", "pageSize", "hitsPerPage", "n_results", "top_n", "top", "rows", "count", "num"),
)
# The key that holds a request's values, by method.
_PLACES = {"GET": "params", "POST": "body"}
# No other names would help with these. Some gateways refuse a method that they do not route.
_CLOSED = (404, 405, 501, *REFUSED)


class Found(NamedTuple):
    section: Section
    samples: list[Sample]
    ids: Column


async def discover(prober: Prober, given: Section, kind: str | None, index: str | None) -> Section:
    if kind not in (None, *engines.TYPES):
        raise InputError(
            f"--type takes {', '.join(engines.TYPES)}; other retrievers are written by hand"
        )
    section = {"type": kind or await engines.recognise(prober, given)} | given
    if section["type"] != "http":
        found = await _try_engine(prober, await engines.complete(prober, section, index))
    elif index:
        raise InputError("--index is for a search engine; name the engine with --type")
    else:
        found = await find_request(prober, section)
    defaults = prober.build(found.section)
    paths = _paths(found)
    return found.section | {
        key: path
        for key, path in paths.items()
        if section["type"] == "http" or path != getattr(defaults, key)
    }


async def _try_engine(prober: Prober, section: Section) -> Found:
    prober.check(section)
    try:
        samples = await prober.sample(section)
    except RequestError as error:
        raise refusal(error) or InputError(f"the search failed: {error}") from None
    if ids := judged_column(samples, prober.judgments):
        return Found(section, samples, ids)
    raise InputError(
        prober.secrets.redact(mismatch(samples, prober.judgments) or "")
        or "no query brought any result; check --index, or give your own search with --body"
    )


def _paths(found: Found) -> Section:
    ids, samples = found.ids, found.samples
    paths: Section = {"hits": jmespath(ids.hits), "id": jmespath(ids.field)}
    if ids.pattern:
        paths["document"] = {"pattern": ids.pattern}
    elif ids.repeats:
        chunks = chunk_id_column(samples, ids) or ids
        paths |= {"id": jmespath(chunks.field), "document": jmespath(ids.field)}
    if title := title_column(samples, ids):
        paths["title"] = jmespath(title.field)
    return paths


@dataclass
class _Search:
    prober: Prober
    given: Section
    errors: dict[str, RequestError] = field(default_factory=dict)
    unjudged: str | None = None

    async def find(self) -> Found:
        for method, section in self._shapes():
            if found := await self._try(method, section):
                return found
        raise self._failure()

    def _shapes(self) -> Iterator[tuple[str, Section]]:
        methods = ["POST"] if "body" in self.given else list(_PLACES)
        if set(names_in(self.given)) - {"k"}:
            self.prober.check(self.given)
            yield methods[0], self.given
            return
        for method in methods:
            for key in _query_keys(self.given.get(_PLACES[method], {})):
                yield method, _with(self.given, method, {key: QUERY})
        # Some services refuse a request that does not say how many results it wants.
        for method in [method for method in methods if method in self.errors]:
            for query_key, limit_key in product(_QUERY_KEYS[:4], _LIMIT_KEYS[:6]):
                yield method, _with(self.given, method, {query_key: QUERY, limit_key: K})

    async def _try(self, method: str, section: Section) -> Found | None:
        if method in self.errors and self.errors[method].status in _CLOSED:
            return None
        try:
            samples = await self.prober.sample(section)
        except RequestError as error:
            self.errors.setdefault(method, error)
            return None
        if ids := judged_column(samples, self.prober.judgments):
            return Found(section, samples, ids)
        self.unjudged = self.unjudged or mismatch(samples, self.prober.judgments)
        return None

    def _failure(self) -> InputError:
        if self.unjudged:
            return InputError(self.prober.secrets.redact(self.unjudged))
        if refused := next(filter(None, map(refusal, self.errors.values())), None):
            return refused
        answers = "".join(f" {method} gave: {error}." for method, error in self.errors.items())
        return InputError(
            f"no request brought results that depend on the query.{answers} Check --url, or "
            "show the request with --param 'q={{query}}' or --body '{\"q\": \"{{query}}\"}'"
        )


async def find_request(prober: Prober, given: Section) -> Found:
    found = await _Search(prober, given).find()
    if "k" in names_in(found.section):
        return found
    method = "POST" if "body" in found.section else "GET"
    for key in sorted(_LIMIT_KEYS, key=lambda key: key not in given.get(_PLACES[method], {})):
        section = _with(found.section, method, {key: K})
        with suppress(RequestError):
            if await _obeys_limit(prober, section, found):
                # Longer replies show more, such as two chunks of one document.
                samples = await prober.sample(section)
                ids = judged_column(samples, prober.judgments)
                return Found(section, samples, ids) if ids else found._replace(section=section)
    return found


async def _obeys_limit(prober: Prober, section: Section, found: Found) -> bool:
    usual, sample = max(
        zip(map(len, found.ids.values), found.samples, strict=True), key=lambda pair: pair[0]
    )
    k = min(usual - 1, DEPTH) or DEPTH
    limited = await prober.ask(section, sample.query, k)
    paths = found.ids.hits, found.ids.field
    count = sum(len(c.values[0]) for c in columns([limited]) if (c.hits, c.field) == paths)
    return count == k or usual < count < k


def _query_keys(given: Section) -> list[str]:
    """A pasted URL or body may hold a sample query, under a usual key or any other."""
    own = [key for key, value in given.items() if isinstance(value, str) and "${" not in value]
    usual = sorted(_QUERY_KEYS, key=lambda key: key not in own)
    return list(dict.fromkeys(usual + own))


def _with(section: Section, method: str, values: Section) -> Section:
    place = _PLACES[method]
    return section | {place: section.get(place, {}) | values}
