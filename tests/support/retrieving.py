"""Small services and replays for testing retrievers."""

import inspect
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta

import orjson
from aiohttp import web

from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from monitor.retrievers.kinds import RETRIEVERS

MINUTE = timedelta(minutes=1)


@dataclass
class Seen:
    request: web.BaseRequest
    body: bytes

    def __getattr__(self, name):
        return getattr(self.request, name)

    @property
    def json(self):
        return orjson.loads(self.body)


@dataclass
class Service:
    url: str
    seen: list[Seen]


@asynccontextmanager
async def serving(*answers, ssl_context=None):
    """Answers in turn, repeating the last: JSON, raw bytes, a response, or a function of `Seen`."""
    seen = []

    async def handle(request):
        seen.append(Seen(request, await request.read()))
        answer = answers[min(len(seen), len(answers)) - 1]
        answer = answer(seen[-1]) if callable(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.Response(body=answer if isinstance(answer, bytes) else orjson.dumps(answer))

    server = web.Server(handle, access_log=None, handler_cancellation=True)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=ssl_context).start()
    try:
        yield Service(
            f"http{'s' if ssl_context else ''}://127.0.0.1:{runner.addresses[0][1]}", seen
        )
    finally:
        await runner.cleanup()


def status(code, text="", **headers):
    """An answer for `serving`. Write Retry_After for the header Retry-After."""
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return lambda _: web.Response(status=code, text=text, headers=named)


def retriever(kind="http", /, **settings):
    """`beside` is the folder of the config."""
    context = {"folder": settings.pop("beside")} if "beside" in settings else None
    return RETRIEVERS[kind].model_validate({"type": kind, **settings}, context=context)


def plain(url, **settings):
    """Sends `q` and `k` as URL parameters."""
    return retriever(url=url, **{"params": {"q": "{{query}}", "k": "{{k}}"}, **settings})


def as_queries(queries):
    """A query given as text has that text for its id."""
    return [Query(query, query) if isinstance(query, str) else query for query in queries]


def unjudged(*queries):
    return Judgments(tuple(as_queries(queries)), {query.id: {} for query in as_queries(queries)})


async def replay(settings, queries=("q",), *, depth=10, deadline=MINUTE, secrets=()):
    stages = settings if isinstance(settings, list) else [Stage(FINAL, settings, depth)]
    async with Replayer(stages, Secrets(secrets)) as replayer:
        return await replayer.replay(unjudged(*queries), deadline)


async def answers(settings, queries, **options):
    return (await replay(settings, queries, **options)).answers[FINAL]


async def answer(settings, query="q", **options):
    (only,) = (await answers(settings, [query], **options)).values()
    return only


async def answer_to(reply, *, depth=10, **settings):
    """What the `http` retriever makes of this reply."""
    async with serving(reply) as service:
        return await answer(plain(service.url, **settings), depth=depth)


def embeddings(vectors):
    """An answer for `serving`, in OpenAI's shape. The order is reversed, as `index` allows."""

    def respond(seen):
        data = [
            {"index": n, "embedding": vectors(text)} for n, text in enumerate(seen.json["input"])
        ]
        return {"object": "list", "data": data[::-1]}

    return respond
