import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.labelling.files import LabelsFile
from monitor.labelling.pool import PoolItem
from monitor.model.judgments import Judgments, Query

TEXT = st.text("a1 ,;\"'=-@\né検", min_size=1).map(str.strip).filter(bool)
JUDGMENTS = Judgments((Query("q", "any"),), {"q": {}})


def item(doc_id, query="two\nlines, é"):
    return PoolItem("q", query, doc_id, "", "")


def test_wherever_a_write_is_cut_off_every_row_left_is_whole_and_a_models(tmp_path):
    path = tmp_path / "labels.csv"
    LabelsFile(path, "m", JUDGMENTS).add(item("first"), 1)
    start = path.stat().st_size
    LabelsFile(path, "m", JUDGMENTS).add(item("second"), 1)
    whole = path.read_bytes()
    for length in range(start, len(whole) + 1):
        path.write_bytes(whole[:length])
        file = LabelsFile(path, "m", JUDGMENTS)
        file.add(item("third"), 0)
        labels = file.labels()
        kept = ["second"] if length >= len(whole) - len("\r\n") else []
        assert [label.pair[1] for label in labels] == ["first", *kept, "third"]
        assert {label.model for label in labels} == {"m"}


def test_a_short_row_that_someone_added_is_kept(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("query,docid,rating,query_id,labelled_by\nmine,doc,1\n")
    LabelsFile(path, "m", JUDGMENTS).add(item("new"), 0)
    assert "mine,doc,1" in path.read_text()


@given(query=TEXT, doc_id=TEXT)
def test_the_judgments_reader_gets_back_any_query_and_id(query, doc_id):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "labels.csv"
        LabelsFile(path, "m", JUDGMENTS).add(item(doc_id, query), 2)
        judgments = load_judgments([JudgmentSource(path=path)]).judgments
    assert (judgments.queries[0].text, judgments.grades) == (query, {"q": {doc_id: 2}})
