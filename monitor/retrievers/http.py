"""Any service that answers a query over HTTP, in JSON or in a stream of events."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field
from yarl import URL

from monitor.model.judgments import Judgments
from monitor.net.client import HttpClient, Request, Until
from monitor.net.errors import RequestError, message_in
from monitor.net.lag import Stopwatch
from monitor.net.redaction import named_secrets, url_secrets
from monitor.net.settings import HeaderName, HeaderValue, HttpSettings, QueryAuthSettings
from monitor.retrievers.base import Retriever, RetrieverContext, RetrieverSettings
from monitor.retrievers.placeholders import QueryRequest, Template, known_placeholders
from monitor.retrievers.replies import Expression, JsonPath, Reply, parse, parse_exactly
from monitor.retrievers.reply_errors import PARTIAL_SEARCH_KEYS, partial_search, searched_nothing
from monitor.retrievers.requests import Params, RequestSpec, RequestTemplate, UrlTemplate
from monitor.retrievers.streams import END_OF_REPLY, Event, EventReader
from monitor.text import truncate


class ServiceSettings(RetrieverSettings, HttpSettings):
    """A retriever behind HTTP. Each kind says how its request is shaped and its reply read."""

    url: UrlTemplate = Field(repr=False)
    headers: dict[HeaderName, Annotated[HeaderValue, AfterValidator(known_placeholders)]] = Field(
        {}, repr=False
    )
    """Sent with every request."""
    auth: QueryAuthSettings | None = None
    params: Params = Field({}, repr=False)
    """URL parameters. A list repeats its parameter."""
    fail_if: Expression | None = None
    """JMESPath that is true for a reply that must not be scored, such as `timed_out`."""

    @property
    def fail_if_keys(self) -> frozenset[str]:
        return JsonPath(self.fail_if).names if self.fail_if else frozenset()

    @property
    def is_serverless(self) -> bool:
        """Whether this is Amazon OpenSearch Serverless, whose replies always count 0 shards."""
        return bool(self.auth and self.auth.aws and self.auth.aws.service == "aoss")

    @abstractmethod
    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        """The request to send for each query."""

    def fault(self, data: Any) -> str:
        """Why the engine says that a successful reply is incomplete, or nothing."""
        return ""

    def normalise(self, data: Any) -> Any:
        """The reply, with its hits as a list."""
        return data

    def query_fields(self) -> set[str]:
        return super().query_fields() | ({self.auth.by} if self.auth and self.auth.by else set())

    def check(self, judgments: Judgments | None) -> list[str]:
        faults = super().check(judgments)
        for query in judgments.queries if judgments else ():
            if self.auth and (problem := self.auth.problem(query.fields)):
                return [*faults, f"the query {truncate(query.id)!r} {problem}"]
        return faults

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return HttpRetriever(self, client, context)

    def templates(self) -> Any:
        return [self.request_spec(RetrieverContext()), self.headers]

    @asynccontextmanager
    async def open(self, context: RetrieverContext) -> AsyncIterator[Retriever]:
        async with HttpClient(self, context.secrets) as client:
            request_spec = self.request_spec(context)
            client.redactor.keep(named_secrets([request_spec.params, request_spec.body]))
            client.redactor.keep(url_secrets(URL(self.url)))
            yield self.retriever(client, context)


class HttpRetriever(Retriever):
    """Sends one request for each query."""

    def __init__(
        self, settings: ServiceSettings, client: HttpClient, context: RetrieverContext
    ) -> None:
        self.redactor = client.redactor
        self._settings = settings
        self._client = client
        self._template = RequestTemplate(settings.request_spec(context), client)
        self._fail_if = JsonPath(settings.fail_if) if settings.fail_if else None

    async def start_run(self) -> None:
        await self._client.authenticate()

    def _request(self, ask: QueryRequest) -> Request:
        return self._template.fill(ask)

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        request = self._request(asks[0])
        with Stopwatch() as watch:
            status, body, *_ = await self._client.send(request, self._stop())
        reply = self._read(body, watch)
        return [reply._replace(fault="HTTP 206 Partial Content") if status == 206 else reply]

    def _stop(self) -> Until | None:
        return None

    def _read(self, body: bytes, watch: Stopwatch) -> Reply:
        return self._reply(parse(body), watch.seconds, partial(parse_exactly, body), watch.lag)

    def _reply(
        self, data: Any, seconds: float, exact: Callable[[], Any], lag: float = 0.0
    ) -> Reply:
        fault = self._settings.fault(data)
        if self._fail_if and not fault and (found := self._fail_if.find(data)):
            says = message_in(found)
            fault = f"`{self._fail_if.expression}` is {f'set: {says}' if says else 'true'}"
        fault = fault and self.redactor.excerpt(fault)
        return Reply(self._settings.normalise(data), seconds, fault, exact, lag)


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _structured(body: Any) -> Any:
    if not isinstance(body, dict | list | None):
        raise ValueError('write the body as a mapping, such as {q: "{{query}}"}, not as text')
    return body


class HttpRetrieverSettings(ServiceSettings):
    """Any service that answers in JSON, server-sent events or NDJSON."""

    type: Literal["http"] = "http"
    method: Annotated[Literal["GET", "POST", "PUT"] | None, BeforeValidator(_upper)] = None
    """By default POST with a `body`, and GET without."""
    body: Annotated[Template, AfterValidator(_structured)] = Field(None, repr=False)
    """Sent as JSON."""
    until: Expression | None = None
    """JMESPath that is true for the last event to read from a stream, or `end_of_reply`."""

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return _JsonOrStreamRetriever(self, client, context)

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        method = self.method or ("GET" if self.body is None else "POST")
        return RequestSpec(method, self.url, self.params, self.body)

    def fault(self, data: Any) -> str:
        """Many such services are OpenSearch, or pass its reply on. `fail_if` decides instead."""
        if self.fail_if or not isinstance(data, dict) or PARTIAL_SEARCH_KEYS.isdisjoint(data):
            return ""
        if searched_nothing(data) and not self.is_serverless:
            return "no index matches"
        return partial_search(data)


class _JsonOrStreamRetriever(HttpRetriever):
    """Reads a reply as a stream if `until` is set, or if the reply is not JSON."""

    def __init__(
        self, settings: HttpRetrieverSettings, client: HttpClient, context: RetrieverContext
    ) -> None:
        super().__init__(settings, client, context)
        self._until = JsonPath(settings.until) if settings.until else None
        # A caller that reads no hits wants to see the stream as it is.
        self._needs_end = bool(context.readings) and settings.until != END_OF_REPLY

    def _is_last(self, event: Event) -> bool:
        with suppress(RequestError):  # most events are of another shape than `until` expects
            return bool(self._until and self._until.find(event))
        return False

    def _stop(self) -> Until | None:
        return EventReader(self._is_last).feed if self._until else None

    def _read(self, body: bytes, watch: Stopwatch) -> Reply:
        if not self._until:
            try:
                data = parse(body)
            except RequestError:
                pass
            else:
                return self._reply(data, watch.seconds, partial(parse_exactly, body), watch.lag)
        stream = EventReader(self._is_last)
        if not stream.read(body) and not stream.is_sse and (body.strip() or not self._until):
            return super()._read(body, watch)  # it is no stream
        try:
            stream.check(self._settings.fail_if_keys, needs_end=self._needs_end)
        except RequestError as error:
            error.args = (self.redactor.excerpt(str(error)),)
            raise

        def exact() -> list[Event]:
            return EventReader(self._is_last, parse_exactly).read(body)

        return self._reply(stream.events, watch.seconds, exact, watch.lag)._replace(is_stream=True)
