"""`auth.by`: each query goes with the credentials that one of its fields chooses."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor
from monitor.net.settings import QueryAuthSettings
from monitor.retrievers.base import Retriever, RetrieverContext, RetrieverSettings
from monitor.retrievers.http import ServiceSettings
from monitor.retrievers.placeholders import QueryRequest
from monitor.retrievers.replies import Reply


def open_retriever(
    settings: RetrieverSettings, context: RetrieverContext
) -> AbstractAsyncContextManager[Retriever]:
    if isinstance(settings, ServiceSettings) and settings.auth and settings.auth.by:
        return _open_each(settings, settings.auth, context)
    return settings.open(context)


@asynccontextmanager
async def _open_each(
    settings: ServiceSettings, auth: QueryAuthSettings, context: RetrieverContext
) -> AsyncIterator[Retriever]:
    async with AsyncExitStack() as stack:
        retrievers = {
            name: await stack.enter_async_context(
                settings.model_copy(update={"auth": own}).open(context)
            )
            for name, own in auth.each.items()
        }
        yield _ByField(auth, retrievers)


class _ByField(Retriever):
    """One retriever for each set of credentials, so that they share no token and no session."""

    def __init__(self, auth: QueryAuthSettings, retrievers: Mapping[str, Retriever]) -> None:
        self.redactor = _JointRedactor([one.redactor for one in retrievers.values()])
        self._auth, self._retrievers = auth, retrievers
        self._locks = {name: asyncio.Lock() for name in retrievers}
        self._started: set[str] = set()

    def end_run(self) -> None:
        while self._started:
            self._retrievers[self._started.pop()].end_run()

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        (ask,) = asks
        if problem := self._auth.problem(ask.query.fields):
            raise RequestError(f"the query {problem}")
        name = str(ask.query.fields[self._auth.by])
        # Each starts with its first query, so that bad credentials fail only their own.
        async with self._locks[name]:
            if name not in self._started:
                await self._retrievers[name].start_run()
                self._started.add(name)
        return await self._retrievers[name].fetch(asks)


class _JointRedactor(Redactor):
    def __init__(self, parts: Sequence[Redactor]) -> None:
        super().__init__()
        self._parts = parts

    def redact(self, text: str, more: Iterable[str] = ()) -> str:
        return Secrets([*more, *(one for part in self._parts for one in part.known)]).redact(text)
