"""Trial requests to the user's service, through the same retrievers that will monitor it."""

import heapq
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, Query
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor
from monitor.onboarding.reply_paths import Sample
from monitor.onboarding.reply_shapes import unpacked
from monitor.onboarding.target import Section
from monitor.retrievers.base import RetrieverSettings
from monitor.retrievers.reply_errors import reported_error
from monitor.retrievers.source import probe

DEPTH = 10
# A chat takes far longer than a search.
LONG_TIMEOUT = "1m"
QUERY_KEYS = (
    *("q", "query", "text", "question", "search", "term", "keyword", "keywords"),
    *("query_text", "queryText", "search_query", "input", "message", "prompt"),
)
LIMIT_KEYS = (
    *("limit", "k", "top_k", "size", "n", "topK", "num_results", "max_results", "per_page"),
    *("page_size", "pageSize", "hitsPerPage", "n_results", "top_n", "top", "rows", "count", "num"),
)
_SAMPLES = 6
_BUSY = (429, 503)
REFUSED = (401, 403)
# A dropped connection is not among these: simple servers drop a request that they cannot read.
_UNREACHABLE = ("cannot connect", "no answer within", "the certificate")


class Prober:
    """Sends a few of the queries to the service, with any settings."""

    def __init__(
        self, judgments: Judgments, build: Callable[[Section], RetrieverSettings], secrets: Secrets
    ) -> None:
        """`build` reads a section as the config loader would."""
        self.judgments, self.build, self.secrets = judgments, build, secrets
        self._replies: dict[tuple[str, str], Sample] = {}

    def of(self, judgments: Judgments) -> "Prober":
        """A prober for other judgments, which does not ask again what this one has asked."""
        other = copy(self)
        other.judgments = judgments
        return other

    @property
    def _queries(self) -> list[Query]:
        """The more a query has judged, the likelier its reply shows some of it.

        Equals come from all over the file, as neighbours may share a topic that finds nothing.
        """
        judgments = self.judgments
        step = max(len(judgments.queries) // _SAMPLES, 1)
        spread = (query for start in range(step) for query in judgments.queries[start::step])

        def judged(query: Query) -> int:
            return len(judgments.relevant(query.id)) + len(judgments.passages.get(query.id, ()))

        return heapq.nlargest(_SAMPLES, spread, key=judged)

    def check(self, section: Section) -> None:
        if faults := self.build(section).check(self.judgments):
            raise InputError(*faults)

    async def ask(self, section: Section, query: Query, k: int = DEPTH) -> Sample:
        """Raises `RequestError` when another request might do better, and else `InputError`."""
        try:
            return await self._send(section | {"retries": 0}, query, k)
        except RequestError as error:
            if str(error).startswith(_UNREACHABLE):
                raise InputError(f"{error}; check --url, and that the service runs") from None
            if error.status not in _BUSY:
                raise
        try:
            return await self._send(section, query, k)
        except RequestError as error:
            if error.status in _BUSY:
                raise InputError(f"the service is busy ({error}); try again later") from None
            raise

    async def _send(self, section: Section, query: Query, k: int) -> Sample:
        raw = await probe(self.build(section | {"timeout": LONG_TIMEOUT}), query, k, self.secrets)
        return Sample(query, unpacked(raw), raw=raw)

    async def sample(self, section: Section) -> list[Sample]:
        """Replies to a few queries. Only the first must succeed."""
        first, *others = self._queries
        samples = [await self._ask_once(section, first)]
        if error := reported_error(samples[0].raw.data):
            raise RequestError(Redactor(self.secrets).excerpt(error))
        for query in others:
            with suppress(RequestError):
                samples.append(await self._ask_once(section, query))
        if not self.judgments.grades[first.id]:
            # With no judged id to go by, only a second reply shows which values last.
            with suppress(RequestError):
                samples[0] = samples[0]._replace(again=(await self.ask(section, first)).reply)
        return samples

    async def _ask_once(self, section: Section, query: Query) -> Sample:
        key = repr(section), repr((query.text, query.fields))
        if key not in self._replies:
            self._replies[key] = await self.ask(section, query)
        return self._replies[key]._replace(query=query)

    async def look_at(
        self, section: Section, url: str, body: Section | None = None, *, needed: bool = False
    ) -> Any:
        """The JSON at a URL of the service, or None. If it is `needed`, a refusal is an error."""
        login: Section = {key: section[key] for key in ("headers", "auth") if key in section}
        request = {"type": "http", "url": url, **login, **({"body": body} if body else {})}
        try:
            return (await self.ask(request, next(iter(self._queries), Query("", "")))).raw.data
        except RequestError as error:
            if needed and (refused := credentials_error(error)):
                raise refused from None
            return None


def credentials_error(error: RequestError) -> InputError | None:
    """The error to give up with, if the service wants credentials."""
    if error.status not in REFUSED:
        return None
    fix = 'give its credential, as in --header "Authorization: Bearer $TOKEN"'
    return InputError(f"the service answered {error}; {fix}")
