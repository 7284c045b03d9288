"""A comparison, for people and as JSON."""

from monitor.analysis.compare import Comparison, Difference, Finding
from monitor.cli.output import (
    NOTHING,
    Styled,
    counted,
    number,
    print_json,
    print_line,
    print_table,
    shorten,
)
from monitor.cli.run_files import print_notes

_STYLES = {Finding.BETTER: "green", Finding.WORSE: "bold red"}
_SMALLEST_P = 0.001


def print_comparison(labels: tuple[str, str], found: Comparison, *, as_json: bool) -> None:
    control, treatment = labels
    if as_json:
        print_json({"control": control, "treatment": treatment, "worse": found.worse} | vars(found))
        return
    print_line(Styled(treatment, "bold"), " against ", Styled(control, "bold"))
    print_line(
        f"{counted(found.compared, 'query', 'queries')} compared, {found.skipped:,} skipped; "
        f"the control failed {found.control_failed:,} and the treatment {found.treatment_failed:,}"
    )
    print_line()
    interval = f"{(1 - found.alpha) * 100:g}% interval"
    headers = ["measure", "finding", "control", "treatment", "difference", interval, "p"]
    print_table([*headers, "wins", "ties", "losses"], map(_row, found.differences), left=(0, 1))
    if len(found.differences) > 1:
        print_line(Styled(f"p is corrected for {len(found.differences)} measures.", "dim"))
    _print_movers(min(found.differences, key=_interest))
    # The smallest p there can be is that of every query moving the same way.
    too_few = len(found.differences) * 2.0 ** (1 - found.compared) > found.alpha
    print_notes(
        [*found.notes, *["With so few queries, no difference could be significant."] * too_few]
    )


def _row(one: Difference) -> list[object]:
    p_value = one.adjusted_p_value
    return [
        one.measure,
        Styled(one.finding, _STYLES.get(one.finding, "")),
        number(one.control),
        number(one.treatment),
        f"{one.difference:+.4f}",
        "{:+.4f} to {:+.4f}".format(*one.interval) if one.interval else NOTHING,
        f"<{_SMALLEST_P}" if p_value < _SMALLEST_P else number(p_value, 3),
        one.wins,
        one.ties,
        one.losses,
    ]


def _interest(one: Difference) -> tuple[bool, bool]:
    return one.finding is not Finding.WORSE, one.finding is Finding.UNCHANGED


def _print_movers(one: Difference) -> None:
    for title, movers in (("lost most", one.lost), ("gained most", one.gained)):
        if movers:
            rows = [
                (
                    shorten(
                        m.query_id if m.query in ("", m.query_id) else f"{m.query_id}: {m.query}"
                    ),
                    number(m.control),
                    number(m.treatment),
                    f"{m.difference:+.4f}",
                )
                for m in movers
            ]
            print_line()
            print_table([f"{title} on {one.measure}", "control", "treatment", "difference"], rows)
