"""Chroma, which is searched by a collection's id and answers in columns."""

from typing import Any, Literal

from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.retrievers.base import Retriever, Use
from monitor.retrievers.http import HttpRetriever
from monitor.retrievers.placeholders import NO_ASK
from monitor.retrievers.presets import VECTOR, K, Preset
from monitor.retrievers.reading import Expression, dig
from monitor.retrievers.replies import parse
from monitor.retrievers.requests import RequestTemplate, Shape, extend_path

_COLUMNS = {"ids": "id", "metadatas": "metadata", "documents": "document", "distances": "distance"}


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

    def shape(self, use: Use) -> Shape:
        include = [column for column in ("metadatas", "documents") if use.reads(_COLUMNS[column])]
        path = (*self.collection_path, "query")
        return self.post(*path, query_embeddings=[VECTOR], n_results=K, include=include)

    def tidy(self, data: Any) -> Any:
        columns = {key: data[name][0] for name, key in _COLUMNS.items() if dig(data, name)}
        if "id" not in columns:
            return data
        rows = zip(*columns.values(), strict=True)
        return data | {"hits": [dict(zip(columns, row, strict=True)) for row in rows]}

    def retriever(self, client: HttpClient, use: Use) -> Retriever:
        return _ChromaRetriever(self, client, use)


class _ChromaRetriever(HttpRetriever):
    def __init__(self, settings: ChromaSettings, client: HttpClient, use: Use) -> None:
        super().__init__(settings, client, use)
        self._use = use
        url = extend_path(settings.url, *settings.collection_path)
        self._lookup = RequestTemplate(Shape("GET", url), client)

    async def start_run(self) -> None:
        """A collection that is built again keeps its name, but gets a new id."""
        response = await self._client.send(self._lookup.fill(NO_ASK))
        collection = dig(parse(response.body), "id")
        if not isinstance(collection, str):
            raise RequestError("Chroma's description of the collection has no `id`")
        by_id = self._settings.model_copy(update={"collection": collection})
        self._template = RequestTemplate(by_id.shape(self._use), self._client)
