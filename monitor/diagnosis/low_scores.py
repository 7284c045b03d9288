"""The causes of a breach that one run shows by itself, as a table like that in `causes`."""

import numpy as np

from monitor.diagnosis.causes import Row, blank_text, duplicates, unwanted_documents
from monitor.diagnosis.run_pair import MOST, RunPair
from monitor.diagnosis.stages import buried_by_reranker, lost_by_earlier_stage
from monitor.model.cause import Cause
from monitor.model.run import Run
from monitor.scoring.answers import score_run
from monitor.text import counted, listed

_ALONE = "there is no better run to compare with"


def newest_missing(pair: RunPair) -> tuple[list[str], Run] | None:
    """The queries that arrived in live judgments and were never answered, if they are the loss.

    With them comes the last run before any of them arrived, or else the oldest that is known.
    """
    judgments, earlier = pair.judgments, pair.earlier
    if not (judgments.live and pair.scored and earlier) or pair.wants_low:
        return None
    failing = score_run(pair.after, judgments, pair.measure) == 0
    ever_found = np.any([score_run(run, judgments, pair.measure) > 0 for run in earlier], axis=0)
    never_found = [judgments.query_ids[at] for at in np.flatnonzero(failing & ~ever_found)]
    missing = [query for query in never_found if query not in earlier[0].judgments.positions]
    if len(missing) <= MOST * failing.sum():
        return None
    without = (run for run in earlier if run.judgments.positions.keys().isdisjoint(missing))
    return missing, [*without][-1]


def _too_high(pair: RunPair) -> str:
    if not pair.wants_low:
        return ""
    return (
        f"The cause is not clear: {pair.measure} is as high as {pair.now.max():.4g}, and {_ALONE}."
    )


def _no_loss(pair: RunPair) -> str:
    is_best = pair.scored and not pair.worse
    return "Every query scores as well as its judgments allow." if is_best else ""


def _blank_text(pair: RunPair) -> str:
    return blank_text(pair) if pair.view.by_text else ""


def unmatched_ids(pair: RunPair) -> str:
    by_id = (query for query in pair.query_ids if pair.scored and not pair.by_text(query))
    answers = {query: ids for query in by_id if (ids := pair.answer(pair.after, query).ids)}
    judged = set().union(*pair.judgments.grades.values())
    if not answers or pair.wants_low or not all(map(judged.isdisjoint, answers.values())):
        return ""
    query, ids = next(iter(answers.items()))
    return (
        f"The ids do not match: no returned id is judged. The retriever returns {listed(ids[:2])} "
        f"where the judgments have {listed(list(pair.judgments.grades[query])[:2])}."
    )


def _empty_answers(pair: RunPair) -> str:
    empty = pair.lengths == 0
    if not empty.any() or 2 * pair.losses[empty].sum() < pair.losses.sum():
        return ""
    return f"Nothing comes back for {pair.of_all(empty.sum())}."


def _short_answers(pair: RunPair) -> str:
    k = pair.measure.k or 0
    short = (pair.lengths > 0) & (2 * pair.lengths <= k) & (pair.losses > 0)
    if pair.scored:
        short &= np.isin(pair.query_ids, list(_missed(pair)))
    if not short.any() or 2 * pair.losses[short].sum() < pair.losses.sum():
        return ""
    return (
        f"Answers are short: {pair.of_all(short.sum())} get at most "
        f"{counted(int(pair.lengths[short].max()), 'result')}, and {pair.measure} looks at {k}."
    )


def _missed(pair: RunPair) -> dict[str, set[str]]:
    """The queries that lack something relevant, with its ids. Those judged by passage have none."""
    missed = {
        query: set(pair.judgments.relevant(query)).difference(pair.top(pair.after, query))
        for query in (pair.worse if pair.scored else ())
    }
    by_id = {query: docs for query, docs in missed.items() if docs}
    return by_id | {query: set() for query in missed if pair.by_text(query)}


def _relevant_missing(pair: RunPair) -> str:
    """Whatever fills their places, the relevant documents are not there."""
    if not (lacking := _missed(pair)):
        return ""
    none = len(lacking.keys() & pair.named(pair.now == 0))
    docs = set().union(*lacking.values())
    text = f"{'Relevant documents are' if docs else 'Expected text is'} missing from the top "
    text += f"results of {pair.of_all(len(lacking))}"
    text += f", {none:,} of which score 0." if none else "."
    answers = (answer for stage in pair.after.answers.values() for answer in stage.values())
    if unseen := len(docs.difference(*(answer.ids for answer in answers))):
        text += f" No query returns {unseen:,} of the {counted(len(docs), 'missing document')}."
    return f"{text} {_ALONE.capitalize()}."


def _unclear(pair: RunPair) -> str:
    seen = f"{pair.of_all(len(pair.worse))} rank other results above relevant ones"
    return (
        f"The cause is not clear: {seen if pair.scored else 'the answers are full'}, and {_ALONE}."
    )


LOW_SCORE_CAUSES: tuple[Row, ...] = (
    (Cause.FLAGGED_HITS, unwanted_documents),
    (Cause.DUPLICATES, duplicates),
    (Cause.UNKNOWN, _too_high),
    (Cause.NO_LOSS, _no_loss),
    (Cause.TEXT_MISSING, _blank_text),
    (Cause.IDS_CHANGED, unmatched_ids),
    (Cause.EMPTY_ANSWERS, _empty_answers),
    (Cause.SHORT_ANSWERS, _short_answers),
    (Cause.RERANKER_BURIED, buried_by_reranker),
    (Cause.CANDIDATES_LOST, lost_by_earlier_stage),
    (Cause.RELEVANT_MISSING, _relevant_missing),
    (Cause.UNKNOWN, _unclear),
)
