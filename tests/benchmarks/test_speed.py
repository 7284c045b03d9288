import pytest

from benchmarks.speed.bench import Bench, DisagreementError, UnavailableError, agree
from benchmarks.speed.figures import cost, lead, limit
from benchmarks.speed.inputs import Collection, Drift
from benchmarks.speed.report import run_sections
from benchmarks.speed.rows import ROWS, measure

_MARKS = {"opensearch": pytest.mark.xdist_group("opensearch")}


@pytest.mark.parametrize("row", [pytest.param(row, marks=_MARKS.get(row, ())) for row in ROWS])
def test_each_row_runs_and_its_sides_agree(row, request, monkeypatch):
    if row == "opensearch":
        url = request.getfixturevalue("opensearch_url")
        monkeypatch.setenv("RETRIEVAL_MONITOR_TEST_OPENSEARCH_URL", url)
    assert list(measure(row, quick=True, seed=1))


@pytest.mark.parametrize("theirs", [{"map": 0.51}, {"mrr": 0.5}, {"map": float("nan")}, {}])
def test_sides_that_differ_end_the_race(tmp_path, theirs):
    with pytest.raises(DisagreementError):
        Bench(tmp_path, 1, False).race(lambda: {"map": 0.5}, lambda: theirs, rounds=1, check=agree)


def test_sides_take_turns_to_go_first(tmp_path):
    calls = []
    Bench(tmp_path, 1, False).race(lambda: calls.append("a"), lambda: calls.append("b"), rounds=2)
    assert "".join(calls) == "abbaab"


@pytest.mark.parametrize(
    ("figure", "result"),
    [
        (lead("work", 1, 3, 3), "met"),
        (lead("work", 1, 2.9, 3), "**missed**"),
        (cost("work", 12, 1, 12), "met"),
        (cost("work", 13, 1, 12), "**missed**"),
        (limit("work", 0.3, 0.3), "met"),
        (limit("work", 0.31, 0.3), "**missed**"),
    ],
)
def test_a_missed_target_prints_as_missed(figure, result):
    assert str(figure).endswith(f"| {result} |")


def test_the_table_goes_on_after_a_section_fails(capsys):
    def ending_in(error):
        yield lead(f"before {error}", 1, 3, 2)
        raise error

    sections = {
        "broken": ending_in(DisagreementError("a difference")),
        "absent": ending_in(UnavailableError("no peer")),
        "last": [limit("quick", 1, 2), limit("slow", 3, 2)],
    }
    assert run_sections(sections) == ["broken"]
    summary = capsys.readouterr().out
    rows = [line.split(" | ")[0] for line in summary.splitlines() if line.startswith("| ")]
    assert rows[1:] == ["| before a difference", "| before no peer", "| quick", "| slow"]
    assert "3 of 4 targets met" in summary
    assert "Skipped absent: no peer" in summary
    assert "Failed broken:" in summary


def test_each_step_changes_the_stated_share_of_rankings():
    drift = Drift(Collection(200, seed=1).rankings, churn=0.75)
    before = dict(drift.rankings)
    drift.step()
    assert sum(drift.rankings[query] != before[query] for query in before) == 150
