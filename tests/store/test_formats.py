"""What a release stored opens whole in every later one. Add a dump for each schema; edit none.

`0001.sql` holds 13 runs of four queries, two firing alerts with their undelivered messages, a
regression rule's memory, a budget and a silence.
"""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from monitor.store import schema
from monitor.store.events import incidents_during, unexpired_silences
from tests.support.watched import START, Timeline, bad, good, write_judgments

FORMATS = Path(__file__).with_name("formats")
DUMPS = sorted(FORMATS.glob("*.sql"))
RULES = [
    {"expect": "precision@3 >= 0.9", "by": "template", "objective": "50%"},
    "no_regression(ndcg@10)",
]


def test_every_earlier_schema_has_a_dump():
    found = {int(dump.name[:4]) for dump in FORMATS.iterdir()}
    assert found >= set(range(1, int(schema.REVISION)))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_a_released_database_carries_on(dump, tmp_path):
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as connection:
        connection.executescript(dump.read_text())
    write_judgments(tmp_path, 4)
    timeline = Timeline(tmp_path, f"sqlite:///{tmp_path / 'monitor.db'}")
    timeline.configure(rules=RULES)
    timeline.now = START + timedelta(minutes=65)
    with timeline.database:
        (totals,) = timeline.sql("SELECT count(*), sum(value) FROM query_scores")
        assert tuple(totals) == (255, pytest.approx(234.754230))
        (silence,) = timeline.read(unexpired_silences, START).values()
        assert silence.reason == "re-index"

        assert [r.verdict for r in timeline.run(bad).statuses.values()] == ["breach", "breach"]
        timeline.run(good, good)
        assert [occasion for occasion, _ in timeline.told()] == ["fired"] * 2 + ["resolved"] * 2
        found = timeline.read(incidents_during, timeline.stored.id, START, timeline.now)
        assert [incident.lead.run_id for incident in found] == [13, 13]
        budget = timeline.stored.state.latest.rules[timeline.monitor.rules[0].key].budget
        assert budget.compliance == pytest.approx(11 / 14)
