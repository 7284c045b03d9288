"""One query's whole reply, for looking at before any paths are known."""

import asyncio

from monitor.model.judgments import Query
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.retrievers.base import RetrieverSettings, Use
from monitor.retrievers.placeholders import Ask
from monitor.retrievers.replies import Reply
from monitor.retrievers.source import open_source

_LONGEST_RETRYING = 30.0


async def probe(
    settings: RetrieverSettings, query: Query, k: int = 10, secrets: Secrets | None = None
) -> Reply:
    """`hits` and the other paths are neither read nor used to slim the reply."""
    results: list[Reply | RequestError] = []
    deadline = asyncio.get_running_loop().time() + _LONGEST_RETRYING
    async with open_source(settings, Use(secrets or Secrets())) as source:
        await source.send([Ask(0, query, k)], lambda _, result: results.append(result), deadline)
    (result,) = results
    if isinstance(result, RequestError):
        raise result
    return result
