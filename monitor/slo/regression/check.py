"""A regression rule's verdict, from its memo and the stored runs."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.model.judgments import Judgments
from monitor.model.rule import Rule, RuleStatus
from monitor.model.run import Answers, Floats, History, Memo, Run
from monitor.slo.regression.hearing import WINDOW, Hearing, Scope
from monitor.slo.regression.learning import learn, remember
from monitor.slo.regression.memory import WHOLE, Memory
from monitor.slo.regression.report import report
from monitor.slo.regression.runs import PRESENT, RankedRun, present_run

# Enough to fill the window without a memo, even if a few of the runs were outages.
RECENT_RUNS = WINDOW + 3


def check_regression(
    rule: Rule, judgments: Judgments, answers: Answers, scores: Floats, history: History
) -> tuple[RuleStatus, Memo]:
    scope = Scope(rule, judgments, {run.run_id: run for run in history.runs})
    memory, previous = _caught_up(scope, history)
    run = present_run(answers, scores, judgments, rule.expect.measure)
    hearing = Hearing(scope, memory, run, previous)
    if _finds_slide(hearing) and _edited(history.runs[-1].judgments, judgments):
        # The edit shows an old change in a new light. The retriever has not got worse since.
        hearing = Hearing(scope, replace(memory, anchors=(), learned=0), run, previous)
    return report(hearing), _memo(remember(hearing), history, awaits=True)


def accepted(rule: Rule, history: History) -> Memo:
    """The memo that makes the latest run the new normal, or the last before an outage."""
    if not history.runs:
        return Memo()
    scope = Scope(rule, history.runs[-1].judgments, {run.run_id: run for run in history.runs})
    memory, _ = _caught_up(scope, history)
    for snapshot in reversed(history.runs):
        if memory.window and snapshot.run_id <= memory.window[-1]:
            break
        run = scope.run(snapshot.run_id)
        if 2 * run.answered[scope.groups[WHOLE]].sum() > len(scope.groups[WHOLE]):
            memory = replace(learn(Hearing(scope, memory, run, None)), witness=None)
            break
    memory = replace(memory, anchors=(), learned=0, missed=0, incidents={})
    return _memo(memory, history, awaits=False)


def _memo(memory: Memory, history: History, *, awaits: bool) -> Memo:
    read_to = history.runs[-1].run_id if history.runs else None
    return replace(memory, read_to=read_to, awaits=awaits).to_memo()


def _caught_up(scope: Scope, history: History) -> tuple[Memory, RankedRun | None]:
    """The memory after every stored run, and the last of those runs."""
    memory, unread = _recalled(scope, history)
    previous = None
    for snapshot in unread:
        run = scope.run(snapshot.run_id)
        memory, previous = remember(Hearing(scope, memory, run, previous)), run
    return memory, scope.run(history.runs[-1].run_id) if history.runs else None


def _recalled(scope: Scope, history: History) -> tuple[Memory, Sequence[Run]]:
    """What the memo holds, and the stored runs that it has yet to take in."""
    rule = scope.rule
    subject = f"{rule.expect.measure} by {rule.by} where {sorted(rule.where.items())}"
    memo = history.memos.get(rule.key)
    if memo is None or "subject" not in memo.state:
        return Memory(subject), history.runs[-RECENT_RUNS:]

    memory = Memory.from_state(memo.state)
    read_to = memory.read_to or 0
    unread = [run for run in history.runs if memory.read_to is None or run.run_id > read_to]
    if len(unread) >= RECENT_RUNS:
        # The rule was away for longer than the history reaches. The ids bound how long.
        unread = unread[-RECENT_RUNS:]
        memory = replace(memory, missed=memory.missed + unread[0].run_id - read_to)
    elif memory.awaits and unread:
        memory = memory.renumbered(PRESENT, unread.pop(0).run_id)
    memory = memory.keeping(scope.snapshots.__contains__)
    if memory.subject != subject:
        return Memory(subject), [*(scope.snapshots[run] for run in memory.window), *unread]
    return memory, unread


def _finds_slide(hearing: Hearing) -> bool:
    incidents = (ruling.incident for ruling in hearing.rulings.values())
    return any(found and found.onset == PRESENT and found.against for found in incidents)


def _edited(old: Judgments, new: Judgments) -> bool:
    return old is not new and (old.grades != new.grades or old.relevant_from != new.relevant_from)
