"""Finding the request that a service understands, and the paths that read its reply."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.net.errors import RequestError
from monitor.onboarding import engines
from monitor.onboarding.hit_fields import extra_paths, tenant_flags
from monitor.onboarding.hit_ids import find_ids, matched_share, mismatch, passage_column
from monitor.onboarding.mcp_tools import with_tool
from monitor.onboarding.prober import (
    DEPTH,
    LIMIT_KEYS,
    LONG_TIMEOUT,
    QUERY_KEYS,
    REFUSED,
    Prober,
    credentials_error,
)
from monitor.onboarding.reply_paths import (
    HitField,
    Sample,
    chunk_id_column,
    columns,
    content_columns,
    display_fields,
    jmespath,
    judged_count,
)
from monitor.onboarding.reply_shapes import find_until
from monitor.onboarding.stages import find_stages
from monitor.onboarding.target import Section
from monitor.retrievers.placeholders import names_in
from monitor.retrievers.presets import QUERY, K

# The key that holds a request's values, by method.
_PLACES = {"GET": "params", "POST": "body"}
# No other names would help with these. Some gateways refuse a method that they do not route.
_CLOSED = (404, 405, 501, *REFUSED)
# A reply this slow may well pass the default timeout on a bad day.
_SLOW_SECONDS = 3


class Discovery(NamedTuple):
    """The config's section for each stage, first to last. The first sends the request.

    `matched` is the share of trial queries that brought a judged id or an expected passage.
    `by_ids` says that a judged id was among them. `flags` mark none of the trial queries' hits.
    """

    stages: dict[str, Section]
    matched: float
    by_ids: bool
    flags: Mapping[str, str]
    maybe_last: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def retriever(self) -> Section:
        return next(iter(self.stages.values()))

    @property
    def has_text(self) -> bool:
        """Whether the last stage reads its hits' text."""
        *_, last = self.stages.values()
        return "text" in last or ("id" not in last and "text" in self.retriever)


class WorkingRequest(NamedTuple):
    """A request that works, its replies, and the column of its hits' ids."""

    section: Section
    samples: list[Sample]
    ids: HitField


async def identify(prober: Prober, given: Section, kind: str | None, index: str | None) -> Section:
    """What the user gave, with the service's type and, for an engine, its index and a query."""
    if kind not in (None, *engines.TYPES):
        raise InputError(
            f"--type takes {', '.join(engines.TYPES)}; other retrievers are written by hand"
        )
    section = {"type": kind or await engines.recognise(prober, given)} | given
    if section["type"] == "mcp":
        return await with_tool(prober, section)
    if "tool" in section:
        raise InputError("--tool is for an MCP server; leave out --type, or make it mcp")
    if section["type"] != "http":
        return await engines.complete(prober, section, index)
    if index:
        raise InputError("--index is for a search engine; name the engine with --type")
    if "embed" in section and "vector" not in names_in(section):
        raise InputError(
            "nothing would send the vectors of --embed-url; name Qdrant or Chroma with --type, or "
            'put "{{vector}}" into --body'
        )
    return section


async def discover(prober: Prober, section: Section) -> Discovery:
    """Tries an identified service until it has a request and paths that find the hits."""
    is_engine, judgments = section["type"] != "http", prober.judgments
    found = await (_try_engine if is_engine else _find_request)(prober, section)
    samples = found.samples
    if any(sample.raw.seconds > _SLOW_SECONDS for sample in samples):
        found = found._replace(section=found.section | {"timeout": LONG_TIMEOUT})
    matched = matched_share(samples, found.ids, judgments)
    by_ids = judged_count(found.ids, samples, judgments) > 0
    sent = prober.build(found.section).placeholders()
    if is_engine:
        flags = tenant_flags(samples, found.ids, judgments, sent)
        defaults, paths = prober.build(found.section), _paths(samples, found.ids, judgments)
        own = {key: path for key, path in paths.items() if path != getattr(defaults, key)}
        return Discovery({"retriever": found.section | own}, matched, by_ids, flags)
    stages = find_stages(samples, found.ids, judgments)
    (first, first_paths), *later = (
        (name, _paths(samples, ids, judgments)) for name, ids in stages.ids.items()
    )
    sections = {first: found.section | first_paths}
    for name, paths in later:
        # A stage takes the paths that it does not set from its source.
        is_alike = paths | {"hits": ""} == first_paths | {"hits": ""}
        if isinstance(first_paths.get("document"), dict):
            paths.setdefault("document", paths["id"])  # or the source's pattern would cut its ids
        sections[name] = {"from": first} | ({"hits": paths["hits"]} if is_alike else paths)
    flags = tenant_flags(samples, [*stages.ids.values()][-1], judgments, sent)
    return Discovery(sections, matched, by_ids, flags, stages.maybe_last, stages.doubts)


def _paths(samples: list[Sample], ids: HitField, judgments: Judgments) -> Section:
    """The settings that read one ranking."""
    paths: Section = {"hits": jmespath(ids.hits), "id": jmespath(ids.field)}
    if ids.pattern:
        paths["document"] = {"pattern": ids.pattern}
    elif ids.repeats:
        chunks = chunk_id_column(samples, ids) or ids
        paths |= {"id": jmespath(chunks.field), "document": jmespath(ids.field)}
    text = passage_column(samples, content_columns(samples, ids, with_ids=True), judgments)
    shown = display_fields(samples, ids, text)
    if shown.get("text") == ids.whole_field and not judged_count(ids, samples, judgments):
        paths = {"hits": paths["hits"]}  # a hit with no id is known by its text
    paths |= {key: jmespath(field) for key, field in shown.items()}
    return paths | extra_paths(samples, ids)


