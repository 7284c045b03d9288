"""Known engines: telling them from their URL or greeting, and filling in what was not said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from monitor.model.errors import InputError
from monitor.net.errors import RequestError
from monitor.onboarding.mcp_tools import list_tools
from monitor.onboarding.prober import Prober
from monitor.onboarding.target import Section
from monitor.retrievers.placeholders import names_in
from monitor.retrievers.presets import QUERY, ChromaSettings
from monitor.retrievers.replies import dig
from monitor.retrievers.requests import extend_path
from monitor.text import listed

_SEARCH_ENGINES = ("opensearch", "elasticsearch")
_VECTOR_ENGINES = ("qdrant", "chroma")
_INDEX_KEYS = {
    **dict.fromkeys((*_SEARCH_ENGINES, "meilisearch"), "index"),
    **dict.fromkeys(("solr", *_VECTOR_ENGINES), "collection"),
    "pinecone": "namespace",
}
TYPES = ("http", *_INDEX_KEYS, "vespa", "mcp")
# Each splits a pasted URL into the server's own, the index, and other settings of the engine.
_SEARCH_URLS = {
    kind: re.compile(f"(?P<url>.+://.+?){path}/?")
    for kind, path in {
        "opensearch": r"(?:/(?P<index>[^/]+))?/_search",
        "meilisearch": r"/indexes/(?P<index>[^/]+)(?:/search)?",
        "solr": r"(?<=/solr)(?<!//solr)(?:/(?P<index>[^/]+)(?:/select|/(?P<handler>[^/]+))?)?",
        "vespa": r"/search",
        "qdrant": r"/(?:dashboard|collections(?:/(?P<index>[^/]+)(?:/points(?:/\w+)?)?)?)",
        "chroma": r"/api/v2(?:/tenants/(?P<tenant>[^/]+)/databases/(?P<database>[^/]+)"
        r"/collections(?:/(?P<index>[^/]+)(?:/query)?)?)?",
    }.items()
}
# A path below the server's URL, and a key of its reply that only this engine has.
_GREETINGS = {
    "solr": (("admin", "info", "system"), "lucene"),
    "qdrant": (("collections",), "result"),
    "chroma": (("api", "v2", "heartbeat"), "nanosecond heartbeat"),
}
_TEXT_TYPES = ("text", "match_only_text")
_MOST_FIELDS = 20


async def recognise(prober: Prober, section: Section) -> str:
    """The type of retriever for a URL that came with none."""
    url = section["url"]
    if "tool" in section or url.rstrip("/").endswith("/mcp"):
        return "mcp"
    if _SEARCH_URLS["opensearch"].fullmatch(url):
        return "opensearch"
    if _SEARCH_URLS["solr"].fullmatch(url) and url.rstrip("/").endswith("/select"):
        return "solr"
    if "{{" in url or any(names_in(section)):
        return "http"
    for kind in _GREETINGS:
        if _SEARCH_URLS[kind].fullmatch(url) and await _answers_as(kind, prober, section):
            return kind
    if section.keys() & {"body", "params"} and "embed" not in section:
        return "http"
    return await _by_greeting(prober, section)


async def _by_greeting(prober: Prober, section: Section) -> str:
    url = section["url"]
    greeting = await prober.look_at(section, url)
    if dig(greeting, "cluster_name") or _mappings(greeting):
        return "elasticsearch" if dig(greeting, "version", "build_flavor") else "opensearch"
    if str(dig(greeting, "title")).startswith("qdrant"):
        return "qdrant"
    if greeting is None and not urlsplit(url).path.strip("/"):
        for kind in ("solr", "chroma"):
            if await _answers_as(kind, prober, section):
                return kind
        # In development mode, Meilisearch greets with a web page.
        greeting = await prober.look_at(section, extend_path(url, "version"))
    says_so = "Meilisearch" in str(dig(greeting, "status")) or dig(greeting, "pkgVersion")
    is_index = _SEARCH_URLS["meilisearch"].fullmatch(url) and any(
        dig(greeting, key) is not None for key in ("primaryKey", "processingTimeMs")
    )
    if says_so or is_index:
        return "meilisearch"
    with suppress(RequestError):
        if greeting is None and await list_tools(prober, section):
            return "mcp"
    return "http"


async def _answers_as(kind: str, prober: Prober, section: Section) -> bool:
    path, key = _GREETINGS[kind]
    url = extend_path(_split_url(kind, section["url"])["url"], *path)
    return dig(await prober.look_at(section, url), key) is not None


async def complete(prober: Prober, section: Section, index: str | None) -> Section:
    """The section of an engine, with its server's URL, its index and a query."""
    kind = section["type"]
    if kind in _VECTOR_ENGINES and "embed" not in section:
        raise InputError(
            f"{kind.title()} searches by vector. Name the model that made its vectors, with "
            "--embed-url (an OpenAI-compatible endpoint) and --embed-model"
        )
    in_url = _split_url(kind, section["url"], index)
    pasted = in_url.pop("index", None)
    section = section | in_url
    index = index or pasted or await _only_index(prober, section)
    if not index or kind not in _INDEX_KEYS:
        return section
    section[_INDEX_KEYS[kind]] = index
    if kind in _SEARCH_ENGINES and "body" not in section:
        mapping = await prober.look_at(section, extend_path(section["url"], index, "_mapping"))
        section["body"] = {"query": _text_query(mapping)}
    elif kind == "solr":
        params = await _solr_params(prober, section)
        section = {k: v for k, v in (section | {"params": params}).items() if v}
    elif kind == "qdrant" and (vector := await _qdrant_vector(prober, section)):
        section["body"] = section.get("body", {}) | {"using": vector}
    elif kind == "chroma":
        # A pasted URL holds the collection's id, which changes when it is built again.
        section["collection"] = (await _chroma_names(prober, section)).get(index, index)
    return section


