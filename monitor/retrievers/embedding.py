"""Query vectors from an OpenAI-compatible endpoint."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, Field
from yarl import URL

from monitor.net.client import HttpClient, Request
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings, Url
from monitor.retrievers.placeholders import QueryRequest, fill_text, known_placeholders
from monitor.retrievers.pool import RateSettings
from monitor.retrievers.replies import parse
from monitor.retrievers.reply_errors import raise_reported_error
from monitor.settings import JsonValue

_ENDPOINT = "/embeddings"


class EmbedSettings(HttpSettings, RateSettings):
    url: Url = Field(repr=False)
    """The endpoint, such as https://api.openai.com/v1/embeddings, or its base, ending in /v1."""
    model: str | None = None
    input: Annotated[str, AfterValidator(known_placeholders)] = "{{query}}"
    """The text to embed. Some models want a prefix: "query: {{query}}"."""
    body: dict[str, JsonValue] = Field({}, repr=False)
    """More keys for the request, such as `dimensions`. Null leaves a key out."""
    batch: int = Field(32, ge=1, le=2048)
    """Texts per request."""
    concurrency: int = Field(2, ge=1, le=1024)
    """The most requests under way at once."""

    @property
    def batch_size(self) -> int:
        return self.batch


class Embedder:
    """Turns queries into vectors. It caches none, as a changed model is a fault to catch."""

    def __init__(self, settings: EmbedSettings, client: HttpClient) -> None:
        self._client = client
        url = URL(settings.url)
        base = url.path.rstrip("/")
        self._url = str(
            url.with_path(base + _ENDPOINT, keep_query=True) if base.endswith("/v1") else url
        )
        self._headers = client.headers({"Content-Type": "application/json"})
        self._input = settings.input
        body = {"model": settings.model or None, "encoding_format": "float", **settings.body}
        self._body = {key: value for key, value in body.items() if value is not None}

    async def fetch(self, asks: Sequence[QueryRequest]) -> list[list[float]]:
        body = orjson.dumps({**self._body, "input": [fill_text(self._input, ask) for ask in asks]})
        response = await self._client.send(Request("POST", self._url, self._headers, body))
        reply = parse(response.body)
        raise_reported_error(reply, self._client.redactor)
        return _vectors(reply, len(asks))


def _vectors(reply: Any, count: int) -> list[list[float]]:
    try:
        items = reply["data"]
        by_index = {item.get("index", n): item["embedding"] for n, item in enumerate(items)}
        vectors = [by_index[index] for index in range(count)]
        if len(items) == count and all(
            type(v) is list and math.isfinite(sum(v)) and v for v in vectors
        ):
            return vectors
    except (LookupError, TypeError, AttributeError):
        pass
    raise RequestError("the reply lacks a list of numbers at `data[].embedding` for each text")