async def _try_engine(prober: Prober, section: Section) -> WorkingRequest:
    prober.check(section)
    try:
        samples = await prober.sample(section)
    except RequestError as error:
        raise credentials_error(error) or InputError(f"the search failed: {error}") from None
    if ids := find_ids(samples, prober.judgments):
        return WorkingRequest(section, samples, ids)
    raise InputError(
        prober.secrets.redact(mismatch(samples, prober.judgments) or "")
        or "no query brought any result; check --index, or give your own search with --body"
    )


def _usual_requests(
    given: Section, errors: dict[str, RequestError]
) -> Iterator[tuple[str, Section]]:
    """Each request to try, with its method. `errors` holds each method's first error so far."""
    methods = ["POST"] if "body" in given else list(_PLACES)
    if set(names_in(given)) - {"k"}:
        yield methods[0], given
        return
    for method in methods:
        for key in _query_keys(given.get(_PLACES[method], {})):
            yield method, _with(given, method, {key: QUERY})
    yield "POST", _with(given, "POST", {"messages": [{"role": "user", "content": QUERY}]})
    # Some services refuse a request that does not say how many results it wants.
    for method in [method for method in methods if method in errors]:
        for query_key, limit_key in product(QUERY_KEYS[:4], LIMIT_KEYS[:6]):
            yield method, _with(given, method, {query_key: QUERY, limit_key: K})


async def _first_working_request(prober: Prober, given: Section) -> WorkingRequest:
    """Tries the usual requests on a plain HTTP service, until one finds the hits."""
    if set(names_in(given)) - {"k"}:
        prober.check(given)
    errors: dict[str, RequestError] = {}
    unmatched, answered = None, False
    for method, section in _usual_requests(given, errors):
        if method in errors and errors[method].status in _CLOSED:
            continue
        try:
            samples = await prober.sample(section)
        except RequestError as error:
            errors.setdefault(method, error)
            continue
        if ids := find_ids(samples, prober.judgments):
            return WorkingRequest(section, samples, ids)
        unmatched = unmatched or mismatch(samples, prober.judgments)
        answered |= any(sample.raw.is_stream for sample in samples)
    if unmatched:
        raise InputError(prober.secrets.redact(unmatched))
    if answered:
        raise InputError(
            "the service streams its reply, but no one list of sources that depends on the query "
            "was found in it; write the retriever by hand, with `hits` and `until`"
        )
    if refused := next(filter(None, map(credentials_error, errors.values())), None):
        raise refused
    answers = "".join(f" {method} gave: {error}." for method, error in errors.items())
    raise InputError(
        f"no request brought results that depend on the query.{answers} Check --url, or "
        "show the request with --param 'q={{query}}' or --body '{\"q\": \"{{query}}\"}'"
    )


async def _find_request(prober: Prober, given: Section) -> WorkingRequest:
    """The request that a plain HTTP service understands, with its key for the page size."""
    found = await _first_working_request(prober, given)
    rankings = find_stages(found.samples, found.ids, prober.judgments).ids.values()
    if until := find_until(found.samples, [jmespath(ids.hits[:1]) for ids in rankings]):
        found = found._replace(section=found.section | {"until": until})
    if "k" in names_in(found.section):
        return found
    method = "POST" if "body" in found.section else "GET"
    for key in sorted(LIMIT_KEYS, key=lambda key: key not in given.get(_PLACES[method], {})):
        section = _with(found.section, method, {key: K})
        with suppress(RequestError):
            if await _obeys_limit(prober, section, found):
                # Longer replies show more, such as two chunks of one document.
                samples = await prober.sample(section)
                ids = find_ids(samples, prober.judgments)
                return (
                    WorkingRequest(section, samples, ids)
                    if ids
                    else found._replace(section=section)
                )
    return found


async def _obeys_limit(prober: Prober, section: Section, found: WorkingRequest) -> bool:
    """Whether the limit sets the length of any stage. It may apply to the last alone."""
    for ids in find_stages(found.samples, found.ids, prober.judgments).ids.values():
        lengths = zip(map(len, ids.values), found.samples, strict=True)
        usual, sample = max(lengths, key=lambda pair: pair[0])
        k = min(usual - 1, DEPTH) or DEPTH
        limited = columns([await prober.ask(section, sample.query, k)])
        count = sum(len(c.values[0]) for c in limited if (c.hits, c.field) == (ids.hits, ids.field))
        if count == k or usual < count < k:
            return True
    return False


def _query_keys(given: Section) -> list[str]:
    """A pasted URL or body may hold a sample query, under a usual key or any other."""
    own = [key for key, value in given.items() if isinstance(value, str) and "${" not in value]
    usual = sorted(QUERY_KEYS, key=lambda key: key not in own)
    return list(dict.fromkeys(usual + own))


def _with(section: Section, method: str, values: Section) -> Section:
    place = _PLACES[method]
    return section | {place: section.get(place, {}) | values}
