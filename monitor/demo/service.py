"""The demo's search service: a help centre in SQLite's FTS5, ranked by BM25, over HTTP."""

import asyncio
import csv
import os
import re
import signal
import socket
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta
from pathlib import Path

from aiohttp import web
from yarl import URL

from monitor.model.errors import InputError
from monitor.text import format_duration

_ARTICLES = Path(__file__).with_name("articles.tsv")
# An article's id starts with its section. These are the ones that the incident deletes.
LOST_SECTIONS = ("payments", "payouts", "tax")
_MOST_TERMS = 50
_STOP_WORDS = frozenset(
    {"a", "am", "an", "and", "can", "did", "do", "has", "how", "i", "in", "is", "my", "no", "not"}
    | {"of", "on", "or", "our", "the", "to", "was"}
)
_SEARCH = """
    SELECT id, title, text FROM articles WHERE articles MATCH ?
    ORDER BY bm25(articles, 0, 3, 1), id LIMIT ?
"""
# Long enough for a monitor that runs every 30 seconds to pass, alert and recover.
WHOLE_FOR = timedelta(minutes=8)
BROKEN_FOR = timedelta(minutes=4)
_MOST_RESULTS = 1000


class HelpCentre:
    """The index of help articles."""

    def __init__(self) -> None:
        with _ARTICLES.open(encoding="utf-8", newline="") as file:
            self.articles = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        self._database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        self._database.execute(
            "CREATE VIRTUAL TABLE articles USING fts5(id UNINDEXED, title, text, tokenize=porter)"
        )
        self.rebuild()

    def search(self, query: str, limit: int) -> list[dict[str, str]]:
        words = [word for word in re.findall(r"\w+", query.lower()) if word not in _STOP_WORDS]
        # Quoted, so that no word is read as FTS5's own syntax.
        any_word = " OR ".join(f'"{word}"' for word in words[:_MOST_TERMS]) or '""'
        return [dict(row) for row in self._database.execute(_SEARCH, (any_word, limit))]

    def lose_sections(self) -> int:
        """Deletes articles, as a reindex that stopped early would. Gives how many."""
        patterns = [(f"{section}-*",) for section in LOST_SECTIONS]
        return self._database.executemany("DELETE FROM articles WHERE id GLOB ?", patterns).rowcount

    def rebuild(self) -> None:
        self._database.execute("DELETE FROM articles")
        self._database.executemany(
            "INSERT INTO articles VALUES (:id, :title, :text)", self.articles
        )

    def close(self) -> None:
        self._database.close()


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
        breaking = asyncio.create_task(break_and_restore(centre, say))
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


async def break_and_restore(centre: HelpCentre, say: Callable[[str], None]) -> None:
    while True:
        await asyncio.sleep(WHOLE_FOR.total_seconds())
        say(f"Deleted {centre.lose_sections()} articles from the index.")
        await asyncio.sleep(BROKEN_FOR.total_seconds())
        centre.rebuild()
        say("Rebuilt the index.")
