"""The HTTP server: its routes, and the middleware that requests pass through."""

import asyncio
import logging
from http import HTTPStatus

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler
from yarl import URL

from monitor.store.errors import StoreError
from monitor.web.actions import accept_incident, silence_incident, unsilence
from monitor.web.auth import PasswordGuard, refusal_of_rater
from monitor.web.context import BACKEND, CONTEXT, Backend, HttpError, RequestContext
from monitor.web.handlers import Handlers, html_reply, json_reply
from monitor.web.ratings import ASKING, add_query, add_rating
from monitor.web.render import content_policy, path_prefix, render
from monitor.web.views.incident import incident_page, incident_view
from monitor.web.views.monitor import monitor_view
from monitor.web.views.overview import monitor_list, overview
from monitor.web.views.query import query_view
from monitor.web.views.rating import judgments_view, queue_view, rating_page
from monitor.web.views.run import run_view

log = logging.getLogger(__name__)

_GUARD = web.AppKey("guard", PasswordGuard)
_FOR_RATERS = web.AppKey("for_raters", set[Handler])
_RATER_ONLY = web.RequestKey("rater_only", bool)
_MOST_LIVE_QUERIES = 3
# These need no password, and are never under the path of `external_url`.
_PROBES = ("/metrics", "/healthz", "/readyz")
_LARGEST_BODY = 16 * 1024
_DATABASE_FAILING = (
    "The database cannot be used just now, so the state of the monitors is unknown. "
    "The daemon's log has the cause."
)


def create_app(backend: Backend) -> web.Application:
    """The pages, the API, the metrics and the health checks."""
    app = web.Application(
        client_max_size=_LARGEST_BODY, middlewares=[_error_pages, _authorize, _under_prefix]
    )
    app[BACKEND] = backend
    app[_GUARD] = PasswordGuard(backend.clock)
    app[ASKING] = asyncio.Semaphore(_MOST_LIVE_QUERIES)
    app.on_response_prepare.append(_add_security_headers)

    handlers = Handlers(backend)
    # A monitor's name may hold slashes, which some proxies decode.
    monitor, incident = "/monitors/{monitor:.+}", r"/incidents/{incident:\w+}"
    for_raters = [
        web.get(f"{monitor}/rate", handlers.page(rating_page, "rate.html")),
        web.get(f"/api{monitor}/queue", handlers.data(queue_view)),
        web.post(f"/api{monitor}/queries", add_query),
        web.post("/api/ratings", add_rating),
    ]
    app[_FOR_RATERS] = {route.handler for route in for_raters}
    app.add_routes(
        [
            *for_raters,
            web.get("/metrics", _metrics),
            web.get("/healthz", _healthz),
            web.get("/readyz", _readyz),
            web.get("/", handlers.page(overview, "overview.html")),
            web.get(monitor, handlers.page(monitor_view, "monitor.html")),
            web.get(incident, handlers.page(incident_page, "incident.html")),
            web.get("/runs/{run}", handlers.page(run_view, "run.html")),
            web.get("/query", handlers.page(query_view, "query.html")),
            web.post(f"{monitor}/run", handlers.run_and_show),
            web.post(f"{incident}/silence", handlers.button(silence_incident)),
            web.post(f"{incident}/unsilence", handlers.button(unsilence)),
            web.post("/unsilence", handlers.button(unsilence)),
            web.post(f"{incident}/accept", handlers.button(accept_incident)),
            web.get("/api/monitors", handlers.data(monitor_list)),
            web.get(f"/api{monitor}/judgments", handlers.data(judgments_view)),
            web.get(f"/api{monitor}", handlers.data(monitor_view)),
            web.get(f"/api{incident}", handlers.data(incident_view)),
            web.get("/api/runs/{run}", handlers.data(run_view)),
            web.get("/api/query", handlers.data(query_view)),
            web.post(f"/api{monitor}/run", handlers.run),
            web.post("/api/deploys", handlers.mark_deploy),
        ]
    )
    return app


