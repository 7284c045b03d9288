"""Metrics and health, which need no password."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import hdrs, web

from monitor.exporter.collector import StatusCollector
from monitor.exporter.exposition import render
from monitor.web.backend import Backend
from monitor.web.guards import FOREIGN_HOST, admits_scraper

_PREPARE_SECONDS = 1


def add_probes(app: web.Application, backend: Backend) -> None:
    collector = StatusCollector(backend.status, backend.clock)

    async def keep_prepared() -> None:
        """Hundreds of monitors can run between two scrapes, which must not wait for their lines."""
        while True:
            await asyncio.sleep(_PREPARE_SECONDS)
            await asyncio.to_thread(collector.prepare)

    async def while_serving(_app: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(keep_prepared())
        yield
        task.cancel()

    app.cleanup_ctx.append(while_serving)
    app.add_routes(_routes(backend, collector))


def _routes(backend: Backend, collector: StatusCollector) -> list[web.RouteDef]:
    async def metrics(request: web.Request) -> web.Response:
        if not admits_scraper(request, backend.config):
            return web.Response(status=403, text=f"{FOREIGN_HOST}\n")
        accept = request.headers.get(hdrs.ACCEPT, "")
        body, content_type = await asyncio.to_thread(render, collector, accept)
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: content_type})

    async def healthz(_request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_request: web.Request) -> web.Response:
        reason = backend.not_ready_because()
        return web.Response(status=503 if reason else 200, text=f"{reason or 'ok'}\n")

    return [web.get("/metrics", metrics), web.get("/healthz", healthz), web.get("/readyz", readyz)]
