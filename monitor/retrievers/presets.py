"""Engines that need no more than the right URL, defaults and checks on the plain HTTP path.

The user's own `params` and `body` go through unchanged, and win over the defaults.
"""

from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import AfterValidator, Field

from monitor.model.judgments import Query
from monitor.net.client import HttpClient, Request
from monitor.net.errors import RequestError, message_in
from monitor.retrievers.base import Retriever, RetrieverContext
from monitor.retrievers.http import HttpRetriever, ServiceSettings
from monitor.retrievers.placeholders import QueryRequest, Template, known_placeholders
from monitor.retrievers.replies import Expression, dig, parse
from monitor.retrievers.reply_errors import raise_reported_error
from monitor.retrievers.requests import RequestSpec, RequestTemplate, extend_path
from monitor.settings import Duration

QUERY, K, VECTOR = "{{query}}", "{{k}}", "{{vector}}"
Name = Annotated[str, Field(min_length=1), AfterValidator(known_placeholders)]
# Solr's server takes 8,192 bytes for the URL and the headers together.
_LONGEST_SOLR_QUERY = 4096
# Pinecone keeps each version for at least a year.
_PINECONE_VERSION = "2026-07"
_COLUMNS = {"ids": "id", "metadatas": "metadata", "documents": "document", "distances": "distance"}


class Preset(ServiceSettings):
    """An engine that takes its search as a JSON body."""

    body: dict[str, Template] = Field({}, repr=False)
    """The engine's own request keys, which win over the defaults."""

    def post(self, *path: str, **defaults: Any) -> RequestSpec:
        """A POST to this path below `url`, with the user's body over the defaults."""
        return RequestSpec("POST", extend_path(self.url, *path), self.params, defaults | self.body)


class SolrSettings(Preset):
    """Apache Solr. `url` ends in /solr."""

    type: Literal["solr"] = "solr"
    collection: Name
    handler: Name = "select"
    hits: Expression = "response.docs"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        params: dict[str, Any] = {"wt": "json"}
        if "q" not in self.params and "query" not in self.body:
            # The default parser would read a user's words as Lucene syntax.
            params |= {"q": QUERY, "defType": "edismax"}
        if "limit" not in self.body:
            params["rows"] = K
        url = extend_path(self.url, self.collection, *self.handler.strip("/").split("/"))
        return RequestSpec(
            "POST" if self.body else "GET", url, params | self.params, self.body or None
        )

    def fault(self, data: Any) -> str:
        for flag in ("partialResults", "segmentTerminatedEarly"):
            if dig(data, "responseHeader", flag):
                return f"Solr answered in part ({flag})"
        return ""

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return _SolrRetriever(self, client, context)


class _SolrRetriever(HttpRetriever):
    """Sends parameters that are too long for a URL, such as a vector, as a form."""

    def _request(self, ask: QueryRequest) -> Request:
        request = super()._request(ask)
        address, _, form = request.url.partition("?")
        if len(form) <= _LONGEST_SOLR_QUERY:
            return request
        if request.body:
            form += f"&json={quote(request.body, safe='')}"
        headers = request.headers.copy()
        headers["Content-Type"] = "application/x-www-form-urlencoded; charset=UTF-8"
        return Request("POST", address, headers, form.encode())


class VespaSettings(Preset):
    """Vespa's query API."""

    type: Literal["vespa"] = "vespa"
    hits: Expression = "root.children"
    id: Expression = "fields.id || id"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        # Vespa lets the body win over the URL, so a default must not repeat a user's parameter.
        defaults = {"query": QUERY, "hits": K}
        return self.post(
            "search", "", **{k: v for k, v in defaults.items() if k not in self.params}
        )

    def fault(self, data: Any) -> str:
        if errors := dig(data, "root", "errors"):
            return f"Vespa reports: {message_in(errors)}"
        degraded = dig(data, "root", "coverage", "degraded") or {}
        causes = sorted(cause for cause, applies in degraded.items() if applies)
        if causes or dig(data, "root", "coverage", "full") is False:
            return f"Vespa searched only part of the corpus ({', '.join(causes) or 'coverage'})"
        return ""

    def normalise(self, data: Any) -> Any:
        root = dig(data, "root")
        if isinstance(root, dict) and not root.get("errors"):
            root.setdefault("children", [])
        return data


