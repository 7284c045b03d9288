"""A tool of an MCP server, called over Streamable HTTP."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, Literal

import orjson
from pydantic import Field

from monitor import __version__
from monitor.net.client import HttpClient, Request, Response
from monitor.net.errors import RequestError
from monitor.net.lag import Stopwatch
from monitor.retrievers.base import Retriever, RetrieverContext
from monitor.retrievers.http import HttpRetriever, ServiceSettings
from monitor.retrievers.placeholders import QueryRequest, Template, fill_value
from monitor.retrievers.replies import Expression, Reply, dig, parse, parse_exactly
from monitor.retrievers.reply_errors import raise_reported_error
from monitor.retrievers.requests import RequestSpec
from monitor.retrievers.streams import Event, EventReader

_VERSION, _HANDSHAKE_VERSION = "2026-07-28", "2025-11-25"
_VERSION_HEADER, _SESSION_HEADER = "MCP-Protocol-Version", "Mcp-Session-Id"
_CLIENT = {"name": "retrieval-monitor", "version": __version__}
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
# What a server answers when it wants a handshake, or has forgotten the session.
_NO_SESSION = (400, 404)
_SECONDS_TO_END_SESSION = 1


class McpSettings(ServiceSettings):
    """A tool of an MCP server. Paths start at the JSON-RPC reply."""

    type: Literal["mcp"] = "mcp"
    tool: str = Field(pattern=r"^[!-~]+$")
    """The tool's name."""
    args: dict[str, Template] = Field({}, repr=False)
    """The tool's arguments."""
    hits: Expression = "not_null(result.structuredContent.result, result.content)"

    def request_spec(self, context: RetrieverContext) -> RequestSpec:
        accept = {"Accept": "application/json, text/event-stream"}
        return RequestSpec("POST", self.url, self.params, self.args, accept)

    def retriever(self, client: HttpClient, context: RetrieverContext) -> Retriever:
        return McpRetriever(self, client, context)

    @asynccontextmanager
    async def open(self, context: RetrieverContext) -> AsyncIterator["McpRetriever"]:
        async with super().open(context) as retriever:
            assert isinstance(retriever, McpRetriever)
            try:
                yield retriever
            finally:
                await retriever.end_session()


class McpRetriever(HttpRetriever):
    """Calls without a handshake, and makes one if the server refuses that."""

    def __init__(
        self, settings: McpSettings, client: HttpClient, context: RetrieverContext
    ) -> None:
        super().__init__(settings, client, context)
        self._tool, self._args = settings.tool, settings.args
        self._ids = count(1)
        self._lock = asyncio.Lock()
        self._may_shake_hands = True
        # The headers that a handshake gave, and the request that would end its session.
        self._session: dict[str, str] = {}
        self._goodbye: Request | None = None

    async def start_run(self) -> None:
        """One handshake a run is enough, and more would only leave sessions behind."""
        self._may_shake_hands = True
        await super().start_run()

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        params = {"name": self._tool, "arguments": fill_value(self._args, asks[0])}
        reply = await self.call(asks[0], "tools/call", params)
        if dig(reply.data, "result", "isError"):
            reason = dig(reply.data, "result", "content", 0, "text") or "it gives no reason"
            raise RequestError(self.redactor.excerpt(f"the tool failed: {reason}"))
        if dig(reply.data, "result", "resultType") not in (None, "complete"):
            raise RequestError("the tool gave no result, and may want more input")
        return [reply]

    async def call(self, ask: QueryRequest, method: str, params: dict[str, Any]) -> Reply:
        """The reply to one JSON-RPC request."""
        request, session = self._request(ask), self._session
        try:
            return await self._call(request, method, params)
        except RequestError as error:
            if error.status not in _NO_SESSION:
                raise
            async with self._lock:
                if self._may_shake_hands:
                    self._session = await self._shake_hands(request)
                    self._may_shake_hands = False
            if self._session == session:
                raise
        return await self._call(request, method, params)

    async def end_session(self) -> None:
        if self._goodbye:
            with suppress(RequestError, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_END_SESSION):
                    await self._client.send(self._goodbye)

    async def _call(self, request: Request, method: str, params: dict[str, Any]) -> Reply:
        headers = self._session
        if not headers:
            name = {"Mcp-Name": params["name"]} if "name" in params else {}
            headers = {_VERSION_HEADER: _VERSION, "Mcp-Method": method, **name}
            params = params | {"_meta": _META}
        with Stopwatch() as watch:
            message, response = await self._exchange(request, headers, method, params)
        exact = partial(_message_in, response.body, parse_exactly)
        return self._reply(message, watch.seconds, exact, watch.lag)

    async def _shake_hands(self, request: Request) -> dict[str, str]:
        """The headers for later requests, or none if the server takes no handshake."""
        hello = {"protocolVersion": _HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": _CLIENT}
        try:
            message, response = await self._exchange(request, {}, "initialize", hello)
        except RequestError as error:
            if error.retryable:
                raise error.during("handshake") from None
            return {}
        session = {_VERSION_HEADER: str(dig(message, "result", "protocolVersion"))}
        if session_id := response.headers.get(_SESSION_HEADER):
            session[_SESSION_HEADER] = session_id
            self._goodbye = _with(request, session, None)._replace(method="DELETE")
        await self._client.send(_with(request, session, {"method": "notifications/initialized"}))
        return session

    async def _exchange(
        self, request: Request, headers: Mapping[str, str], method: str, params: dict[str, Any]
    ) -> tuple[Any, Response]:
        sent = _with(request, headers, {"id": next(self._ids), "method": method, "params": params})
        # A server may keep its stream open after the result.
        response = await self._client.send(sent, EventReader(_is_response).feed)
        message = _message_in(response.body, parse)
        raise_reported_error(message, self.redactor)
        if dig(message, "jsonrpc") is None:
            raise RequestError("the reply is not JSON-RPC, as an MCP server's is")
        return message, response


def _with(request: Request, more: Mapping[str, str], message: dict[str, Any] | None) -> Request:
    headers = request.headers.copy()
    headers.update(more)
    body = orjson.dumps({"jsonrpc": "2.0", **message}) if message else None
    return request._replace(headers=headers, body=body)


def _is_response(event: Event) -> bool:
    return "result" in event or "error" in event


def _message_in(body: bytes, parse_json: Callable[[bytes], Any]) -> Any:
    """The response, which is the whole body or follows the notifications in a stream."""
    reader = EventReader(_is_response, parse_json)
    reader.read(body)
    if reader.is_sse and not reader.has_last:
        raise RequestError("the stream was cut short before the tool's result", retryable=True)
    return reader.events[-1] if reader.has_last else parse_json(body)
