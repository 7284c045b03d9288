import re
from xml.etree import ElementTree

import pytest

from tests.support.commands import command, process
from tests.support.processes import free_port
from tests.support.search_apis import plain_api, serve_api, write_judgments


@pytest.fixture
def api():
    with serve_api() as server:
        yield server


@pytest.fixture
def config(tmp_path, api):
    """Against `api`, precision@3 is 1 and precision@5 is 0.8."""

    def write(*rules, more="", url=api.url):
        path = tmp_path / "monitor.yaml"
        path.write_text(f"""\
monitors:
  - &help
    name: help
    judgments: judgments.csv
    retriever:
      type: http
      url: {url}
      params: {{q: "{{{{query}}}}", limit: "{{{{k}}}}"}}
      hits: results
      retries: 0
    rules: [{", ".join(rules)}]
{more}""")
        return path

    write_judgments(tmp_path)
    return write


def backwards(call):
    return {"results": plain_api(call)["results"][::-1]}


def test_a_pass_exits_0_with_the_documented_json_and_writes_nothing(config, tmp_path):
    done = process("check", config("precision@3 >= 90%"), "--json")
    (monitor,) = done.json["monitors"]
    assert (done.status, done.err) == (0, "")
    assert (monitor["name"], monitor["status"], monitor["alerts"]) == ("help", "pass", [])
    assert monitor["queries"] == {"scored": 8, "failed": 0, "skipped": 0}
    assert monitor["measures"] == {"precision@3": 1, "recall@10": 1, "mrr@10": 1, "recall@3": 0.75}
    assert monitor["per_query"]["help with login"] == monitor["measures"]
    rule = {"name": "precision@3", "expect": "precision@3 >= 0.9", "verdict": "pass", "value": 1}
    assert rule.items() <= monitor["rules"][0].items()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["judgments.csv", "monitor.yaml"]


def test_a_breach_exits_1_and_shows_the_figures_and_the_worst_queries(config, api):
    api.api = lambda call: backwards(call) if "refund" in call.params["q"] else plain_api(call)
    done = command("check", config("precision@3 >= 0.9"))
    rows = [line.split() for line in done.out.splitlines()]
    assert done.status == 1
    assert ["precision@3", ">=", "0.9", "breach", "0.875", "1", "critical"] in rows
    assert ["precision@3", "0.8750", "1.0000", "0.0000", "12.5%", "1.0000"] in rows
    assert ["help", "with", "refund", "0.0000", "1.0000", "0.1429", "0.0000"] in rows
    assert "breach: precision@3" in done.out


def test_a_failed_query_has_no_score_and_its_reason_is_shown(config, api):
    api.api = lambda call: (500, {}) if "refund" in call.params["q"] else plain_api(call)
    path = config("precision@3 >= 0.5")
    (monitor,) = command("check", path, "--json").json["monitors"]
    assert (monitor["status"], monitor["queries"]["failed"]) == ("pass", 1)
    assert "help with refund" not in monitor["per_query"]
    assert re.search(r"\n  HTTP 500.*, for 1 query: help with refund\n", command("check", path).out)


@pytest.mark.parametrize("rules", [["precision@3 >= 0.9"], []])
def test_a_dead_retriever_exits_3_with_no_score(config, rules):
    path = config(*rules, url=f"http://127.0.0.1:{free_port()}/")
    done = command("check", path, "--json")
    (monitor,) = done.json["monitors"]
    assert (done.status, monitor["status"], monitor["measures"]) == (3, "unknown", {})
    assert "retriever unavailable" in command("check", path).out


def test_a_breach_outranks_an_unknown_and_monitor_chooses_one(config, api):
    api.api = backwards
    dead = f'{{type: http, url: "http://127.0.0.1:{free_port()}/{{{{query}}}}", retries: 0}}'
    path = config("mrr >= 0.9", more=f"  - {{<<: *help, name: dead, retriever: {dead}}}")
    assert command("check", path).status == 1
    assert command("check", path, "--monitor", "dead").status == 3
    assert command("check", path, "--monitor", "other")[::2] == (
        2,
        "error: no monitor is named 'other'; the config has help, dead\n",
    )


def test_learning_exits_3_but_0_when_recorded_and_says_so(config):
    path = config("no_regression(mrr)")
    unrecorded, recorded = command("check", path), command("check", path, "--record")
    assert (unrecorded.status, recorded.status) == (3, 0)
    assert "check exits 3" in unrecorded.out
    assert "--record" in unrecorded.out


