import pytest

from benchmarks.chaos.audit import audit, audit_messages, expected_messages
from benchmarks.chaos.storm import storm
from benchmarks.chaos.world import Heard


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_short_storm_loses_nothing(tmp_path, database):
    with storm(tmp_path, database, kills=6, seed=3) as record:
        counts, faults = audit(record)
    assert faults == []
    assert counts["firings"] > 0


@pytest.mark.parametrize(
    ("heard", "crashes", "fault"),
    [
        ("Fr", [], None),
        ("FFr", [5], None),
        ("FFr", [], "no crash"),
        ("F", [], "was due 2"),
        ("rF", [], "does not follow"),
        ("FrFr", [], "was due 2"),
    ],
)
def test_the_audit_sees_each_kind_of_fault(heard, crashes, fault):
    messages = [Heard(10 * at, "help", kind == "F", "one") for at, kind in enumerate(heard)]
    expected = {"help": expected_messages([False, True, True, False, False])}
    _, faults = audit_messages(messages, expected, crashes)
    assert fault in faults[0] if fault else faults == []
