"""A comparison in lines and tables, for a terminal or a pull request."""

from collections.abc import Iterator, Sequence

from monitor.analysis.compare import Comparison, Difference, Finding, NamedQuery, QueryDifference
from monitor.analysis.table import CODE, NOTHING, Line, Styled, Table, number
from monitor.cli.scores import id_and_text
from monitor.comparison.ranking import TOP
from monitor.text import and_more, counted

_STYLES = {Finding.BETTER: "green", Finding.WORSE: "bold red"}
_SMALLEST_P = 0.001
_QUERIES_SHOWN = 10


def outcome(found: Comparison, *, unavailable: bool) -> Line:
    if found.reasons:
        return Line([Styled("Fail: ", "bold red"), " ".join(found.reasons)])
    if found.undecided:
        return Line([Styled("Unknown: ", "bold yellow"), " ".join(found.undecided)])
    if unavailable:
        why = "A side failed more queries than its max_failed."
        return Line([Styled("Unknown: ", "bold red"), why])
    return Line([Styled("Pass.", "green")])


def details(found: Comparison) -> Iterator[Line | Table]:
    counts = (
        f"{counted(found.compared, 'query')} compared, {found.skipped:,} skipped; "
        f"the control failed {found.control_failed:,} and the treatment {found.treatment_failed:,}."
    )
    yield Line([counts])
    yield _differences(found)
    yield Line(
        [f"The two sides share {found.overlap:.0%} of their top {min(found.k, TOP)} results."]
    )
    if words := found.words:
        change = f" ({words.treatment / words.control - 1:+.0%})" if words.control else ""
        sizes = (
            f"The top {words.k} hold {words.control:,.0f} words a query in the control "
            f"and {words.treatment:,.0f} in the treatment{change}."
        )
        yield Line([sizes])
    yield from (table for table in _query_tables(found) if table.rows)
    yield from (Line([Styled("note: ", "yellow"), Styled(note, CODE)]) for note in found.notes)


def _differences(found: Comparison) -> Table:
    interval = f"{(1 - found.alpha) * 100:g}% interval"
    moves = ["wins", "ties", "losses"] if found.judged else ["up", "same", "down"]
    headers = ["measure", "finding", "control", "treatment", "difference", interval, "p", *moves]
    rows = list(map(_row, found.differences))
    note = f"p is corrected for {len(rows)} measures." if len(rows) > 1 else ""
    return Table(headers, rows, left=(0, 1), note=note)


def _row(one: Difference) -> list[object]:
    p_value = one.adjusted_p_value
    return [
        one.measure,
        Styled(one.finding, _STYLES.get(one.finding, "")),
        *_scores(one),
        "{:+.4f} to {:+.4f}".format(*one.interval) if one.interval else NOTHING,
        f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else number(p_value, 3),
        one.wins,
        one.ties,
        one.losses,
    ]


def _scores(one: Difference | QueryDifference) -> tuple[str, str, str]:
    return number(one.control), number(one.treatment), f"{one.difference:+.4f}"


def _query_tables(found: Comparison) -> Iterator[Table]:
    one = min(
        found.differences,
        key=lambda one: (one.finding is not Finding.WORSE, one.finding is Finding.UNCHANGED),
    )
    verbs = ("lost", "gained") if found.judged else ("fell", "rose")
    for verb, queries in zip(verbs, (one.lost, one.gained), strict=True):
        headers = [f"{verb} most on {one.measure}", "control", "treatment", "difference"]
        yield Table(headers, [(_label(query), *_scores(query)) for query in queries])
    if found.judged:
        yield _list(f"nothing relevant left in the top {found.k}", found.broken)
    else:
        yield _list("no results left", found.broken)
        yield _list("changed most", found.most_changed)


def _list(header: str, queries: Sequence[NamedQuery]) -> Table:
    rows = [[_label(query)] for query in queries[:_QUERIES_SHOWN]]
    return Table([header], rows, note="".join(and_more(len(rows), len(queries))))


def _label(query: NamedQuery | QueryDifference) -> Styled:
    return Styled(id_and_text(query.query_id, query.query), CODE)
