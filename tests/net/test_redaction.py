import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.secrets import Secrets
from monitor.net.redaction import Redactor


@given(st.text(st.characters(), max_size=400))
def test_an_excerpt_is_one_short_storable_line(text):
    excerpt = Redactor().excerpt(text + "\x00\ud800")
    assert len(excerpt) <= 200
    assert not {0, 10, 13, 27} & set(excerpt.encode())


@given(st.integers(0, 260))
def test_no_part_of_a_secret_survives_the_cut(offset):
    secret = "ZZZZ-123456-ZZZZ"
    assert "Z" not in Redactor(Secrets([secret])).excerpt("." * offset + secret)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("at 2027-01-01T05:00:01.123Z", "at 2027-01-02T06:10:09.456Z"),
        ("id 3f2b1c9a-0a1b-4c2d-8e3f-001122334455", "id 00000000-1111-4222-8333-abcdefabcdef"),
        ("trace 4bf92f3577b34da6", "trace 00f067aa0ba902b7"),
        ("<Client at 0x7f3a2c>", "<Client at 0x55d0e8>"),
        ("gave up after 1503ms", "gave up after 12.5ms"),
    ],
)
def test_one_fault_reads_the_same_each_time(first, second):
    assert Redactor().excerpt(first) == Redactor().excerpt(second)


def test_what_names_the_fault_is_kept():
    text = "no such index [products-v2]; 1 of 3 shards; expected dim 384, got 1536"
    assert Redactor().excerpt(text) == text
