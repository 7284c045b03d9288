"""The words for a rule about flagged hits: which hits they are, or why it cannot tell."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress

from monitor.model.answer import FlagResult, Outcome
from monitor.model.cause import Cause
from monitor.model.measure import FORBIDDEN, Measure
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import Run
from monitor.scoring.flags import flagged_hits
from monitor.slo.groups import select_groups, selected
from monitor.text import and_more, counted, truncate

_NAMED = 3
_LONGEST_ID = 200


def explain_flags(rule: Rule, status: RuleStatus, run: Run) -> RuleStatus:
    """The status, with a reason that names the hits or says why there may be some."""
    if status.verdict is Verdict.PASS:
        return status
    ids, measure = run.judgments.query_ids, rule.expect.measure
    queries = list(compress(ids, selected(rule, run.judgments)))
    if status.breached_groups:
        groups = select_groups(rule, run.judgments)
        queries = [
            ids[at] for at in sorted({at for g in status.breached_groups for at in groups[g.group]})
        ]
    found = flag_results(run, measure, queries)
    if status.verdict is Verdict.BREACH:
        reason = describe_flagged(run, measure, found)
        count = sum(len(one.hits) for one in found.values())
        return replace(status, reason=reason, flagged_hits=count, cause=Cause.FLAGGED_HITS)
    if problems := [one.problem for one in found.values() if one.problem]:
        return replace(status, reason=f"For {counted(len(problems), 'query')}, {problems[0]}.")
    return status


def flag_results(run: Run, measure: Measure, query_ids: Iterable[str]) -> dict[str, FlagResult]:
    """For each of these queries that was answered, those with most flagged hits first."""
    answers = run.answers.get(measure.stage, {})
    found = {
        query: flagged_hits(run.judgments, query, answers[query], measure)
        for query in query_ids
        if query in answers and answers[query].outcome != Outcome.FAILED
    }
    return dict(sorted(found.items(), key=lambda item: -len(item[1].hits)))


def describe_flagged(run: Run, measure: Measure, found: Mapping[str, FlagResult]) -> str:
    """Hits go by their ids alone, as their text may be the very thing that has leaked."""
    hits = {query: one.hits for query, one in found.items() if one.hits}
    count = sum(map(len, hits.values()))
    what = "forbidden" if measure.kind == FORBIDDEN else f"flagged as {measure.kind}"
    sentences = [
        f"{counted(count, 'hit is', 'hits are')} {what}, "
        f"for {len(hits):,} of {counted(len(found), 'query')}."
    ]
    for query in list(hits)[:_NAMED]:
        named = [f"{truncate(doc, _LONGEST_ID)} at rank {at}" for at, doc in hits[query][:_NAMED]]
        which = " ".join([", ".join(named), *and_more(len(named), len(hits[query]))])
        asked = run.judgments.query(query)
        text = " ".join((asked.text or query).split())
        is_shared = sum(one.text == asked.text for one in run.judgments.queries) > 1
        whose = f" ({truncate(query)})" if is_shared else ""
        sentences.append(f'"{truncate(text)}"{whose} returned {which}.')
    return " ".join(sentences)
