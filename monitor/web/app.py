"""The routes, and what every request to the pages and the API passes through."""

import asyncio
import logging
import re
from typing import NamedTuple
from urllib.parse import unquote

from aiohttp import hdrs, web

from monitor.store.errors import StoreError
from monitor.web.backend import Backend
from monitor.web.drawing.pages import content_policy, render
from monitor.web.errors import RefusalError
from monitor.web.guards import admit
from monitor.web.handlers import Handler, Handlers, json_reply
from monitor.web.links import path_prefix
from monitor.web.probes import add_probes
from monitor.web.views.incident import incident_view
from monitor.web.views.monitor import monitor_view
from monitor.web.views.overview import overview, standings
from monitor.web.views.query import query_view
from monitor.web.views.visit import Visit

log = logging.getLogger(__name__)

_LARGEST_BODY = 16 * 1024
_DATABASE_FAILING = (
    "The database cannot be used just now, so the state of the monitors is unknown. "
    "The daemon's log has the cause."
)


class _Route(NamedTuple):
    method: str
    pattern: str
    handler: Handler


def create_app(backend: Backend) -> web.Application:
    app = web.Application(client_max_size=_LARGEST_BODY)
    add_probes(app, backend)
    # One route of aiohttp's, as the prefix that ours may have changes with a reload.
    app.router.add_route(hdrs.METH_ANY, "/{path:.*}", _Site(backend).serve)
    return app


def _routes(handlers: Handlers) -> list[_Route]:
    """A monitor's name may hold slashes, which some proxies decode."""
    monitor, incident = "/monitors/(?P<monitor>.+)", r"/incidents/(?P<incident>\w+)"
    return [
        _Route("GET", "/", handlers.page(overview, "overview.html")),
        _Route("GET", monitor, handlers.page(monitor_view, "monitor.html")),
        _Route("GET", incident, handlers.page(incident_view, "incident.html")),
        _Route("GET", "/query", handlers.page(query_view, "query.html")),
        _Route("POST", f"{monitor}/run", handlers.run_and_show),
        _Route("GET", "/api/monitors", handlers.data(standings)),
        _Route("GET", f"/api{monitor}", handlers.data(monitor_view)),
        _Route("GET", f"/api{incident}", handlers.data(incident_view)),
        _Route("GET", "/api/query", handlers.data(query_view)),
        _Route("POST", f"/api{monitor}/run", handlers.run),
        _Route("POST", "/api/deploys", handlers.mark_deploy),
    ]


class _Site:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._routes = _routes(Handlers(backend))

    async def serve(self, request: web.Request) -> web.Response:
        try:
            reply = await self._dispatch(request)
        except RefusalError as refusal:
            reply = await self._refuse(request, refusal)
        except web.HTTPRequestEntityTooLarge:
            message = f"A body may have at most {_LARGEST_BODY:,} bytes."
            reply = await self._refuse(request, RefusalError(413, message))
        except StoreError as error:
            log.warning("request failed", extra={"error": str(error)})
            reply = await self._refuse(request, RefusalError(503, _DATABASE_FAILING))
        reply.headers.update(
            {
                "Content-Security-Policy": f"{content_policy()}; frame-ancestors 'none'",
                "X-Content-Type-Options": "nosniff",
                "Referrer-Policy": "same-origin",
                hdrs.CACHE_CONTROL: "no-store",
            }
        )
        return reply

    async def _dispatch(self, request: web.Request) -> web.Response:
        backend, config = self._backend, self._backend.config
        admit(request, config)
        method = "GET" if request.method == hdrs.METH_HEAD else request.method
        found = [
            (route, match)
            for path in self._paths(request)
            for route in self._routes
            if (match := re.fullmatch(route.pattern, path))
        ]
        for route, match in found:
            if route.method == method:
                asked = {**request.query, **{k: unquote(v) for k, v in match.groupdict().items()}}
                visit = Visit(config, backend.clock(), asked, backend.status())
                return await route.handler(request, visit)
        if found:
            allowed = found[0][0].method
            raise RefusalError(405, f"This address takes {allowed}.", {hdrs.ALLOW: allowed})
        raise RefusalError(404, "There is nothing at this address.")

    def _paths(self, request: web.Request) -> list[str]:
        """A proxy may pass the path of `external_url` on, or strip it."""
        path, prefix = request.rel_url.raw_path, path_prefix(self._backend.config.external_url)
        return [path.removeprefix(prefix) or "/", path]

    async def _refuse(self, request: web.Request, refusal: RefusalError) -> web.Response:
        if any(path.startswith("/api/") for path in self._paths(request)):
            reply = json_reply({"error": str(refusal)})
        else:
            visit = Visit(self._backend.config, self._backend.clock())
            body = await asyncio.to_thread(render, "refusal.html", visit, refusal)
            reply = web.Response(body=body, content_type="text/html", charset="utf-8")
        reply.set_status(refusal.status)
        reply.headers.update(refusal.headers)
        return reply
