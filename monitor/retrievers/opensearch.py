"""OpenSearch and Elasticsearch, many queries to a request."""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Literal

import orjson
from pydantic import Field

from monitor.net.client import HttpClient
from monitor.net.errors import RequestError, message_in, status_error
from monitor.retrievers.base import Retriever, RetrieverContext
from monitor.retrievers.http import HttpRetriever, ServiceSettings
from monitor.retrievers.placeholders import QueryRequest, Template, fill_value, names_in
from monitor.retrievers.presets import K, Name
from monitor.retrievers.replies import Expression, JsonPath, Reply, dig, parse, parse_exactly
from monitor.retrievers.reply_errors import partial_search, raise_reported_error, searched_nothing
from monitor.retrievers.requests import RequestSpec, extend_path

_HITS = "hits.hits"
_USUAL_BATCH = 50
_HEALTH = ("took", "status", "error", "timed_out", "terminated_early", "_shards", "_clusters")
# `_msearch` takes these for each search, and refuses them in its URL.
_PER_SEARCH = {
    *("preference", "routing", "search_type", "request_cache", "expand_wildcards"),
    *("ignore_unavailable", "allow_no_indices", "allow_partial_search_results"),
}
_PIPELINE = "search_pipeline"


class OpenSearchSettings(ServiceSettings):
    """OpenSearch or Elasticsearch. `url` is the cluster's."""

    type: Literal["opensearch", "elasticsearch"] = "opensearch"
    index: Name
    """An index, an alias or a pattern, or several with commas between."""
    body: dict[str, Template] = Field(repr=False)
    """The search as your application sends it. `size` is added unless it is there."""
    batch: int | None = Field(None, ge=1, le=1000)
    """Queries per `_msearch` request: by default 50, or 1 when `rate` is set."""
    concurrency: int = Field(2, ge=1, le=1024)
    """The most requests under way at once."""
    hits: Expression = _HITS
    id: Expression = "_id"

    @property
    def batch_size(self) -> int:
        differs_by_query = any(names_in([self.url, self.headers, self._url_params]))
        if differs_by_query or (self.auth and self.auth.by):
            return 1
        return self.batch or (1 if self.rate else _USUAL_BATCH)

    @property
    def _url_params(self) -> dict[str, Any]:
        return {k: v for k, v in self.params.items() if k not in _PER_SEARCH and k != _PIPELINE}

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        """Its body is the two lines of one search."""
        target = {k: v for k, v in self.params.items() if k in _PER_SEARCH}
        search = {"size": K} | {k: v for k, v in self.params.items() if k == _PIPELINE} | self.body
        params = self._url_params
        if (fields := self._source_fields(context)) is not None:
            kept = [*_HEALTH, f"{_HITS}._id", *([f"{_HITS}._source"] if fields else [])]
            kept += [f"{_HITS}._score"] if context.reads("_score") else []
            kept += [reading.total for reading in context.readings if reading.total]
            params = {"filter_path": ",".join(f"responses.{part}" for part in kept)} | params
            # A pipeline's processors, such as a reranker, read the documents themselves.
            if not search.keys() & {_PIPELINE, "ext"}:
                search = {"_source": fields or False} | search
        url = extend_path(self.url, self.index, "_msearch")
        if any(names_in(self.index)):
            url, target["index"] = extend_path(self.url, "_msearch"), self.index
        return RequestSpec(
            "POST", url, params, [target, search], {"Content-Type": "application/x-ndjson"}
        )

    def _source_fields(self, context: RetrieverContext) -> list[str] | None:
        """The fields of `_source` that are read, or None if others of a hit's parts may be."""
        if not context.readings or self.fail_if or "stored_fields" in self.body:
            return None
        if any(reading.hits != _HITS for reading in context.readings):
            return None
        if not all(JsonPath(one.total).keys for one in context.readings if one.total):
            return None
        paths = {JsonPath(p).keys or () for reading in context.readings for p in reading.hit_paths}
        paths -= {("_id",), ("_score",)}
        if any(len(keys) < 2 or keys[0] != "_source" for keys in paths):
            return None
        return sorted(".".join(keys[1:]) for keys in paths)

    def _matches_no_index(self, data: Any) -> bool:
        # A plain name that matches nothing is an error, so there 0 shards can only be Serverless.
        may_match_none = (
            "*" in self.index or self.index == "_all" or "ignore_unavailable" in self.params
        )
        return may_match_none and not self.is_serverless and searched_nothing(data)

    def fault(self, data: Any) -> str:
        if self._matches_no_index(data):
            return f"no index matches {self.index}"
        return partial_search(data)

    def normalise(self, data: Any) -> Any:
        if dig(data, "_shards") and not self._matches_no_index(data):
            data.setdefault("hits", {}).setdefault("hits", [])  # `filter_path` drops an empty list
        return data

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return _MultiSearch(self, client, context)


class _MultiSearch(HttpRetriever):
    """Sends a batch of queries in one `_msearch` request."""

    def __init__(
        self, settings: OpenSearchSettings, client: HttpClient, context: RetrieverContext
    ) -> None:
        super().__init__(settings, client, context)
        self._lines = settings.request_spec(context).body

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        lines = (fill_value(line, ask) for ask in asks for line in self._lines)
        content = b"".join(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines)
        body = (await self._client.send(self._template.fill(asks[0])._replace(body=content))).body
        reply = parse(body)
        raise_reported_error(reply, self.redactor)
        items = dig(reply, "responses")
        if not isinstance(items, list) or len(items) != len(asks):
            raise RequestError("the reply lacks an entry in `responses` for each search")
        whole = cache(partial(parse_exactly, body))

        def exact(position: int) -> Any:
            return whole()["responses"][position]

        return [
            self._search_error(item)
            if item.get("error")
            else self._reply(item, item.get("took", math.nan) / 1000, partial(exact, position))
            for position, item in enumerate(items)
        ]

    def _search_error(self, item: dict[str, Any]) -> RequestError:
        detail = self.redactor.excerpt(
            message_in(item["error"]) or dig(item, "error", "type") or ""
        )
        return status_error(item.get("status", 500), detail)
