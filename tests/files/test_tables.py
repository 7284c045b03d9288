import gzip

import pytest

from monitor.files.tables import stream_rows
from monitor.model.errors import InputError
from tests.support.judgment_files import write
from tests.support.needs import need_module

ROWS = [{"query": 'café, "big"', "doc": "a"}, {"query": "tv", "doc": "b"}]


@pytest.mark.parametrize("save", [str.encode, lambda text: gzip.compress(text.encode("cp1252"))])
@pytest.mark.parametrize(
    "text",
    [
        'query,doc\r\n"café, ""big""",a\r\n\r\ntv,b',
        'query\tdoc\ncafé, "big"\ta\ntv\tb\n',
        '{"query": "café, \\"big\\"", "doc": "a"}\n\n{"query": "tv", "doc": "b"}\n',
        '[{"query": "café, \\"big\\"", "doc": "a"},\n{"query": "tv", "doc": "b"}]',
    ],
)
def test_rows_are_the_same_in_each_format(tmp_path, text, save):
    assert list(stream_rows(write(tmp_path, "log", save(text)))) == ROWS


def test_parquet_rows_are_streamed(tmp_path):
    arrow, parquet = need_module("pyarrow"), need_module("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist(ROWS), tmp_path / "log")
    assert list(stream_rows(tmp_path / "log")) == ROWS


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("a,b\n1,2\n1,2,3\n", 3, "3 cells"),
        ('{"a": 1}\n{"a": }\n', 2, "not valid JSON"),
        ('{"a": 1}\n7\n', 2, "an object"),
        (b"a,b\n" + "é,2\n".encode() * 20_000 + b"\xe9,2\n", 20_002, "not UTF-8"),
    ],
    ids=["wide", "syntax", "scalar", "stray byte"],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, content, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        list(stream_rows(write(tmp_path, "log", content)))
    assert caught.value.problems[0].line == line
