"""A sweep over k, for people and as JSON."""

from collections.abc import Sequence

from monitor.analysis.sweep import CutOff, Sweep
from monitor.cli.output import Styled, counted, number, print_json, print_line, print_table
from monitor.cli.run_files import print_notes

_HEADERS = ["k", "precision", "ceiling", "recall", "ceiling", "f1", "ceiling"]
_COUNTS = ["useful", "distractors", "unjudged"]


def print_sweep(label: str, found: Sweep, more_notes: Sequence[str], *, as_json: bool) -> None:
    notes = [*found.notes, *more_notes]
    if as_json:
        print_json({"source": label, **vars(found), "notes": notes})
        return
    print_line(
        Styled(f"{label}: ", "bold"),
        f"{counted(found.scored, 'query', 'queries')} scored, {found.failed:,} failed, "
        f"{found.skipped:,} skipped",
    )
    print_line()
    context = ["characters"] if found.text_known else []
    rows = [_row(row, best=row.k == found.best_k) for row in found.cut_offs]
    print_table([*_HEADERS, *_COUNTS, *context], rows, left=())
    print_line()
    if found.best_k:
        print_line(f"F1 is highest at k = {found.best_k}. ", "Counts are means per query.")
    if 0 < found.text_known < 1:
        notes.append(f"{found.text_known:.0%} of the results have text; others count as average.")
    print_notes(notes)


def _row(row: CutOff, *, best: bool) -> list[Styled]:
    scores = row.precision, row.precision_ceiling, row.recall, row.recall_ceiling
    cells = [
        str(row.k),
        *(number(score, 3) for score in (*scores, row.f1, row.f1_ceiling)),
        *(number(count, 2) for count in (row.useful, row.distractors, row.unjudged)),
        *([] if row.context_characters is None else [f"{row.context_characters:,.0f}"]),
    ]
    return [Styled(cell, "bold" if best else "") for cell in cells]
