"""An ingest that has stopped: live judgments gain documents that the index never gets."""

import numpy as np

from monitor.diagnosis.run_pair import MOST, RunPair
from monitor.model.run import Run
from monitor.text import counted, format_time, listed


def newest_missing(pair: RunPair) -> tuple[list[str], Run] | None:
    """The queries that arrived in live judgments and were never answered, if they are the loss.

    With them comes the last run before any of them arrived, or else the oldest that is known.
    """
    judgments, earlier = pair.judgments, pair.earlier
    if not (judgments.live and pair.scored and earlier):
        return None
    failing = pair.scores_of(pair.after) == 0
    ever_found = np.any([pair.scores_of(run) > 0 for run in earlier], axis=0)
    at = np.flatnonzero(failing & ~ever_found)
    never_found = [judgments.query_ids[position] for position in at]
    missing = [query for query in never_found if query not in earlier[0].judgments.positions]
    if len(missing) <= MOST * failing.sum():
        return None
    without = (run for run in earlier if run.judgments.positions.keys().isdisjoint(missing))
    return missing, [*without][-1]


def explain_newest_missing(pair: RunPair, missing: list[str], since: Run) -> str:
    judgments = pair.judgments
    arrived = judgments.positions.keys() - since.judgments.positions.keys()
    documents = [doc for query in missing for doc in judgments.relevant(query)]
    named = f" ({listed(documents, 3)})" if documents else ""
    return (
        f"The newest documents are missing: of the {counted(len(arrived), 'query')} added to the "
        f"judgments since {format_time(since.started_at)}, {len(missing):,} never found theirs"
        f"{named}."
    )
