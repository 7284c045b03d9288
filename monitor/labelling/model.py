"""A model behind an OpenAI-compatible endpoint, with a cap on the requests that it is sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import orjson
from yarl import URL

from monitor.labelling import prompt
from monitor.labelling.pool import Item
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient, Request
from monitor.net.errors import RequestError, retry
from monitor.net.settings import HttpSettings
from monitor.retrievers.replies import dig, parse

_PATH = "/chat/completions"
_TIMEOUT = timedelta(minutes=2)
_RETRIES = 3
_LONGEST_RETRYING = 300.0
_CUT_SHORT = ("length", "content_filter")


class CapReachedError(Exception):
    """The calls that were allowed are spent."""


@dataclass(frozen=True)
class Endpoint:
    """`url` is the base, such as https://api.openai.com/v1, or the whole of it."""

    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    temperature: float = 0.0

    def client(self) -> HttpClient:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return HttpClient(HttpSettings(headers=headers, timeout=_TIMEOUT), Secrets([self.key]))


@dataclass(frozen=True)
class Scale:
    grades: Sequence[float]
    relevant_from: float | None


class Model:
    """`calls` counts every request, retries too, as each may be billed."""

    def __init__(self, endpoint: Endpoint, client: HttpClient, scale: Scale, cap: int) -> None:
        self.calls = 0
        self._endpoint, self._client, self._scale, self._cap = endpoint, client, scale, cap
        url = URL(endpoint.url)
        self._url = url.with_path(url.path.rstrip("/").removesuffix(_PATH) + _PATH, keep_query=True)
        self._instructions = prompt.instructions(scale.grades, scale.relevant_from)

    async def grade(self, item: Item) -> float | None:
        """None if the reply is no grade. Raises RequestError or CapReachedError."""
        request = self._request(item)
        failures: list[RequestError] = []

        async def attempt() -> bytes:
            try:
                return await self._call(request)
            except RequestError as error:
                failures.append(error)
                raise

        try:
            body = await retry(attempt, _RETRIES, _LONGEST_RETRYING)
        except CapReachedError as cap:
            # When the cap cuts the retries short, the failure is what the user needs to see.
            raise (failures[-1] if failures else cap) from None
        choices = dig(parse(body), "choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        if not isinstance(dig(choice, "message"), dict):
            raise RequestError("the reply is not a chat completion: it has no choices[0].message")
        content = dig(choice, "message", "content")
        if not isinstance(content, str) or dig(choice, "finish_reason") in _CUT_SHORT:
            return None
        return prompt.read_grade(content, self._scale.grades)

    def _request(self, item: Item) -> Request:
        body = {
            "model": self._endpoint.model,
            "temperature": self._endpoint.temperature,
            "messages": [
                {"role": "system", "content": self._instructions},
                {"role": "user", "content": prompt.material(item)},
            ],
        }
        headers = self._client.headers({"Content-Type": "application/json"})
        return Request("POST", self._url, headers, orjson.dumps(body))

    async def _call(self, request: Request) -> bytes:
        if self.calls >= self._cap:
            raise CapReachedError
        self.calls += 1
        return (await self._client.send(request)).body
