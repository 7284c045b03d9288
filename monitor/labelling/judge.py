"""Having a model grade a pool, and measuring its agreement with the existing judgments."""

import asyncio
import random
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise, zip_longest
from statistics import fmean

from monitor.config.judge import ModelSettings
from monitor.config.models import Monitor
from monitor.judgments.ratings import with_ratings
from monitor.labelling.files import LabelsFile, is_labels_file, read_labels
from monitor.labelling.model import CapReachedError, ChatModel, Scale
from monitor.labelling.pool import PoolItem, candidates, scale_of
from monitor.labelling.queue import returned
from monitor.model.diagnosis import FindDocuments
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.rating import Rating
from monitor.model.run import Run
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.scoring.unrated import allowed, depth_of, rated_measures, unrated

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
    grades = monitor.judgments.grades
    done = {label.pair for label in file.labels() if label.graded or label.model == file.model}
    return [i for i in items if i.pair not in done and i.doc_id not in grades[i.query_id]]


class PeoplesJudgments:
    """A monitor's judgments less those of models, as a model always agrees with itself."""

    def __init__(self, monitor: Monitor, ratings: Sequence[Rating]) -> None:
        by_people = [rating for rating in ratings if not rating.by_model]
        self._monitor = monitor
        self._judgments = with_ratings(monitor.unrated or monitor.judgments, by_people)
        self._by_models = {
            label.pair
            for path in filter(is_labels_file, monitor.judgment_files)
            for label in read_labels(path, self._judgments)
            if label.graded and label.model is not None
        }

    def scale(self, given: Sequence[float] = ()) -> Scale:
        """The `given` grades, or else the set's own."""
        relevant_from = self._judgments.relevant_from
        used = (
            grade
            for query_id, graded in self._judgments.grades.items()
            for doc, grade in graded.items()
            if (query_id, doc) not in self._by_models
        )
        grades = sorted(set(given)) or scale_of(used, relevant_from)
        if len({is_relevant(grade, relevant_from) for grade in grades}) < 2:
            message = "the scale needs a grade that counts as relevant, and one that does not"
            raise InputError(message)
        return Scale(grades, relevant_from)

    def sample(
        self, runs: Sequence[Run], documents: FindDocuments, size: int, seed: int = 0
    ) -> dict[PoolItem, float]:
        """Judged results that were returned, and so resemble those to be graded.

        Relevant and other ones take turns, so that calling everything relevant does not look good.
        Where all are relevant, other queries' results stand in for those that are not.
        """
        judgments, scale = self._judgments, self.scale()
        depths = {one.stage: depth_of(one) for one in rated_measures(self._monitor.measures)}
        left = {(e.query_id, e.doc) for e in returned(judgments, runs, depths, unrated)}
        left |= self._by_models
        found = returned(judgments, runs, depths, allowed)
        entries = [entry for entry in found if (entry.query_id, entry.doc) not in left]
        random.Random(seed).shuffle(entries)
        # A hit with no grade of its own holds a passage.
        grades: dict[PoolItem, float] = {
            item: scale.grades[-1] if item.judged_as is None else item.judged_as
            for item in candidates(judgments, entries, documents)
            if item.title or item.text
        }
        relevant, others = (
            [item for item in grades if is_relevant(grades[item], judgments.relevant_from) == kind]
            for kind in (True, False)
        )
        if not others:
            others = _mismatches(relevant[:size], judgments)
            grades |= dict.fromkeys(others, scale.grades[0])
        in_turn = filter(None, chain.from_iterable(zip_longest(relevant, others)))
        return {item: grades[item] for item in islice(in_turn, size)}


def _mismatches(items: Sequence[PoolItem], judgments: Judgments) -> list[PoolItem]:
    """Each item's query with the next item's result, unless the two belong together."""
    return [
        replace(other, query_id=item.query_id, query=item.query)
        for item, other in pairwise([*items, *items[:1]])
        if other.query_id != item.query_id and other.doc_id not in judgments.grades[item.query_id]
    ]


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
    settings: ModelSettings,
    file: LabelsFile,
    limits: CallLimits,
    progress: Callable[[int], None] | None = None,
) -> GradingResult:
    """Has the model grade the plan. Each answer is in the file as soon as it arrives."""
    calls = 0

    async def count_call() -> None:
        nonlocal calls
        if calls >= limits.calls:
            raise CapReachedError
        calls += 1

    async with HttpClient(settings) as client:
        model = ChatModel(settings, client, plan.scale, count_call)
        queue = _GradingQueue(plan, model, file, progress)
        # The first call goes alone, so that a wrong URL, key or model costs one call.
        if plan.items:
            await queue.grade_next()
        await asyncio.gather(*(queue.grade_all() for _ in range(limits.concurrency)))
    outcome = queue.outcome
    outcome.calls = calls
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
