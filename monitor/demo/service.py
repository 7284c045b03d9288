"""The help centre's search API over HTTP."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta

from aiohttp import web
from yarl import URL

from monitor.demo.index import HelpCentre
from monitor.model.errors import InputError
from monitor.text import format_duration

# Long enough for a monitor that runs every 30 seconds to learn, alert and recover.
WHOLE_FOR = timedelta(minutes=8)
BROKEN_FOR = timedelta(minutes=4)
_MOST_RESULTS = 1000


def search_route(centre: HelpCentre) -> web.RouteDef:
    """`GET /search?q=TEXT&limit=10` gives `{"results": [{"id", "title", "text"}, ...]}`."""

    async def search(request: web.Request) -> web.Response:
        try:
            query, limit = request.query["q"], int(request.query.get("limit", 10))
        except (KeyError, ValueError):
            return web.json_response({"error": "ask for /search?q=TEXT&limit=NUMBER"}, status=400)
        results = centre.search(query, max(0, min(limit, _MOST_RESULTS)))
        return web.json_response({"results": results})

    return web.get("/search", search)


def bind(host: str, port: int, option: str) -> socket.socket:
    """A listening socket. `option` is the one that chooses another address."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        number = error.errno or 0
        cause = os.strerror(number).lower() if number > 0 else "no such host"
        raise InputError(
            f"cannot listen on {host}:{port}: {cause}; choose another address with {option}"
        ) from None


@asynccontextmanager
async def serving(routes: Iterable[web.RouteDef], listener: socket.socket) -> AsyncIterator[URL]:
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        host, port = listener.getsockname()[:2]
        yield URL.build(scheme="http", host=host, port=port)
    finally:
        await runner.cleanup()


async def serve_search(host: str, port: int, say: Callable[[str], None]) -> None:
    """The service alone, for a daemon elsewhere to watch, until SIGTERM or SIGINT."""
    with closing(HelpCentre()) as centre:
        breaking = asyncio.create_task(break_and_heal(centre, say))
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, breaking.cancel)
        async with serving([search_route(centre)], bind(host, port, "--host or --port")) as url:
            say(f"Searching {len(centre.articles)} articles at {url}/search?q=refund")
            say(
                f"The index is whole for {format_duration(WHOLE_FOR)}, "
                f"then broken for {format_duration(BROKEN_FOR)}, over and over."
            )
            with suppress(asyncio.CancelledError):
                await breaking


async def break_and_heal(centre: HelpCentre, say: Callable[[str], None]) -> None:
    while True:
        await asyncio.sleep(WHOLE_FOR.total_seconds())
        say(f"Deleted {centre.lose_sections()} articles from the index.")
        await asyncio.sleep(BROKEN_FOR.total_seconds())
        centre.rebuild()
        say("Rebuilt the index.")
