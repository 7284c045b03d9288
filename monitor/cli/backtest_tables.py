"""A back-test, for people and as JSON."""

from monitor.analysis.backtest import Backtest, Firing, RuleRecord
from monitor.analysis.naming import rule_title
from monitor.cli.output import NOTHING, Styled, counted, print_json, print_line, print_table
from monitor.cli.times import lasting
from monitor.model.rule import Verdict
from monitor.text import when

_FIRINGS_SHOWN = 20


def print_backtest(found: Backtest, *, as_json: bool) -> None:
    if as_json:
        print_json(_as_json(found))
        return
    period = f"from {when(found.first.started_at)} to {when(found.last.started_at)}"
    print_line(Styled(f"{found.monitor}: ", "bold"), f"{counted(found.runs, 'run')} {period}")
    print_line()
    given = [v for v in Verdict if any(record.verdicts[v] for record in found.records)]
    headers = ["rule", "alerts", "firing for", *given, "lowest", "highest"]
    print_table(headers, [_summary(found, record, given) for record in found.records])
    for record in found.records:
        if record.firings:
            _print_firings(found, record)


def _as_json(found: Backtest) -> dict[str, object]:
    rules = [
        {
            "name": record.rule.name,
            "expect": str(record.rule.expect),
            "severity": record.rule.severity,
            "fire_after": record.rule.fire_after,
            "clear_after": record.rule.clear_after,
            "verdicts": {verdict.value: runs for verdict, runs in record.verdicts.items()},
            "lowest": record.lowest,
            "highest": record.highest,
            "firing_seconds": found.seconds_firing(record),
            "alerts": record.firings,
        }
        for record in found.records
    ]
    period = {"since": found.first.started_at, "until": found.last.started_at}
    return {"monitor": found.monitor, "runs": found.runs, **period, "rules": rules}


def _value(record: RuleRecord, value: float | None) -> str:
    return NOTHING if value is None else record.rule.expect.format(value)


def _summary(found: Backtest, record: RuleRecord, verdicts: list[Verdict]) -> list[object]:
    return [
        rule_title(record.rule),
        Styled(f"{len(record.firings):,}", "bold red" if record.firings else "green"),
        lasting(found.seconds_firing(record)) if record.firings else NOTHING,
        *(f"{record.verdicts[verdict]:,}" for verdict in verdicts),
        _value(record, record.lowest),
        _value(record, record.highest),
    ]


def _print_firings(found: Backtest, record: RuleRecord) -> None:
    rule, shown = record.rule, record.firings[-_FIRINGS_SHOWN:]
    print_line()
    counts = f"fire after {rule.fire_after}, clear after {rule.clear_after}"
    print_line(Styled(rule_title(rule), "bold"), f" ({rule.severity}; {counts})")
    rows = [
        (
            when(firing.fired_at),
            firing.run_id,
            _value(record, firing.value),
            lasting(found.seconds_of(firing)),
            _ending(firing),
        )
        for firing in shown
    ]
    print_table(["fired", "run", "value", "lasted", "ended"], rows, left=(0, 4))
    if earlier := len(record.firings) - len(shown):
        print_line(f"and {earlier:,} before these; --json lists all")


def _ending(firing: Firing) -> str:
    if firing.resolved_at is None:
        return "still firing"
    return "accepted" if firing.accepted else f"resolved in run {firing.resolved_run}"
