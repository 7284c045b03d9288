"""The routes."""

from aiohttp import web

from monitor.web.backend import BACKEND, Backend
from monitor.web.probes import probe_routes


def create_app(backend: Backend) -> web.Application:
    app = web.Application()
    app[BACKEND] = backend
    app.add_routes(probe_routes(backend))
    return app
