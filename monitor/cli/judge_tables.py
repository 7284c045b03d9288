"""What `judge` did, for people and as JSON."""

from typing import NamedTuple

from monitor.cli.output import counted, print_json, print_line, print_table
from monitor.labelling.agreement import Agreement
from monitor.labelling.judge import Outcome
from monitor.labelling.labels_file import LabelsFile


class Tally(NamedTuple):
    """The pairs that were not sent, and whether the monitor's `judgments` list the file."""

    done_before: int
    without_text: int
    file_in_use: bool


def print_outcome(outcome: Outcome, file: LabelsFile, tally: Tally, *, as_json: bool) -> None:
    if as_json:
        print_json(
            {"model": file.model, "file": str(file.path), **vars(outcome), **tally._asdict()}
        )
        return
    print_line(f"{file.model}: {counted(outcome.calls, 'call')}")
    rows = {
        **{f"graded {grade}": count for grade, count in outcome.grades.items()},
        "reply was no grade": outcome.no_grade,
        "done before": tally.done_before,
        "no title or text, so not sent": tally.without_text,
        "left for the next time": outcome.left,
    }
    if shown := [(name, f"{count:,}") for name, count in rows.items() if count]:
        print_line()
        print_table(["", "pairs"], shown)
    print_line()
    if outcome.agreement:
        _print_agreement(outcome.agreement)
    elif outcome.graded:
        print_line("Agreement was not measured: the model graded no pair that is judged already.")
    if outcome.graded:
        mend = "" if tally.file_in_use else " Review them, and list the file in `judgments`."
        print_line(f"The labels are in {file.path}, marked model-labelled.{mend}")
    elif not outcome.calls:
        print_line("There is nothing to grade.")


def _print_agreement(found: Agreement) -> None:
    kappa = "" if found.kappa is None else f" (kappa {found.kappa:.2f})"
    print_line(
        f"Agreement on {counted(found.pairs, 'judged pair')}: {found.on_relevance:.0%} on whether "
        f"it is relevant{kappa}, {found.exact:.0%} on the grade. The model was stricter on "
        f"{found.model_stricter:,} and laxer on {found.model_laxer:,}."
    )
    if found.relevant == found.pairs:
        print_line(
            "All of them are relevant, so a model that calls everything relevant agrees too."
        )
