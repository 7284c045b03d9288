"""Known engines: telling them from their URL or greeting, and filling in what was not said."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from monitor.model.errors import InputError
from monitor.onboarding.prober import Prober
from monitor.onboarding.target import Section
from monitor.retrievers.presets import QUERY
from monitor.retrievers.replies import dig
from monitor.retrievers.requests import extend_path
from monitor.text import listed

_SEARCH_ENGINES = ("opensearch", "elasticsearch")
_INDEX_KEYS = {
    "opensearch": "index",
    "elasticsearch": "index",
    "meilisearch": "index",
    "solr": "collection",
    "pinecone": "namespace",
}
TYPES = ("http", *_INDEX_KEYS, "vespa")
# Each splits a pasted URL into the server's own and the index.
_SEARCH_URLS = {
    "opensearch": re.compile(r"(.+://.+?)(?:/([^/]+))?/_search/?"),
    "meilisearch": re.compile(r"(.+)/indexes/([^/]+)(?:/search)?/?"),
    "solr": re.compile(r"(.+/solr)/([^/]+)(?:/select)?/?"),
    "vespa": re.compile(r"(.+)/search/?()"),
}
_TEXT_TYPES = ("text", "match_only_text")
_MOST_FIELDS = 20


async def recognise(prober: Prober, section: Section) -> str:
    """The type of retriever for a URL that came with none."""
    if _SEARCH_URLS["opensearch"].fullmatch(section["url"]):
        return "opensearch"
    if section.keys() & {"body", "params"} or "{{" in section["url"]:
        return "http"
    greeting = await prober.look_at(section, section["url"])
    if dig(greeting, "cluster_name") or _mappings(greeting):
        return "elasticsearch" if dig(greeting, "version", "build_flavor") else "opensearch"
    if greeting is None and not urlsplit(section["url"]).path.strip("/"):
        # In development mode, Meilisearch greets with a web page.
        greeting = await prober.look_at(section, extend_path(section["url"], "version"))
    says_so = "Meilisearch" in str(dig(greeting, "status")) or dig(greeting, "pkgVersion")
    is_index = _SEARCH_URLS["meilisearch"].fullmatch(section["url"]) and any(
        dig(greeting, key) is not None for key in ("primaryKey", "processingTimeMs")
    )
    return "meilisearch" if says_so or is_index else "http"


async def complete(prober: Prober, section: Section, index: str | None) -> Section:
    """The section of an engine, with its server's URL, its index and a query."""
    kind = section["type"]
    url, in_url = _split_url(kind, section["url"], index)
    section = section | {"url": url}
    index = index or in_url or await _only_index(prober, section)
    if index and kind in _INDEX_KEYS:
        section[_INDEX_KEYS[kind]] = index
    if kind in _SEARCH_ENGINES and index and "body" not in section:
        mapping = await prober.look_at(section, extend_path(url, index, "_mapping"))
        section["body"] = {"query": _text_query(mapping)}
    return section


def _split_url(kind: str, url: str, index: str | None) -> tuple[str, str | None]:
    pattern = _SEARCH_URLS.get("opensearch" if kind in _SEARCH_ENGINES else kind)
    if found := pattern and pattern.fullmatch(url):
        return found[1], found[2] and unquote(found[2])
    server, _, last = url.rstrip("/").rpartition("/")
    if kind in _SEARCH_ENGINES and urlsplit(url).path.strip("/") and index in (None, last):
        return server, unquote(last)
    return url.rstrip("/"), None


async def _only_index(prober: Prober, section: Section) -> str | None:
    kind, url = section["type"], section["url"]
    if kind in _SEARCH_ENGINES:
        aliases = await prober.look_at(section, extend_path(url, "_alias"), needed=True)
        names = [name for name in aliases if name[0] != "."] if isinstance(aliases, dict) else []
    elif kind == "meilisearch":
        listing = await prober.look_at(section, extend_path(url, "indexes"), needed=True)
        names = [str(dig(index, "uid")) for index in dig(listing, "results") or ()]
    elif kind == "solr":
        names = []
    else:
        return None
    if len(names) != 1:
        known = f"; the server has {listed(sorted(names), 20)}" if names else ""
        raise InputError(f"name the {_INDEX_KEYS[kind]} to search with --index{known}")
    return str(names[0])


def _mappings(reply: Any) -> list[Any]:
    indexes = reply.values() if isinstance(reply, dict) else ()
    return [mapping for index in indexes if (mapping := dig(index, "mappings"))]


def _text_query(reply: Any) -> Section:
    fields = sorted({name for mapping in _mappings(reply) for name in _text_fields(mapping, "")})
    if len(fields) == 1:
        return {"match": {fields[0]: QUERY}}
    if 0 < len(fields) <= _MOST_FIELDS:
        return {"multi_match": {"query": QUERY, "fields": fields}}
    return {"multi_match": {"query": QUERY, "lenient": True}}


def _text_fields(mapping: Any, prefix: str) -> Iterator[str]:
    for name, about in (dig(mapping, "properties") or {}).items():
        if dig(about, "type") in _TEXT_TYPES and dig(about, "index") is not False:
            yield prefix + name
        elif dig(about, "type") != "nested":
            yield from _text_fields(about, f"{prefix}{name}.")