def _split_url(kind: str, url: str, index: str | None = None) -> dict[str, str]:
    """The server's `url`, and the `index` and other settings that the path names."""
    pattern = _SEARCH_URLS.get("opensearch" if kind in _SEARCH_ENGINES else kind)
    if found := pattern and pattern.fullmatch(url):
        named = {key: unquote(value) for key, value in found.groupdict().items() if value}
        return named | {"url": found["url"]}
    url, has_path = url.rstrip("/"), urlsplit(url).path.strip("/")
    server, _, last = url.rpartition("/")
    if kind in _SEARCH_ENGINES and has_path and index in (None, last):
        return {"url": server, "index": unquote(last)}
    return {"url": f"{url}/solr" if kind == "solr" and not has_path else url}


async def _only_index(prober: Prober, section: Section) -> str | None:
    kind = section["type"]

    async def get(*path: str) -> Any:
        return await prober.look_at(section, extend_path(section["url"], *path), needed=True)

    if kind in _SEARCH_ENGINES:
        aliases = await get("_alias")
        names = [name for name in aliases if name[0] != "."] if isinstance(aliases, dict) else []
    elif kind == "meilisearch":
        names = [str(dig(index, "uid")) for index in dig(await get("indexes"), "results") or ()]
    elif kind == "solr":
        # In SolrCloud, a core is one replica of a collection's shard.
        cores = dig(await get("admin", "cores"), "status") or {}
        names = list({dig(core, "cloud", "collection") or name for name, core in cores.items()})
    elif kind == "qdrant":
        listing = dig(await get("collections"), "result", "collections") or ()
        names = [str(dig(collection, "name")) for collection in listing]
    elif kind == "chroma":
        names = list((await _chroma_names(prober, section)).values())
    else:
        return None
    if len(names) != 1:
        known = f"; the server has {listed(sorted(names), 20)}" if names else ""
        raise InputError(f"name the {_INDEX_KEYS[kind]} to search with --index{known}")
    return str(names[0])


async def _solr_params(prober: Prober, section: Section) -> Section:
    """The user's, without a pasted sample query. `qf` is added if Solr's defaults find nothing."""
    params = {
        name: value
        for name, value in section.get("params", {}).items()
        if name not in ("q", "rows", "start", "wt", "indent") or any(names_in(value))
    }
    if params.keys() & {"q", "qf", "df"} or "query" in section.get("body", {}):
        return params
    url = extend_path(section["url"], section["collection"])
    handler = extend_path(url, section.get("handler", "select"))
    echo = await prober.look_at(section, f"{handler}?rows=0&echoParams=all&wt=json")
    defaults = dig(echo, "responseHeader", "params")
    about = await prober.look_at(section, f"{url}/admin/luke?numTerms=0&wt=json")
    # The fields that documents have. The flags mean indexed and tokenised.
    fields = dig(about, "fields") or {}
    texts = sorted(name for name in fields if str(dig(fields[name], "schema")).startswith("IT"))
    if not texts or dig(defaults, "qf") or dig(defaults, "df") in texts:
        return params
    return params | {"qf": " ".join(texts)}


async def _qdrant_vector(prober: Prober, section: Section) -> str | None:
    """The name of the collection's dense vector, if it has a name and the user gave none."""
    url = extend_path(section["url"], "collections", section["collection"])
    vectors = dig(await prober.look_at(section, url), "result", "config", "params", "vectors") or {}
    names = [name for name, about in vectors.items() if dig(about, "size")]
    if not names or "" in names or "using" in section.get("body", {}):
        return None
    if len(names) > 1:
        raise InputError(
            f"the collection has the vectors {listed(sorted(names), 20)}; "
            'choose one with --body \'{"using": "NAME"}\''
        )
    return str(names[0])


async def _chroma_names(prober: Prober, section: Section) -> dict[str, str]:
    """Each collection's name, by its id."""
    place = {key: section[key] for key in ("tenant", "database") if key in section}
    *path, _ = ChromaSettings.model_construct(collection="", **place).collection_path
    found = await prober.look_at(section, extend_path(section["url"], *path), needed=True)
    return {dig(c, "id"): str(dig(c, "name")) for c in found} if isinstance(found, list) else {}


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