@web.middleware
async def _error_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except HttpError as raised:
        error = raised
    except web.HTTPNotFound:
        error = HttpError(404, "There is nothing at this address.")
    except web.HTTPMethodNotAllowed as raised:
        allowed = ", ".join(sorted(raised.allowed_methods))
        error = HttpError(405, f"This address takes {allowed}.", {hdrs.ALLOW: allowed})
    except web.HTTPRequestEntityTooLarge:
        error = HttpError(413, f"A body may have at most {_LARGEST_BODY:,} bytes, a rating 1 MiB.")
    except StoreError as raised:
        log.warning("request failed", extra={"error": str(raised)})
        error = HttpError(503, _DATABASE_FAILING)
    reply = await _error_reply(request, error)
    reply.set_status(error.status)
    reply.headers.update(error.headers)
    return reply


async def _error_reply(request: web.Request, error: HttpError) -> web.Response:
    if request.path in _PROBES:
        return web.Response(text=f"{error}\n")
    if any(path.startswith("/api/") for path in (request.path, _without_prefix(request))):
        return json_reply({"error": str(error)})
    backend = request.app[BACKEND]
    context = RequestContext(backend.config, backend.clock(), _ways_back(request, error))
    return html_reply(await asyncio.to_thread(render, "error.html", context, error))


def _ways_back(request: web.Request, error: HttpError) -> dict[str, str]:
    """The monitor or the incident that an error page can lead to."""
    if (context := request.get(CONTEXT)) is None:
        return {}
    if context.params.get("incident", "").isalnum() and error.status != HTTPStatus.NOT_FOUND:
        return {"incident": context.params["incident"]}
    monitor = context.find_monitor(context.params.get("monitor", "").removesuffix("/run"))
    return {"monitor": monitor.name} if monitor else {}


@web.middleware
async def _authorize(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.path not in _PROBES:
        request[_RATER_ONLY] = request.app[_GUARD].authorize(request, request.app[BACKEND].config)
    return await handler(request)


@web.middleware
async def _under_prefix(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Serves each route under the path of `external_url` too, as a proxy may pass that on.

    A sub-application would fix the prefix at start, and a reload may change it.
    """
    match, path = request.match_info, _without_prefix(request)
    if path != request.rel_url.raw_path and request.path not in _PROBES:
        stripped = request.clone(rel_url=URL.build(path=path, encoded=True))
        found = await request.app.router.resolve(stripped)
        if found.http_exception is None or isinstance(match.http_exception, web.HTTPNotFound):
            match, handler = found, found.handler
    # Here, as only now is it known which route a path stands for.
    rater_only = request.get(_RATER_ONLY, False)
    if rater_only and match.handler not in request.app[_FOR_RATERS]:
        raise refusal_of_rater(request)
    backend, params = request.app[BACKEND], {**request.query, **match}
    now, status = backend.clock(), backend.status()
    request[CONTEXT] = RequestContext(backend.config, now, params, status, rater_only)
    return await handler(request)


def _without_prefix(request: web.Request) -> str:
    prefix = path_prefix(request.app[BACKEND].config.external_url)
    return request.rel_url.raw_path.removeprefix(prefix) or "/"


async def _add_security_headers(request: web.Request, reply: web.StreamResponse) -> None:
    # The rating page's own policy refuses images in turn, unless its monitor shows some.
    policy = content_policy(request.path.endswith("/rate"))
    reply.headers.update(
        {
            "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            hdrs.CACHE_CONTROL: "no-store",
        }
    )


async def _metrics(request: web.Request) -> web.Response:
    app, accept = request.app, request.headers.get(hdrs.ACCEPT, "")
    trusted = app[_GUARD].authorize_scrape(request, app[BACKEND].config)
    body, content_type = await asyncio.to_thread(
        app[BACKEND].metrics.render, accept, public=not trusted
    )
    return web.Response(body=body, headers={hdrs.CONTENT_TYPE: content_type})


async def _healthz(_request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _readyz(request: web.Request) -> web.Response:
    reason = request.app[BACKEND].not_ready_because()
    return web.Response(status=503 if reason else 200, text=f"{reason or 'ok'}\n")
