"""One retriever, asked on behalf of every stage that reads its replies."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from monitor.model.judgments import Query
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError, retry
from monitor.retrievers.base import Retriever, RetrieverSettings, Use
from monitor.retrievers.embedding import Embedder
from monitor.retrievers.placeholders import Ask
from monitor.retrievers.pool import Pool
from monitor.retrievers.replies import Reply

# Takes a query's reply or failure, and may ask for it again with more hits.
Settle = Callable[[Ask, Reply | RequestError], Ask | None]

# Vectors are large, so only this many are held at a time.
_EMBEDDED_AT_ONCE = 512
_LONGEST_RETRYING = 30.0


@dataclass(frozen=True)
class Source:
    settings: RetrieverSettings
    retriever: Retriever
    embedder: Embedder | None

    async def send(self, asks: Sequence[Ask], settle: Settle, deadline: float) -> None:
        """Settles every ask. `deadline`, on the event loop's clock, only limits retries."""
        try:
            time_left = deadline - asyncio.get_running_loop().time()
            await retry(self.retriever.start_run, self.settings.retries, time_left)
        except RequestError as error:
            for ask in asks:
                settle(ask, error)
        else:
            await self._send_all(asks, settle, deadline)
        finally:
            self.retriever.end_run()

    async def _send_all(self, asks: Sequence[Ask], settle: Settle, deadline: float) -> None:
        again: list[Ask] = []

        def on_reply(ask: Ask, reply: Reply | RequestError) -> None:
            if deeper := settle(ask, reply):
                again.append(deeper)

        pool = Pool(self.retriever.fetch, on_reply, self.settings, deadline)
        async for ready in self._with_vectors(asks, settle, deadline):
            await pool.run(ready)
            while again:
                ready, again = again, []
                await pool.run(ready)

    async def _with_vectors(
        self, asks: Sequence[Ask], settle: Settle, deadline: float
    ) -> AsyncIterator[Sequence[Ask]]:
        embed = self.settings.embed
        if not embed or not self.embedder:
            yield asks
            return
        ready: list[Ask] = []

        def on_vector(ask: Ask, vector: list[float] | RequestError) -> None:
            if isinstance(vector, RequestError):
                settle(ask, vector.during("embedding"))
            else:
                ready.append(ask._replace(vector=vector))

        pool = Pool(self.embedder.fetch, on_vector, embed, deadline)
        size = max(_EMBEDDED_AT_ONCE, embed.batch)
        for start in range(0, len(asks), size):
            ready = []
            await pool.run(asks[start : start + size])
            yield ready


@asynccontextmanager
async def open_source(settings: RetrieverSettings, use: Use) -> AsyncIterator[Source]:
    async with AsyncExitStack() as stack:
        retriever = await stack.enter_async_context(settings.open(use))
        embedder = None
        if settings.embed:
            client = await stack.enter_async_context(HttpClient(settings.embed, use.secrets))
            embedder = Embedder(settings.embed, client)
        yield Source(settings, retriever, embedder)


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
