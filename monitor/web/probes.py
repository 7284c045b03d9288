"""Metrics and health, which need no password."""

import asyncio

from aiohttp import hdrs, web

from monitor.exporter.collector import StatusCollector
from monitor.exporter.exposition import render
from monitor.web.backend import Backend
from monitor.web.guards import FOREIGN_HOST, admits_scraper


def probe_routes(backend: Backend) -> list[web.RouteDef]:
    collector = StatusCollector(backend.status, backend.clock)

    async def metrics(request: web.Request) -> web.Response:
        if not admits_scraper(request, backend.plan):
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
