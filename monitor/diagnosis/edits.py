"""Changes to the judgments between two runs."""

import numpy as np

from monitor.diagnosis.findings import JudgmentChange
from monitor.diagnosis.phrases import counted
from monitor.diagnosis.subject import Subject
from monitor.model.answers import Snapshot
from monitor.scoring.answers import score_stage
from monitor.scoring.statistics import mean


def judgment_change(subject: Subject) -> JudgmentChange | None:
    if subject.before is None or subject.before.judgments is subject.judgments:
        return None
    old, new = subject.before.judgments, subject.judgments
    shared = [query for query in new.query_ids if query in old.positions]
    added = removed = regraded = 0
    for query in shared:
        was, now = old.grades[query], new.grades[query]
        if was != now:
            added += len(now.keys() - was.keys())
            removed += len(was.keys() - now.keys())
            regraded += sum(was.get(doc, grade) != grade for doc, grade in now.items())
    counts = (
        added,
        removed,
        regraded,
        len(new.queries) - len(shared),
        len(old.queries) - len(shared),
        sum(old.query(query).text != new.query(query).text for query in shared),
    )
    if not any(counts) and old.relevant_from == new.relevant_from:
        return None
    return JudgmentChange(*counts, effect=_effect(subject, subject.before))


def _effect(subject: Subject, before: Snapshot) -> float:
    """The move of the mean, less the part that changed answers explain."""
    measure, chosen = subject.measure, subject.chosen
    then = score_stage(before.judgments, before.answers.get(measure.stage, {}), [measure])[measure]
    rescored = subject.scores_of(before)
    now = np.where(np.isnan(rescored), subject.scores_of(subject.after), rescored)
    if chosen is not None:
        then = then[[query in chosen for query in before.judgments.query_ids]]
        now = now[[query in chosen for query in subject.judgments.query_ids]]
    old_mean, new_mean = mean(then), mean(now)
    return 0.0 if old_mean is None or new_mean is None else round(new_mean - old_mean, 12)


def describe_edits(change: JudgmentChange) -> str:
    parts = [
        f"{counted(count, noun)} {verb}"
        for count, noun, verb in (
            (change.added, "grade", "added"),
            (change.removed, "grade", "removed"),
            (change.regraded, "grade", "changed"),
            (change.queries_added, "query", "added"),
            (change.queries_removed, "query", "removed"),
            (change.queries_reworded, "query", "reworded"),
        )
        if count
    ]
    return ", ".join(parts) or "a new relevant_from"
