"""The diagnosis of a rule about flagged hits, which are their own evidence."""

from itertools import takewhile
from statistics import fmean

from monitor.diagnosis.run_pair import RunPair
from monitor.model.cause import Cause, Onset
from monitor.model.diagnosis import Diagnosis, QueryLoss
from monitor.model.run import Run
from monitor.slo.flags import describe_flagged, flag_results

_WORST_QUERIES = 10


def diagnose_flagged(pair: RunPair) -> Diagnosis:
    after, measure, judgments = pair.after, pair.measure, pair.judgments
    queries = [q for q in judgments.query_ids if pair.chosen is None or q in pair.chosen]
    found = flag_results(after, measure, queries)
    counts = {query: len(one.hits) for query, one in found.items() if one.hits}

    def shows_it(run: Run) -> bool:
        is_later = pair.before is None or run.run_id > pair.before.run_id
        return is_later and any(one.hits for one in flag_results(run, measure, queries).values())

    first = [after, *takewhile(shows_it, reversed(pair.earlier))][-1]
    is_exact = not pair.earlier or first is not pair.earlier[0]
    return Diagnosis(
        Cause.FLAGGED_HITS if counts else Cause.NO_LOSS,
        describe_flagged(after, measure, found),
        str(measure),
        before_run=pair.before.run_id if pair.before else None,
        after_run=after.run_id,
        after=fmean([len(one.hits) for one in found.values()] or [0]),
        compared=len(found),
        worse=len(counts),
        queries=tuple(
            QueryLoss(query, judgments.query(query).text, None, counts[query])
            for query in list(counts)[:_WORST_QUERIES]
        ),
        began=Onset(first.run_id, first.started_at, is_exact) if counts else None,
        scored=False,
    )
