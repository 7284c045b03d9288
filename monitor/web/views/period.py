"""The HTML file of `report --html`."""

from collections.abc import Sequence
from datetime import UTC, datetime

from monitor.analysis import report_text
from monitor.analysis.report import MonitorReport, ScoreReport
from monitor.web.render import render_file


def period_report(reports: Sequence[MonitorReport], start: datetime, end: datetime) -> str:
    monitors = [
        {
            "name": report.name,
            "summary": report_text.summary(report, end),
            "scores": [_score(score) for score in report.scores],
            "since": report.first_run_at,
            "note": report_text.score_table(report).note,
            "tables": report_text.other_tables(report),
        }
        for report in reports
    ]
    view = {
        "period": report_text.period_line(start, end),
        "end": end.astimezone(UTC),
        "monitors": monitors,
    }
    return render_file("period.html", end, view)


def _score(score: ScoreReport) -> dict[str, object]:
    """Its trend as a path in a box of 100 by 100. A step with no run leaves a gap."""
    width, path, pen = 100 / len(score.trend), [], "M"
    for at, height in enumerate(report_text.heights(score.trend)):
        if height is not None:
            path.append(f"{pen}{at * width:.2f} {100 - 100 * height:.1f}h{width:.2f}")
        pen = "M" if height is None else "L"
    return {"score": score, "path": "".join(path), "range": report_text.trend_range(score.trend)}
