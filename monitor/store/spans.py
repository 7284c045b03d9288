"""How long each verdict stood. Budgets and reports read these few rows instead of every run."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from monitor.model.rule import Span, Verdict
from monitor.store.schema import spans

_OF_RULE = select(spans).where(spans.c.series_id == bindparam("rule"))
_LAST = _OF_RULE.order_by(spans.c.ended_at.desc(), spans.c.id.desc()).limit(1)
_DURING = _OF_RULE.where(
    spans.c.ended_at > bindparam("start"), spans.c.started_at < bindparam("end")
).order_by(spans.c.ended_at)
_SET_END = update(spans).where(spans.c.id == bindparam("span"))


def extend(connection: Connection, rule_id: int, span: Span) -> None:
    """Record a run's verdict, which stands until the next run or, at most, the span's end."""
    last = connection.execute(_LAST, {"rule": rule_id}).first()
    if last and last.started_at > span.start:  # the clock was ahead, so that time never passed
        future = (spans.c.series_id == rule_id) & (spans.c.started_at > span.start)
        connection.execute(delete(spans).where(future))
        last = connection.execute(_LAST, {"rule": rule_id}).first()
    if last and last.ended_at >= span.start:
        continues = last.verdict == span.verdict
        end = span.end if continues else span.start
        connection.execute(_SET_END, {"span": last.id, "ended_at": end})
        if continues:
            return
    row = {"started_at": span.start, "ended_at": span.end, "verdict": span.verdict.value}
    connection.execute(insert(spans), {"series_id": rule_id, **row})


def during(connection: Connection, rule_id: int, start: datetime, end: datetime) -> list[Span]:
    """The rule's spans, cut to the period, oldest first. The last may reach into the future."""
    return [
        Span(max(row.started_at, start), min(row.ended_at, end), Verdict(row.verdict))
        for row in connection.execute(_DURING, {"rule": rule_id, "start": start, "end": end})
    ]
