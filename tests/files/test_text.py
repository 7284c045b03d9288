import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.files.csv_file import guard, unguard
from monitor.files.text import MIB, decode, read_blocks, read_text
from monitor.model.errors import InputError
from tests.support.judgment_files import write


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, end, pack):
    text = "query\n" + "plain line\n" * 9000 + "café “crème” €5\nlast"
    path = write(tmp_path, "file", pack(text.replace("\n", end).encode(encoding)))
    assert read_text(path) == text
    blocks = list(read_blocks(path))
    assert "".join(blocks) == text
    assert all(block.endswith("\n") for block in blocks[:-1])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), None) == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not UTF-8 text"),
        (gzip.compress(b"abc" * 99)[:-9], "cut short"),
        (gzip.compress(b"a" * 20 * MIB, 6), "unpacks to more than the limit of 16 MiB"),
    ],
    ids=["binary", "truncated", "bomb"],
)
def test_unreadable_content_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_text(write(tmp_path, "file", content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_hold_whole_lines_and_whole_characters(tmp_path, encoding):
    text = "é€ line\n" * 60_000
    blocks = list(read_blocks(write(tmp_path, "file", text.replace("\n", "\r\n").encode(encoding))))
    assert "".join(blocks) == text
    assert [block[-1] for block in blocks[:-1]] == ["\n"] * (len(blocks) - 1) != []


def test_the_size_limit_is_exact(tmp_path):
    path = write(tmp_path, "file", "a" * 100)
    assert len(read_text(path, limit=100)) == 100
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(path, limit=99)


def test_a_missing_file_or_a_folder_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="Is a directory"):
        read_text(tmp_path)


@given(st.text("'=+-@\t\r a"))
def test_a_guarded_cell_is_no_formula_and_reads_back(text):
    assert not guard(text).startswith(("=", "+", "-", "@", "\t", "\r"))
    assert unguard(guard(text)) == text


def test_an_ordinary_apostrophe_is_not_a_guard():
    assert guard("'tis") == unguard("'tis") == "'tis"