class MeilisearchSettings(Preset):
    """Meilisearch."""

    type: Literal["meilisearch"] = "meilisearch"
    index: Name
    cutoff: Duration = timedelta(milliseconds=1500)
    """The index's `searchCutoffMs`. A search that took this long was cut short."""
    hits: Expression = "hits"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        paged = self.body.keys() & {"page", "hitsPerPage"}
        size = {"hitsPerPage" if paged else "limit": K}
        vector = {"vector": VECTOR} if self.embed else {}
        return self.post("indexes", self.index, "search", q=QUERY, **size, **vector)

    def fault(self, data: Any) -> str:
        if timedelta(milliseconds=dig(data, "processingTimeMs") or 0) >= self.cutoff:
            return "Meilisearch reached its search cutoff"
        only_semantic = dig(self.body, "hybrid", "semanticRatio") == 1
        if only_semantic and dig(data, "hits") and not dig(data, "semanticHitCount"):
            return "Meilisearch fell back to keyword search"
        return ""


class QdrantSettings(Preset):
    """Qdrant's query API."""

    type: Literal["qdrant"] = "qdrant"
    collection: Name
    hits: Expression = "result.points"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        path = ("collections", self.collection, "points", "query")
        return self.post(*path, query=VECTOR, limit=K, with_payload=context.reads("payload"))


class PineconeSettings(Preset):
    """Pinecone. `url` is the index's host. A document index needs `score_by` in `body`."""

    type: Literal["pinecone"] = "pinecone"
    namespace: Name | None = None
    hits: Expression = "not_null(matches, result.hits)"
    id: Expression = "id || _id"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        namespace = self.namespace or "__default__"
        if "score_by" in self.body:
            request_spec = self.post("namespaces", namespace, "documents", "search", top_k=K)
        elif self.embed:
            where = {"namespace": self.namespace} if self.namespace else {}
            metadata = context.reads("metadata")
            request_spec = self.post(
                "query", vector=VECTOR, topK=K, includeMetadata=metadata, **where
            )
        else:
            request_spec = self.post("records", "namespaces", namespace, "search")
            own = self.body.get("query", {})
            query = {"inputs": {"text": QUERY}, "top_k": K} | own if isinstance(own, dict) else own
            request_spec = request_spec._replace(body=self.body | {"query": query})
        return request_spec._replace(headers={"X-Pinecone-Api-Version": _PINECONE_VERSION})


class ChromaSettings(Preset):
    """Chroma's server. Each hit has `id`, `metadata` and `document`."""

    type: Literal["chroma"] = "chroma"
    collection: str
    tenant: str = "default_tenant"
    database: str = "default_database"
    hits: Expression = "hits"

    @property
    def collection_path(self) -> tuple[str, ...]:
        place = ("tenants", self.tenant, "databases", self.database)
        return ("api", "v2", *place, "collections", self.collection)

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        include = [
            column for column in ("metadatas", "documents") if context.reads(_COLUMNS[column])
        ]
        path = (*self.collection_path, "query")
        return self.post(*path, query_embeddings=[VECTOR], n_results=K, include=include)

    def normalise(self, data: Any) -> Any:
        columns = {key: data[name][0] for name, key in _COLUMNS.items() if dig(data, name)}
        if "id" not in columns:
            return data
        rows = zip(*columns.values(), strict=True)
        rest = {key: value for key, value in data.items() if key not in _COLUMNS}
        return rest | {"hits": [dict(zip(columns, row, strict=True)) for row in rows]}

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return _ChromaRetriever(self, client, context)


class _ChromaRetriever(HttpRetriever):
    """Searches by the collection's id, which it looks up before each run."""

    def __init__(
        self, settings: ChromaSettings, client: HttpClient, context: RetrieverContext
    ) -> None:
        super().__init__(settings, client, context)
        self._context = context
        url = extend_path(settings.url, *settings.collection_path)
        self._lookup = RequestTemplate(RequestSpec("GET", url), client)

    async def start_run(self) -> None:
        """A collection that is built again keeps its name, but gets a new id."""
        response = await self._client.send(self._lookup.fill(QueryRequest(0, Query("", ""), 0)))
        description = parse(response.body)
        raise_reported_error(description, self.redactor)
        collection = dig(description, "id")
        if not isinstance(collection, str):
            raise RequestError("Chroma's description of the collection has no `id`")
        by_id = self._settings.model_copy(update={"collection": collection})
        self._template = RequestTemplate(by_id.request_spec(self._context), self._client)