def test_recording_fires_on_the_second_breach(config, api, receiver):
    api.api = backwards
    path = config("mrr >= 0.9", more=f"alerts: [{{type: webhook, url: '{receiver.url}'}}]")
    first, second = (command("check", path, "--record", "--json") for _ in range(2))
    labels = {"alertname": "RetrievalSLOBreach", "monitor": "help", "rule": "mrr@10"}
    assert first.json["monitors"][0]["alerts"] == []
    assert second.json["monitors"][0]["alerts"] == [labels | {"severity": "critical"}]
    assert len(receiver.requests) == 1


def test_an_unreadable_database_never_passes_for_no_history(config, api, tmp_path):
    (tmp_path / "monitor.db").write_text("not a database, whatever its name says" * 10)
    assert command("check", config("no_regression(mrr)")).status == 2
    api.api = backwards
    breached = command("check", config("precision@3 >= 0.9"))
    assert breached.status == 1
    assert "the database cannot be read" in " ".join((breached.out + breached.err).split())


def test_a_database_that_cannot_be_used_exits_2(config, tmp_path):
    (tmp_path / "monitor.db").write_text("not a database, whatever its name says" * 10)
    done = command("check", config("mrr >= 0.9"), "--record")
    assert done.status == 2
    assert "database" in done.err
    assert "Traceback" not in done.err


def test_an_unreachable_rule_is_refused_before_any_request(config, api):
    done = command("check", config("precision@10 >= 0.9"))
    assert (done.status, done.out, api.calls) == (2, "", [])
    assert "monitor.yaml:11: help: no ranking can meet" in done.err


@pytest.mark.parametrize(("flags", "errors", "skipped"), [([], "1", "0"), (["--record"], "0", "1")])
def test_junit_has_a_case_for_each_rule(config, api, tmp_path, flags, errors, skipped):
    api.api = backwards
    odd = '{name: "<a & b>", expect: mrr >= 0.9}'
    report = tmp_path / "reports" / "junit.xml"
    command("check", config("recall >= 0.9", odd, "no_regression(map)"), "--junit", report, *flags)
    (suite,) = ElementTree.parse(report).getroot()
    totals = [suite.get(total) for total in ("tests", "failures", "errors", "skipped")]
    failure = suite.find("testcase[@name='<a & b> (critical)']/failure")
    assert totals == ["4", "1", errors, skipped]
    assert failure.get("message") == "breach: mrr@10 >= 0.9, measured 0.1429"


@pytest.mark.xdist_group("opensearch")
def test_nfcorpus_on_opensearch_gives_the_known_scores(data, nfcorpus_url, tmp_path):
    path = tmp_path / "monitor.yaml"
    path.write_text(f"""\
monitors:
  - name: nfcorpus
    judgments: {data}/nfcorpus
    retriever:
      type: http
      url: {nfcorpus_url}/_search
      body: {{query: {{match: {{contents: "{{{{query}}}}"}}}}, size: "{{{{k}}}}", _source: false}}
      hits: hits.hits
      id: _id
    measures: [ndcg@10, precision@3, recall@10, mrr@10]
""")
    done = process("check", path, "--json")
    (monitor,) = done.json["monitors"]
    known = {"ndcg@10": 0.3217, "precision@3": 0.3612, "recall@10": 0.1541, "mrr@10": 0.5232}
    assert (done.status, monitor["queries"]["scored"]) == (0, 323)
    assert {name: round(monitor["measures"][name], 4) for name in known} == known


def test_when_every_query_fails_the_reason_comes_last(config):
    path = config("precision@3 >= 0.9", "mrr >= 0.5", url=f"http://127.0.0.1:{free_port()}/")
    done = command("check", path)
    assert done.status == 3
    assert "connection refused, for 8 queries" in done.out.splitlines()[-1]


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "--monitor", "other", "--monitor=help"],
        ["silence", "--for", "1h", "--rule", "a", "--rule", "precision@3"],
    ],
)
def test_a_second_monitor_or_rule_is_refused_and_not_dropped(config, arguments):
    done = command(*arguments, config("precision@3 >= 0.9"))
    assert done.status == 2
    assert "takes one name; run the command once for each" in done.err


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_queries_with_no_judgments_yet_are_valid_but_do_not_pass(config, tmp_path):
    path = config("results@10 >= 1")
    (tmp_path / "judgments.csv").write_text("query\nhelp with refund\nhelp with login\n")
    done = command("check", path)
    assert (done.status, done.err) == (0, "")
    path = config("p95(latency) < 1m")
    assert command("check", path).status == 3
    path = config()
    assert command("validate", path).status == 0
    done = command("check", path, "--json")
    assert (done.status, done.json["monitors"][0]["status"]) == (3, "unknown")
