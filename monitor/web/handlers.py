"""What each page and each call of the API does."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, TypeVar
from urllib.parse import parse_qsl

import orjson
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import Connection

from monitor.config.models import Config
from monitor.cycle.timing import ask_for_run
from monitor.model.incident import Deploy
from monitor.model.run import RunResult
from monitor.model.schedule import EPOCH
from monitor.store.errors import StoreError
from monitor.store.events import add_deploy
from monitor.web.context import CONTEXT, FAR_OFF, Backend, HttpError, RequestContext
from monitor.web.render import FILTERS, Links, only, path_prefix, render
from monitor.web.summary import MonitorSummary
from monitor.web.views.report import run_outcome

M = TypeVar("M", bound=BaseModel)
View = Callable[[Connection, RequestContext], object]
Action = Callable[[Connection, RequestContext, Mapping[str, str]], None]

# Readers must leave threads and connections for the runs.
_READERS = 3
_READER_WAIT_SECONDS = 10
MOST_WAITING = 20


class ManualRuns:
    """Runs on request. Each starts after its call, and callers who wait together share one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next: dict[str, asyncio.Task[RunResult]] = {}
        self._waiting: Counter[str] = Counter()

    async def run(self, monitor: str) -> RunResult:
        if self._waiting[monitor] >= MOST_WAITING:
            message = f"{MOST_WAITING} callers are waiting for this monitor already; try again."
            raise HttpError(429, message, {"Retry-After": "10"})
        if monitor not in self._next:
            self._next[monitor] = asyncio.create_task(self._take_turn(monitor))
        self._waiting[monitor] += 1
        try:
            return await asyncio.shield(self._next[monitor])
        except StoreError as error:
            raise HttpError(503, f"No run was stored: {error}.") from None
        finally:
            self._waiting[monitor] -= 1

    async def _take_turn(self, monitor: str) -> RunResult:
        async with self._turns[monitor]:
            del self._next[monitor]
            return await self._backend.run_now(monitor)


class _DeployRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    label: Annotated[str, Field(min_length=1, max_length=200)]
    monitor: str | None = None
    at: Annotated[AwareDatetime, Field(gt=EPOCH, lt=FAR_OFF)] | None = None


class Handlers:
    """The request handlers of the pages and the API."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._runs = ManualRuns(backend)
        self._readers = asyncio.Semaphore(_READERS)

    def page(self, view: View, template: str) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            context = request[CONTEXT]
            async with self._reader():
                found = await self._backend.db.read(view, context)
                body = await self._backend.db.call(render, template, context, found)
            return html_reply(body)

        return handle

    def data(self, view: View) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            context = request[CONTEXT]
            async with self._reader():
                found = await self._backend.db.read(view, context)
                return await self._backend.db.call(json_reply, found)

        return handle

    async def run(self, request: web.Request) -> web.Response:
        context = request[CONTEXT]
        result = await self._runs.run(context.monitor().name)
        return json_reply(await self._backend.db.call(run_outcome, context.monitor(), result))

    async def run_and_show(self, request: web.Request) -> web.Response:
        context = request[CONTEXT]
        await self._runs.run(context.monitor().name)
        filters = only(context.params, *FILTERS)
        return _see_other(_links(context).monitor(context.monitor().name, **filters))

    def button(self, action: Action) -> Handler:
        """For a form on an incident's page or the overview, to which it leads back."""

        async def handle(request: web.Request) -> web.Response:
            context = request[CONTEXT]
            await self._backend.db.write(action, context, _form(await request.read()))
            links, incident = _links(context), context.params.get("incident")
            return _see_other(links.incident(incident) if incident else links.overview())

        return handle

    async def mark_deploy(self, request: web.Request) -> web.Response:
        context = request[CONTEXT]
        example = '{"label": "v1.2", "monitor": "optional", "at": "2030-01-07T12:00:00Z"}'
        mark = await read_body(request, _DeployRequest, example)
        monitor = context.find_monitor(mark.monitor or "")
        name = monitor.name if monitor else mark.monitor
        if name is not None and name not in context.config.names:
            raise HttpError(400, f"The config has no monitor named {name[:200]!r}.")
        deploy = Deploy(mark.at or context.now, mark.label, name)
        await self._backend.db.write(_add_deploy, deploy, context.config)
        reply = {"label": deploy.label, "monitor": deploy.monitor, "at": deploy.deployed_at}
        return json_reply(reply, status=201)

    @asynccontextmanager
    async def _reader(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_READER_WAIT_SECONDS):
                await self._readers.acquire()
        except TimeoutError:
            raise HttpError(503, "The database is slow, or too many pages are open.") from None
        try:
            yield
        finally:
            self._readers.release()


def html_reply(body: bytes) -> web.Response:
    return web.Response(body=body, content_type="text/html", charset="utf-8")


def json_reply(value: object, status: int = 200) -> web.Response:
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    body = orjson.dumps(value, default=_plain, option=options)
    return web.Response(body=body, status=status, content_type="application/json")


def _see_other(address: str) -> web.Response:
    return web.Response(status=303, headers={hdrs.LOCATION: address})


def _links(context: RequestContext) -> Links:
    return Links(path_prefix(context.config.external_url))


def _form(body: bytes) -> dict[str, str]:
    return dict(parse_qsl(body.decode(errors="replace")))


def _plain(value: object) -> object:
    if isinstance(value, MonitorSummary):
        return value.as_json()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, frozenset):
        return sorted(value)
    if named := getattr(value, "_asdict", None):
        return named()
    raise TypeError(type(value))


def _add_deploy(connection: Connection, deploy: Deploy, config: Config) -> None:
    """A row for each monitor, since other configs may share the database."""
    for name in [deploy.monitor] if deploy.monitor else sorted(config.names):  # one lock order
        ask_for_run(connection, name, deploy)
        add_deploy(connection, replace(deploy, monitor=name))


async def read_body(request: web.Request, kind: type[M], example: str, most: int = 0) -> M:
    """JSON or a form, whatever its stated type: `curl -d` calls both a form."""
    body = (await request.clone(client_max_size=most or request.client_max_size).read()).strip()
    try:
        if body.startswith(b"{"):
            return kind.model_validate_json(body)
        return kind.model_validate(_form(body))
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}" for e in error.errors()[:3]
        )
        raise HttpError(400, f"{'; '.join(faults)}. Send such as {example}.") from None
