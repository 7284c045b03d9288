"""Having a model grade a pool, and checking it against the judgments that exist."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from monitor.labelling.agreement import Agreement, agreement
from monitor.labelling.labels_file import LabelsFile
from monitor.labelling.model import CapReachedError, Endpoint, Model
from monitor.labelling.pool import Item
from monitor.labelling.work import Work
from monitor.net.errors import RequestError

_FAILURES_TO_STOP = 5
# No other pair would fare better.
_HOPELESS = (401, 402, 403, 404, 405)


@dataclass(frozen=True)
class Limits:
    """`calls` covers the sample too."""

    calls: int
    concurrency: int


@dataclass
class Outcome:
    """`left` pairs wait for another time. `error` is the last failure of a request."""

    calls: int = 0
    graded: int = 0
    no_grade: int = 0
    failed: int = 0
    left: int = 0
    error: str | None = None
    agreement: Agreement | None = None
    grades: dict[str, int] = field(default_factory=dict)


async def judge(
    work: Work,
    endpoint: Endpoint,
    file: LabelsFile,
    limits: Limits,
    progress: Callable[[int], None] | None = None,
) -> Outcome:
    """Each answer is in the file as soon as it arrives."""
    async with endpoint.client() as client:
        model = Model(endpoint, client, work.scale, limits.calls)
        session = _Session(work, model, file, progress)
        # The first call goes alone, so that a wrong URL, key or model costs one call.
        if work.items:
            await session.grade_next()
        await asyncio.gather(*(session.grade_all() for _ in range(limits.concurrency)))
    outcome = session.outcome
    outcome.calls = model.calls
    outcome.left = len(work.items) - outcome.graded - outcome.no_grade
    outcome.agreement = agreement(session.compared, work.scale.relevant_from)
    return outcome


class _Session:
    def __init__(
        self, work: Work, model: Model, file: LabelsFile, progress: Callable[[int], None] | None
    ) -> None:
        self.outcome = Outcome(grades={f"{grade:g}": 0 for grade in work.scale.grades})
        self.compared: list[tuple[float, float]] = []
        self._model, self._file, self._progress = model, file, progress
        self._sample = work.sample
        self._waiting = deque([*work.sample, *work.items] if work.items else ())
        self._failures_in_a_row = 0

    async def grade_all(self) -> None:
        while self._waiting:
            await self.grade_next()

    async def grade_next(self) -> None:
        item = self._waiting.popleft()
        try:
            self._keep(item, await self._model.grade(item))
        except CapReachedError:
            self._waiting.clear()
        except RequestError as error:
            self._fail(error)
        if self._progress:
            self._progress(1)

    def _keep(self, item: Item, grade: float | None) -> None:
        self._failures_in_a_row = 0
        if item in self._sample:
            if grade is not None:
                self.compared.append((self._sample[item], grade))
            return
        self._file.add(item, grade)
        if grade is None:
            self.outcome.no_grade += 1
        else:
            self.outcome.graded += 1
            self.outcome.grades[f"{grade:g}"] += 1

    def _fail(self, error: RequestError) -> None:
        self.outcome.failed += 1
        self.outcome.error = str(error)
        self._failures_in_a_row += 1
        if error.status in _HOPELESS or self._failures_in_a_row >= _FAILURES_TO_STOP:
            self._waiting.clear()
