"""What a change took, as something that any run can be measured for, query by query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.comparison.comparison import WEIGHTS, Comparison, weigh
from monitor.comparison.ranking import FULL_ANSWER, TOP, Docs, Ranking, ranks_in
from monitor.model.answer import Answer
from monitor.model.measure import Floats
from monitor.model.regression import Signal
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.text import has_words

# For each query of a comparison, how much a run has of what the change took. More is better.
Gauge = Callable[[Ranking], Floats]
# An edit may drop a last sentence. A text counts as cut off once it has lost a quarter.
_CUT_TO = 0.75
# A loss is over when no more than this share of it remains, as the corpus keeps some for good.
LEFT_OVER = 0.4


@dataclass(frozen=True)
class Loss:
    """What a change took, by the gauge of the signal that it showed."""

    signal: Signal
    change: Comparison
    gauge: Gauge

    @cached_property
    def taken(self) -> Floats:
        """For each query of the change. A gain is negative."""
        return self._before - self.change.mean(self.gauge, self.change.after)

    @cached_property
    def struck(self) -> Flags:
        return self.taken > TOLERANCE

    @property
    def queries(self) -> int:
        return int(self.struck.sum())

    def harmed(self, run: Ranking) -> Ints:
        """The positions of the struck queries that have not got all of it back in a run."""
        lacking = self.struck & (self._lacking(run, self.change.before) > TOLERANCE)
        return self.change.at[lacking if lacking.any() else self.struck]

    def share_back(self, run: Ranking, missing: float = 0.0) -> float:
        """Of what the struck queries lost. `missing` was taken from queries that have left."""
        return self._share_back(self._lacking(run, self.change.before), missing, missing)

    def is_back(
        self,
        run: Ranking,
        reference: Sequence[Ranking],
        missing: float = 0.0,
        *,
        hopeful: bool = False,
    ) -> bool:
        """Whether a run has most of it, or others made up for it, as far as `reference` had it.

        If `hopeful`, the queries that failed or have left count as recovered.
        """
        lacking, unseen = self._lacking(run, reference), 0.0 if hopeful else missing
        if hopeful:
            lacking = lacking * run.answered[self.change.at]
        net = self.taken.sum() + missing
        is_made_up = net > TOLERANCE and lacking.sum() + unseen <= LEFT_OVER * net
        return is_made_up or self._share_back(lacking, missing, unseen) >= 1 - LEFT_OVER

    @cached_property
    def _before(self) -> Floats:
        return self.change.mean(self.gauge, self.change.before)

    def _lacking(self, run: Ranking, reference: Sequence[Ranking]) -> Floats:
        at = self.change.at
        known = np.any([one.answered[at] for one in reference], axis=0)
        normal = np.where(known, self.change.mean(self.gauge, reference), self._before)
        return np.where(run.answered[at], normal - self.gauge(run), self.taken)

    def _share_back(self, lacking: Floats, missing: float, unseen: float) -> float:
        taken = self.taken[self.struck]
        total, rest = taken.sum() + missing, lacking[self.struck].clip(-taken, taken).sum() + unseen
        return float(1 - rest / total) if total > TOLERANCE else 1.0


def scores(change: Comparison) -> Gauge:
    return lambda run: run.scores[change.at]


def dead(change: Comparison) -> Flags:
    """The queries whose score went to 0."""
    flags: Flags = (change.scores[0] > 0) & (change.scores[1] == 0)
    return flags


def dead_scores(change: Comparison) -> Gauge:
    return _only(dead(change), scores(change))


def lengths(change: Comparison) -> Gauge:
    """The number of results, as far as the measure looks."""
    k = change.after[-1].view.measure.k or TOP
    return lambda run: np.minimum(run.lengths[change.at], k).astype(np.float64)


def any_result(change: Comparison) -> Gauge:
    return _only(change.lengths[1] == 0, lambda run: np.where(run.lengths[change.at], 1.0, 0.0))


def documents(change: Comparison) -> Gauge:
    """The weight of the results that vanished, and of those that arrived."""
    docs = np.concatenate([change.old * change.vanished, change.new * change.arrived])
    return lambda run: _weights(change, docs, run).sum(axis=0)


def places(change: Comparison) -> Gauge:
    """How far the results stand where they did before the change, and not where it put them."""
    docs = np.concatenate([change.old, change.new])
    falls = np.subtract(*change.means(lambda run: _weights(change, docs, run)))
    return lambda run: (_weights(change, docs, run) * falls).sum(axis=0)


def rank_taken(change: Comparison) -> int:
    """Of the first ranks, the one at which most results entered."""
    return int(change.entered[:FULL_ANSWER].sum(axis=1).argmax())


def newcomers(change: Comparison) -> Gauge:
    """Less the weight of the results that took that rank. Noise moves the others either way."""
    docs = (change.new * change.entered)[[rank_taken(change)]]
    return lambda run: -_weights(change, docs, run).sum(axis=0)


def scores_or_places(change: Comparison) -> Gauge:
    return scores(change) if change.is_judged else places(change)


def wiped(change: Comparison) -> Flags:
    """The queries whose full answer lost most of its weight."""
    return (3 * weigh(change.left) > 2 * change.held) & (change.lengths[0] >= FULL_ANSWER)


def wiped_answers(change: Comparison) -> Gauge:
    return _only(wiped(change), scores_or_places(change))


def copies(change: Comparison) -> Gauge:
    """Less the number of hits that repeat a higher one."""
    return lambda run: -np.array([len(run.copies[at]) for at in change.at.tolist()], float)


def top_scores(change: Comparison) -> Gauge:
    """How far the top scores stand from where the change put them. Distances rise as they fail."""
    old, new = (side[-1].top_scores[change.at] for side in (change.before, change.after))
    sign = np.sign(np.nansum(old - new))
    return lambda run: np.nan_to_num(sign * (run.top_scores[change.at] - new))


def texts(change: Comparison) -> Gauge:
    """Less the number of hits that have lost their text, or the end of it."""
    positions, before = change.at.tolist(), change.before[-1].answers

    def gauge(run: Ranking) -> Floats:
        lost = [_texts_lost(before[at], run.answers[at], run.lacks_text) for at in positions]
        return -np.array(lost, float)

    return gauge


def _texts_lost(before: Answer, after: Answer, lacks_text: Callable[[str], bool]) -> int:
    if not (before.texts and after.texts) or before.texts == after.texts:
        return 0
    blank = cut = new = 0
    for doc, text in after.chunks[:TOP]:
        if text in before.texts:
            continue
        had = [old for old_doc, old in before.chunks if old_doc == doc]
        if lacks_text(text):
            # Some documents have no text, so only their own past says that it is missing.
            blank += all(map(has_words, had or before.texts))
        elif any(
            len(text) <= _CUT_TO * len(old) and old.startswith(text.rstrip(" .…")) for old in had
        ):
            cut += 1
        else:
            new += 1
    # Of smaller chunks, some are the start of an old one and the others are new.
    return blank + cut * (cut > 2 * new)


def _weights(change: Comparison, docs: Docs, run: Ranking) -> Floats:
    return WEIGHTS[ranks_in(docs, change.docs(run))]


def _only(queries: Flags, gauge: Gauge) -> Gauge:
    return lambda run: gauge(run) * queries
