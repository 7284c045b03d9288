import pytest
import yaml

from monitor.config.load import load_config, unreachable
from monitor.model.answer import Answer
from monitor.model.measure import FINAL
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.slo.evaluate import evaluate

ORDINARY_SETS = [
    "rag-claude-cookbook/retrieval_dataset.csv",
    "quepid-chorus/Broad_Query_Set_rated.csv",
]


def _plan(folder, packs, judgments):
    retriever = {"type": "http", "url": "http://127.0.0.1:9/", "params": {"q": "{{query}}"}}
    monitor = {"name": "m", "judgments": str(judgments), "rule_files": packs}
    config = {"monitors": [monitor | {"retriever": retriever | {"hits": "hits"}}]}
    (folder / "monitor.yaml").write_text(yaml.safe_dump(config))
    return load_config(folder / "monitor.yaml")


@pytest.fixture
def templated(tmp_path):
    queries = [
        {"id": f"q{n}", "query": f"query {n}", "relevant": list("ABC"), "template": f"t{n // 19}"}
        for n in range(20)
    ]
    (tmp_path / "judgments.yaml").write_text(yaml.safe_dump(queries))
    return tmp_path / "judgments.yaml"


def _verdicts(monitor, broken):
    """The threshold rules' verdicts when the last `broken` queries find nothing relevant."""
    ids = monitor.judgments.query_ids
    answers = {q: Answer(tuple("ABC" if n < 20 - broken else "xyz")) for n, q in enumerate(ids)}
    rules = [rule for rule in monitor.rules if not rule.needs_history]
    found = evaluate(Run(monitor.judgments, {FINAL: answers}), History(), rules, [])
    return {result.verdict for result in found.statuses.values()}


@pytest.mark.parametrize(
    ("pack", "quiet_with", "firing_with"), [("rag", 2, 11), ("search", 2, 11), ("strict", 0, 1)]
)
def test_each_pack_has_a_quiet_and_a_firing_case(
    tmp_path, templated, pack, quiet_with, firing_with
):
    (monitor,) = _plan(tmp_path, [pack], templated).monitors
    assert _verdicts(monitor, quiet_with) == {Verdict.PASS}
    assert _verdicts(monitor, firing_with) == {Verdict.BREACH}


@pytest.mark.parametrize("judgments", ORDINARY_SETS)
def test_rag_and_search_are_within_reach_where_plain_precision_is_not(tmp_path, data, judgments):
    path = data / "practitioner" / judgments
    assert unreachable(_plan(tmp_path, ["rag", "search"], path)) == []
    (tmp_path / "plain.yaml").write_text("- precision@3 >= 0.9")
    assert unreachable(_plan(tmp_path, ["plain.yaml"], path))
