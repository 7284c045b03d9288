"""What each page and each call of the API does."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import parse_qsl

import orjson
from aiohttp import hdrs, web
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from sqlalchemy import Connection

from monitor.model.schedule import EPOCH
from monitor.store import deploys
from monitor.store.deploys import Deploy
from monitor.web.backend import Backend
from monitor.web.drawing.pages import render
from monitor.web.errors import RefusalError
from monitor.web.links import Links, path_prefix
from monitor.web.manual_runs import ManualRuns
from monitor.web.views.checked import run_outcome
from monitor.web.views.visit import Visit

View = Callable[[Connection, Visit], object]
Handler = Callable[[web.Request, Visit], Awaitable[web.Response]]

# Readers must leave threads and connections for the runs.
_READERS = 3
_READER_WAIT_SECONDS = 10
_FAR_OFF = datetime(3000, 1, 1, tzinfo=UTC)


class _Mark(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    label: Annotated[str, Field(min_length=1, max_length=200)]
    monitor: str | None = None
    at: Annotated[AwareDatetime, Field(gt=EPOCH, lt=_FAR_OFF)] | None = None


class Handlers:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._runs = ManualRuns(backend)
        self._readers = asyncio.Semaphore(_READERS)

    def page(self, view: View, template: str) -> Handler:
        async def handle(_request: web.Request, visit: Visit) -> web.Response:
            async with self._reader():
                found = await self._backend.db.read(view, visit)
                body = await self._backend.db.call(render, template, visit, found)
            return web.Response(body=body, content_type="text/html", charset="utf-8")

        return handle

    def data(self, view: View) -> Handler:
        async def handle(_request: web.Request, visit: Visit) -> web.Response:
            async with self._reader():
                found = await self._backend.db.read(view, visit)
                return await self._backend.db.call(json_reply, found)

        return handle

    async def run(self, _request: web.Request, visit: Visit) -> web.Response:
        report = await self._runs.run(visit.monitor().name)
        return json_reply(await self._backend.db.call(run_outcome, visit.monitor(), report))

    async def run_and_show(self, _request: web.Request, visit: Visit) -> web.Response:
        await self._runs.run(visit.monitor().name)
        page = Links(path_prefix(visit.config.external_url)).monitor(visit.monitor().name)
        return web.Response(status=303, headers={hdrs.LOCATION: page})

    async def mark_deploy(self, request: web.Request, visit: Visit) -> web.Response:
        mark = await _read_mark(request)
        if mark.monitor is not None and visit.find_monitor(mark.monitor) is None:
            raise RefusalError(400, f"The config has no monitor named {mark.monitor[:200]!r}.")
        deploy = Deploy(mark.at or visit.now, mark.label, mark.monitor)
        await self._backend.db.write(deploys.add, deploy)
        reply = {"label": deploy.label, "monitor": deploy.monitor, "at": deploy.deployed_at}
        return json_reply(reply, status=201)

    @asynccontextmanager
    async def _reader(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_READER_WAIT_SECONDS):
                await self._readers.acquire()
        except TimeoutError:
            raise RefusalError(503, "The database is slow, or too many pages are open.") from None
        try:
            yield
        finally:
            self._readers.release()


def json_reply(value: object, status: int = 200) -> web.Response:
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
    body = orjson.dumps(value, default=_plain, option=options)
    return web.Response(body=body, status=status, content_type="application/json")


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if named := getattr(value, "_asdict", None):
        return named()
    raise TypeError(type(value))


async def _read_mark(request: web.Request) -> _Mark:
    """JSON or a form, whatever its stated type: `curl -d` calls both a form."""
    body = (await request.read()).strip()
    try:
        if body.startswith(b"{"):
            return _Mark.model_validate_json(body)
        return _Mark.model_validate(dict(parse_qsl(body.decode(errors="replace"))))
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, e['loc'])) or 'body'}: {e['msg']}" for e in error.errors()[:3]
        )
        example = '{"label": "v1.2", "monitor": "optional", "at": "2030-01-07T12:00:00Z"}'
        raise RefusalError(400, f"{'; '.join(faults)}. Send such as {example}.") from None
