from pathlib import Path

import pytest

from monitor.files.text import Unquoted
from monitor.files.yaml_file import parse_yaml
from monitor.model.errors import InputError

BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)
)
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))


def parse(text):
    return parse_yaml(text, Path("file.yaml"))


def test_scalars_stay_as_typed():
    data = parse("ids: [010, no, 1.10, 12:30, '7', !!str 8]\nempty:\nblank: ''").data
    assert data == {"ids": ["010", "no", "1.10", "12:30", "7", "8"], "empty": None, "blank": ""}
    assert [type(value) for value in data["ids"]] == [Unquoted] * 4 + [str] * 2


def test_own_keys_override_merged_ones_and_earlier_merges_later_ones():
    data = parse("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}").data
    assert data["c"] == {"x": "3", "y": "1", "z": "2"}


@pytest.mark.parametrize(
    ("location", "line"),
    [
        ((), 1),
        (("list", 1), 5),
        (("list", 1, "tag", "b"), 6),
        (("list", 9), 3),
        (("list", 1, "x"), 2),
    ],
)
def test_a_location_has_the_line_of_its_deepest_part(location, line):
    assert parse("base: &base\n  x: 1\nlist:\n- a\n- <<: *base\n  b: 2\n").line(location) == line


def test_an_empty_file_has_no_data():
    assert parse("# nothing\n").data is None
    assert parse("").line(["key"]) == 1


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("a: 1\nb: 2\na: 3", 3, "'a' is repeated"),
        ("a:\n\tb: 1", 2, "spaces, not tabs"),
        ("a: 1\nb: c: d", 2, "quotes"),
        ("a: 1\nq: {{query}}", 2, "placeholder"),
        ("a: &a [*a]", 1, "no anchor &a"),
        ("a: !secret b", 1, "!secret"),
        ("a: 1\n---\nb: 1", 2, "second YAML document"),
        ("a: 1\nb: \x1b", 2, "x1b"),
        ("a: {<<: 1}", 1, "takes a mapping"),
        pytest.param("[" * 65 + "]" * 65, 1, "nested more than 64", id="deep"),
        pytest.param("[" * 100_000, 1, "nest", id="very deep"),
        pytest.param(BOMB, 7, "aliases stand for more", id="bomb"),
        pytest.param(CHAIN, 64, "nested more than 64", id="chain"),
    ],
)
def test_a_fault_names_its_line_and_cause(text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse(text)
    assert caught.value.problems[0].line == line


@pytest.mark.parametrize("typed", ["b:\xa02", "b\xa0: 2", "\xa0\xa0b: 2", "b:\xa0\n  c: 2"])
@pytest.mark.parametrize("rest", ["", "\nd: 3"])
def test_a_no_break_space_at_a_key_is_named(typed, rest):
    with pytest.raises(InputError, match="no-break space") as caught:
        parse_yaml(f"a: x\xa0y\n{typed}{rest}", None)
    assert caught.value.problems[0].line == 2


def test_a_no_break_space_in_text_is_text():
    assert parse_yaml("a: |\n  Note\xa0: b\n", None).data == {"a": "Note\xa0: b\n"}
