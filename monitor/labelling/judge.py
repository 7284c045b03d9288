"""Having a model grade a pool, and measuring its agreement with the existing judgments."""

import asyncio
import random
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from statistics import fmean

from monitor.config.models import Monitor
from monitor.labelling.files import LabelsFile, is_labels_file, read_labels
from monitor.labelling.model import CapReachedError, ChatModel, ModelEndpoint, Scale
from monitor.labelling.occurrences import Pair, RecentRuns, occurrences
from monitor.labelling.pool import PoolItem, depths, scale_of
from monitor.model.errors import InputError
from monitor.model.judgments import is_relevant
from monitor.net.errors import RequestError

_FAILURES_TO_STOP = 5
# No other pair would fare better.
_FATAL_STATUSES = (401, 402, 403, 404, 405)


@dataclass(frozen=True)
class Agreement:
    """How well a model's grades agree with the existing judgments.

    Both graded `pairs`, of which the judgments call `relevant` so.
    `exact` is the share with the same grade, and `on_relevance` the share on the same side of
    relevant. `kappa` is Cohen's for the latter; it needs both kinds in the sample.
    """

    pairs: int
    relevant: int
    exact: float
    on_relevance: float
    kappa: float | None
    model_stricter: int
    model_laxer: int


def choose_sample(
    grades: Mapping[Pair, float], relevant_from: float | None, size: int
) -> list[Pair]:
    """Relevant and other pairs in turn, so that calling everything relevant does not look good."""
    pairs = sorted(grades)
    random.Random(0).shuffle(pairs)
    kinds = (
        [p for p in pairs if is_relevant(grades[p], relevant_from) == k] for k in (True, False)
    )
    return [pair for pair in chain.from_iterable(zip_longest(*kinds)) if pair][:size]


def agreement(
    graded: Sequence[tuple[float, float]], relevant_from: float | None
) -> Agreement | None:
    """`graded` holds the set's grade and the model's."""
    if not graded:
        return None
    sides = [(is_relevant(a, relevant_from), is_relevant(b, relevant_from)) for a, b in graded]
    theirs, models = (fmean(side) for side in zip(*sides, strict=True))
    same, by_chance = fmean(a == b for a, b in sides), theirs * models + (1 - theirs) * (1 - models)
    return Agreement(
        pairs=len(graded),
        relevant=sum(a for a, _ in sides),
        exact=fmean(a == b for a, b in graded),
        on_relevance=same,
        kappa=(same - by_chance) / (1 - by_chance) if 0 < theirs < 1 else None,
        model_stricter=sides.count((True, False)),
        model_laxer=sides.count((False, True)),
    )


@dataclass(frozen=True)
class GradingPlan:
    """The `items` to grade, on which `scale`, and a judged `sample` to check the model by."""

    items: Sequence[PoolItem]
    sample: Mapping[PoolItem, float]
    scale: Scale


def still_to_grade(items: Sequence[PoolItem], monitor: Monitor, file: LabelsFile) -> list[PoolItem]:
    """The items, less those that are judged or that this model has already declined to grade."""
    grades, labels = monitor.judgments.grades, file.labels(monitor.judgments)
    done = {label.pair for label in labels if label.graded or label.model == file.model}
    by_id = (item for item in items if item.query_id not in monitor.judgments.by_text)
    return [i for i in by_id if i.pair not in done and i.doc_id not in grades[i.query_id]]


def trusted_grades(monitor: Monitor) -> dict[Pair, float]:
    """The monitor's judgments, less those that `judge` wrote: a model always agrees with itself."""
    judgments = monitor.judgments
    grades = {(q, doc): g for q, graded in judgments.grades.items() for doc, g in graded.items()}
    for path in filter(is_labels_file, monitor.judgment_files):
        for label in read_labels(path, judgments):
            if label.graded and label.model is not None:
                grades.pop(label.pair, None)
    return grades


def choose_scale(monitor: Monitor, given: Sequence[float]) -> Scale:
    relevant_from = monitor.judgments.relevant_from
    grades = sorted(set(given)) or scale_of(trusted_grades(monitor).values(), relevant_from)
    if len({is_relevant(grade, relevant_from) for grade in grades}) < 2:
        raise InputError("the scale needs a grade that counts as relevant, and one that does not")
    return Scale(grades, relevant_from)


def judged_sample(monitor: Monitor, recent: RecentRuns, size: int) -> dict[PoolItem, float]:
    """Judged results that were returned, and so resemble those to be graded."""
    judgments, trusted = monitor.judgments, trusted_grades(monitor)
    seen = occurrences(monitor, recent.runs, depths(monitor)).pairs.keys() & trusted.keys()
    documents = recent.documents(doc for _, doc in seen)
    readable = {doc for doc, found in documents.items() if found.title or found.text}
    grades = {pair: trusted[pair] for pair in seen if pair[1] in readable}
    sample = {}
    for query_id, doc in choose_sample(grades, judgments.relevant_from, size):
        query, found = judgments.query(query_id), documents[doc]
        sample[PoolItem(query_id, query.text, doc, found.title, found.text)] = grades[query_id, doc]
    return sample


@dataclass(frozen=True)
class CallLimits:
    """The most calls in all, the sample's included, and the most at once."""

    calls: int
    concurrency: int


@dataclass
class GradingResult:
    """What `judge` did. `left` pairs wait for another time; `error` is the last failure."""

    calls: int = 0
    graded: int = 0
    no_grade: int = 0
    failed: int = 0
    left: int = 0
    error: str | None = None
    agreement: Agreement | None = None
    grades: dict[str, int] = field(default_factory=dict)


async def judge(
    plan: GradingPlan,
    endpoint: ModelEndpoint,
    file: LabelsFile,
    limits: CallLimits,
    progress: Callable[[int], None] | None = None,
) -> GradingResult:
    """Has the model grade the plan. Each answer is in the file as soon as it arrives."""
    async with endpoint.client() as client:
        model = ChatModel(endpoint, client, plan.scale, limits.calls)
        queue = _GradingQueue(plan, model, file, progress)
        # The first call goes alone, so that a wrong URL, key or model costs one call.
        if plan.items:
            await queue.grade_next()
        await asyncio.gather(*(queue.grade_all() for _ in range(limits.concurrency)))
    outcome = queue.outcome
    outcome.calls = model.calls
    outcome.left = len(plan.items) - outcome.graded - outcome.no_grade
    outcome.agreement = agreement(queue.compared, plan.scale.relevant_from)
    return outcome


class _GradingQueue:
    """The queue of pairs that concurrent workers grade, and their running totals."""

    def __init__(
        self,
        plan: GradingPlan,
        model: ChatModel,
        file: LabelsFile,
        progress: Callable[[int], None] | None,
    ) -> None:
        self.outcome = GradingResult(grades={f"{grade:g}": 0 for grade in plan.scale.grades})
        self.compared: list[tuple[float, float]] = []
        self._model, self._file, self._progress = model, file, progress
        self._sample = plan.sample
        self._waiting = deque([*plan.sample, *plan.items] if plan.items else ())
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

    def _keep(self, item: PoolItem, grade: float | None) -> None:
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
        if error.status in _FATAL_STATUSES or self._failures_in_a_row >= _FAILURES_TO_STOP:
            self._waiting.clear()
