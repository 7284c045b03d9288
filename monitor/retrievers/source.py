"""One retriever, asked on behalf of every stage that reads its replies."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from monitor.model.judgments import Query
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError, retry
from monitor.retrievers.base import Retriever, RetrieverContext, RetrieverSettings
from monitor.retrievers.credentials import open_retriever
from monitor.retrievers.embedding import Embedder
from monitor.retrievers.placeholders import QueryRequest
from monitor.retrievers.pool import WorkerPool
from monitor.retrievers.replies import Reply

# Takes a query's reply or failure, and may ask for it again with more hits.
OnResult = Callable[[QueryRequest, Reply | RequestError], QueryRequest | None]

# Vectors are large, so only this many are held at a time.
_EMBEDDED_AT_ONCE = 512
_LONGEST_RETRYING = 30.0


@dataclass
class Source:
    """An open retriever with its embedder, which sends a whole run's queries."""

    settings: RetrieverSettings
    retriever: Retriever
    embedder: Embedder | None
    requests: int = 0  # sent to the retriever, and not yet counted in the database

    async def send(
        self, asks: Sequence[QueryRequest], on_result: OnResult, deadline: float
    ) -> None:
        """Gives every result to `on_result`. `deadline`, on the loop's clock, limits retries."""
        try:
            time_left = deadline - asyncio.get_running_loop().time()
            await retry(self.retriever.start_run, self.settings.retries, time_left)
        except RequestError as error:
            for ask in asks:
                on_result(ask, error)
        else:
            await self._send_all(asks, on_result, deadline)
        finally:
            self.retriever.end_run()

    async def _send_all(
        self, asks: Sequence[QueryRequest], on_result: OnResult, deadline: float
    ) -> None:
        again: list[QueryRequest] = []
        attempts: Counter[int] = Counter()

        async def fetch(batch: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
            self.requests += 1
            attempts.update(ask.position for ask in batch)
            return await self.retriever.fetch(batch)

        def on_reply(ask: QueryRequest, reply: Reply | RequestError) -> None:
            attempts[ask.position] -= 1  # which leaves those that failed
            if isinstance(reply, Reply) and attempts[ask.position]:
                reply = reply._replace(retries=attempts[ask.position])
            if deeper := on_result(ask, reply):
                again.append(deeper)

        pool = WorkerPool(fetch, on_reply, self.settings, deadline)
        async for ready in self._with_vectors(asks, on_result, deadline):
            await pool.run(ready)
            while again:
                ready, again = again, []
                await pool.run(ready)

    async def _with_vectors(
        self, asks: Sequence[QueryRequest], on_result: OnResult, deadline: float
    ) -> AsyncIterator[Sequence[QueryRequest]]:
        embed = self.settings.embed
        if not embed or not self.embedder:
            yield asks
            return
        ready: list[QueryRequest] = []

        def on_vector(ask: QueryRequest, vector: list[float] | RequestError) -> None:
            if isinstance(vector, RequestError):
                on_result(ask, vector.during("embedding"))
            else:
                ready.append(ask._replace(vector=vector))

        pool = WorkerPool(self.embedder.fetch, on_vector, embed, deadline)
        size = max(_EMBEDDED_AT_ONCE, embed.batch)
        for start in range(0, len(asks), size):
            ready = []
            await pool.run(asks[start : start + size])
            yield ready


@asynccontextmanager
async def open_source(
    settings: RetrieverSettings, context: RetrieverContext
) -> AsyncIterator[Source]:
    """Opens the retriever and its embedder, for any number of runs."""
    async with AsyncExitStack() as stack:
        retriever = await stack.enter_async_context(open_retriever(settings, context))
        embedder = None
        if settings.embed:
            client = await stack.enter_async_context(HttpClient(settings.embed, context.secrets))
            embedder = Embedder(settings.embed, client)
        yield Source(settings, retriever, embedder)


async def probe(
    settings: RetrieverSettings, query: Query, k: int = 10, secrets: Secrets | None = None
) -> Reply:
    """One query's whole reply: `hits` and the other paths are not read."""
    results: list[Reply | RequestError] = []
    deadline = asyncio.get_running_loop().time() + _LONGEST_RETRYING
    async with open_source(settings, RetrieverContext(secrets or Secrets())) as source:
        await source.send(
            [QueryRequest(0, query, k)], lambda _, result: results.append(result), deadline
        )
    (result,) = results
    if isinstance(result, RequestError):
        raise result
    return result
