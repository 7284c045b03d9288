"""Metrics and health, which are open to whoever can reach the port."""

import asyncio

from aiohttp import hdrs, web

from monitor.exporter.collector import StatusCollector
from monitor.exporter.exposition import render
from monitor.web.backend import Backend


def probe_routes(backend: Backend) -> list[web.RouteDef]:
    collector = StatusCollector(backend.status, backend.clock)

    async def metrics(request: web.Request) -> web.Response:
        accept = request.headers.get(hdrs.ACCEPT, "")
        body, content_type = await asyncio.to_thread(render, collector, accept)
        return web.Response(body=body, headers={hdrs.CONTENT_TYPE: content_type})

    async def healthz(_request: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_request: web.Request) -> web.Response:
        reason = backend.not_ready_because()
        return web.Response(status=503 if reason else 200, text=f"{reason or 'ok'}\n")

    return [web.get("/metrics", metrics), web.get("/healthz", healthz), web.get("/readyz", readyz)]
