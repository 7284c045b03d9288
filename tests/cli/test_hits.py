import csv
import json

import pytest

from monitor.config.load import load_config
from monitor.model.errors import InputError
from tests.support.commands import command
from tests.support.receiver import Reply
from tests.support.tenants import QUERIES, SECRET, foreign_hit, run_knowledge_base

OTHER_TENANT = {"other_tenant": "hit.metadata.tenant != fields.tenant"}


class Watch:
    def __init__(self, folder, base, receiver):
        self.path, self.base, self.receiver = folder / "monitor.yaml", base, receiver

    def configure(self, *rules, queries=QUERIES, flags=OTHER_TENANT, paths=(), **keys):
        retriever = {"type": "http", "url": self.base.server.url, "params": {"q": "{{query}}"}}
        retriever |= {"hits": "results", "text": "content", "retries": 0, **dict(paths)}
        monitor = {"name": "kb", "judgments": "queries.json", "retriever": retriever}
        monitor |= {"flags": flags, "rules": rules, **keys}
        alerts = [{"type": "slack", "url": self.receiver.url}]
        self.path.with_name("queries.json").write_text(json.dumps(queries))
        self.path.write_text(json.dumps({"monitors": [monitor], "alerts": alerts}, indent=1))

    def run(self):
        return command("check", self.path, "--record", "--json").json["monitors"][0]

    def rule(self):
        return self.run()["rules"][0]

    @property
    def told(self):
        return [json.dumps(request.json, ensure_ascii=False) for request in self.receiver.accepted]


@pytest.fixture
def watch(tmp_path, receiver):
    with run_knowledge_base() as base:
        yield Watch(tmp_path, base, receiver)


@pytest.mark.parametrize("rank", [1, 10, 13])
def test_one_hit_at_any_rank_pages_at_once_with_no_judgments(watch, rank):
    watch.configure("never(other_tenant)")
    assert watch.rule()["verdict"] == "pass"
    watch.base.leak("q3", rank=rank)
    assert watch.rule()["value"] == 1
    (page,) = watch.told
    assert "about q3" in page
    assert f"leak-1 at rank {rank}" in page
    assert "Check the filter" in page
    assert "Initech" not in page


def test_a_leak_is_explained_from_the_database_and_resolves(watch):
    watch.configure("never(other_tenant)")
    watch.run()
    watch.base.leak("q3", "q4")
    watch.run()
    diagnosis = command("explain", watch.path, "--json").json["diagnosis"]
    assert diagnosis["cause"] == "flagged_hits"
    assert [query["query_id"] for query in diagnosis["queries"]] == ["q3", "q4"]
    watch.base.leak()
    watch.run()
    watch.run()
    assert len(watch.told) == 2
    assert "no hit is flagged" in watch.told[1]


@pytest.mark.parametrize("runs", [1, 4])
def test_a_leak_that_triples_is_told_again_and_only_once(watch, runs):
    watch.configure("never(other_tenant)")
    for queries, told in [(2, 1), (5, 1), (6, 2), (12, 2)]:
        watch.base.leak(*(f"q{n}" for n in range(queries)))
        for _ in range(runs):
            watch.run()
        assert len(watch.told) == told
    assert "6 hits are flagged" in watch.told[1]


@pytest.mark.parametrize("judged", [False, True])
def test_no_other_alert_quotes_a_flagged_hit(watch, judged):
    passages = [q | {"passages": [f"Part 1 of what {q['tenant']} has written"]} for q in QUERIES]
    rules = ["no_regression(coverage@5)", "coverage@5 >= 0.9"] if judged else ["no_regression"]
    hooks = {"queries": passages if judged else QUERIES, "fire_after": 1}
    watch.configure(*rules, **hooks)  # the flag has no rule that could take over the diagnosis
    printed = [watch.run() for _ in range(4)]
    watch.base.change = lambda _, hits: [foreign_hit(f"leak-{n}") for n in range(10)]
    printed += [watch.run(), watch.run()]
    assert command("accept", watch.path).status == 0
    printed += [watch.run() for _ in range(3)]
    watch.base.leak()
    printed += [watch.run(), watch.run()]
    assert watch.told
    assert SECRET[:20] not in json.dumps([watch.told, printed])


def test_rules_that_one_leak_breaches_share_one_page(watch):
    queries = [query | {"relevant": [f"{query['id']}-1"]} for query in QUERIES]
    watch.configure("mrr@10 >= 0.9", "never(other_tenant)", queries=queries)
    watch.run()
    watch.base.leak(*(query["id"] for query in QUERIES), rank=1)
    for _ in range(3):
        watch.run()
    (page,) = watch.told
    assert "leak-1" in page


def test_a_path_that_has_never_matched_is_unknown_until_it_does(watch):
    watch.configure("never(hidden)", flags={"hidden": "hit.metadata.hidden"})
    rule = watch.rule()
    assert rule["verdict"] == "unknown"
    assert "`hit.metadata.hidden` has never matched" in rule["reason"]
    watch.base.change = lambda _, hits: [hits[0] | {"metadata": {"hidden": True}}]
    assert watch.rule()["verdict"] == "breach"
    watch.base.change = lambda *_: Reply(500)
    assert watch.rule()["verdict"] == "unknown"
    watch.base.leak()
    assert watch.rule()["verdict"] == "pass"
    assert command("check", watch.path).status == 0
    watch.configure("never(hidden)", flags={"hidden": "hit.metadata.hiden"})
    assert watch.rule()["verdict"] == "unknown"


def test_a_misspelt_path_does_not_flag_every_hit(watch):
    watch.configure("never(other)", flags={"other": "hit.meta.tenant != fields.tenant"})
    assert watch.rule()["verdict"] == "unknown"
    assert not watch.told


def test_a_flag_is_a_measure_for_rules_history_backtest_and_compare(watch):
    rule = {"expect": "share(other_tenant@3 > 0) <= 20%", "by": "tenant", "objective": "99%"}
    watch.configure(rule)
    watch.run()
    watch.base.leak("q0", "q2", "q4", "q6", "q8", "q10")
    found = watch.rule()
    assert {one["group"]: one["value"] for one in found["groups"]} == {"acme": 1, "globex": 0}
    runs = command("history", watch.path, "-m", "other_tenant@3", "--json").json["runs"]
    assert [run["scores"]["other_tenant@3"] for run in runs] == [0, 0.5]
    tried = ["--rule", "never(other_tenant)", "--rule", "other_tenant@1 <= 0"]
    tested = command("backtest", watch.path, *tried, "--json").json
    assert [len(rule["alerts"]) for rule in tested["rules"]] == [1, 0]
    compared = command("compare", watch.path, 1, 2, "-m", "other_tenant@3", "--json")
    assert (compared.status, compared.json["differences"][0]["finding"]) == (1, "worse")


def test_one_hit_of_a_never_rule_fails_the_gate(watch):
    watch.configure("never(other_tenant)")
    watch.run()
    assert command("compare", watch.path, 1, "kb").status == 0
    watch.base.leak("q3", rank=12)
    compared = command("compare", watch.path, 1, "kb")
    assert compared.status == 1
    assert "leak-1" in compared.out


def test_the_gate_does_not_pass_a_never_rule_that_it_could_not_check(watch):
    watch.configure("results@10 >= 1", flags={})
    watch.run()
    watch.run()
    watch.configure("never(other_tenant)")
    compared = command("compare", watch.path, 1, 2)
    assert compared.status == 3
    assert "never(other_tenant) is unknown" in compared.out


def test_the_gate_applies_the_treatments_own_never_rule(watch):
    watch.configure("never(other_tenant)")
    config = json.loads(watch.path.read_text())
    config["monitors"].append(config["monitors"][0] | {"name": "live", "rules": [], "flags": {}})
    watch.path.write_text(json.dumps(config))
    watch.base.leak("q3")
    assert command("compare", watch.path, "live", "kb").status == 1


def test_more_duplicates_fail_the_gate(watch):
    watch.configure("duplicates@5 <= 0.1", paths={"text": None})
    watch.run()
    watch.base.change = lambda _, hits: [hits[0], *hits]
    assert "duplicates@5 is significantly higher" in command("compare", watch.path, 1, "kb").out


def test_the_pool_has_each_querys_own_text_and_no_flagged_hit(watch):
    watch.configure("never(other_tenant)")
    watch.base.change = lambda _, hits: [hits[0] | {"id": "handbook"}, foreign_hit()]
    watch.run()
    rows = list(csv.DictReader(command("pool", watch.path).out.splitlines()))
    assert {row["docid"] for row in rows} == {"handbook"}
    assert all(row["doc_text"].endswith(f"{row['query']}.") for row in rows)


def test_runs_from_before_a_flag_are_unknown_to_it(watch):
    watch.configure("results@10 >= 1", flags={})
    watch.run()
    watch.configure("never(other_tenant)")
    watch.run()
    tested = command("backtest", watch.path, "--json").json
    verdicts = tested["rules"][0]["verdicts"]
    assert (verdicts["unknown"], verdicts["pass"]) == (1, 1)


@pytest.mark.parametrize(
    ("entry", "keys", "count"),
    [
        ({"forbidden": ["leak-1", "absent"]}, {}, 1),
        ({"forbidden_text": ["MERGER with initech"]}, {}, 1),
        ({"relevant": {"q0-1": 1, "leak-1": -1}}, {}, 1),
        ({}, {"retired": ["leak-1"]}, 2),
    ],
)
def test_what_the_judgments_forbid(watch, entry, keys, count):
    queries = [QUERIES[0] | entry, *QUERIES[1:]]
    watch.configure("never(forbidden)", queries=queries, flags={}, **keys)
    assert watch.rule()["verdict"] == "pass"
    watch.base.leak("q0", "q1")
    assert watch.rule()["value"] == count
    (page,) = watch.told
    assert "leak-1 at rank 2" in page
    assert "initech" not in page.lower()


def test_queries_that_should_return_nothing(watch):
    watch.configure("never(forbidden)", queries=[q | {"forbidden": "*"} for q in QUERIES], flags={})
    watch.base.change = lambda *_: []
    assert command("check", watch.path).status == 0
    watch.base.change = lambda query_id, hits: hits[:2] if query_id == "q5" else []
    assert watch.rule()["value"] == 2


def test_forbidden_text_is_unknown_without_the_text(watch):
    queries = [query | {"forbidden_text": "merger"} for query in QUERIES]
    watch.configure("never(forbidden)", queries=queries, paths={"text": "contents"})
    assert "no text" in watch.rule()["reason"]


def test_totals_top_scores_and_retries_are_measures(watch):
    paths = {"score": "similarity", "total": "total", "retries": 1}
    watch.configure("share(retries > 0) <= 5%", "top_score >= 0.85", "total >= 100", paths=paths)
    found = watch.run()
    assert [rule["value"] for rule in found["rules"]] == pytest.approx([0, 0.89, 120])
    watch.base.server.script(*[Reply(504, retry_after=0)] * 3)
    watch.base.change = lambda query_id, hits: [] if query_id in ("q1", "q2", "q3") else hits
    rules = watch.run()["rules"]
    assert [rule["value"] for rule in rules] == pytest.approx([0.25, 0.89 * 0.75, 90])
    assert {rule["verdict"] for rule in rules} == {"breach"}
    tested = command("backtest", watch.path, "--json").json
    assert [rule["verdicts"]["breach"] for rule in tested["rules"]] == [1, 1, 1]
    compared = command("compare", watch.path, 1, 2, "-m", "total", "--json").json
    assert compared["differences"][0]["difference"] == -30


def test_one_failed_query_leaves_the_rule_on_retries_decided(watch):
    watch.configure("share(retries > 0) <= 5%", "never(other_tenant)")
    watch.base.change = lambda query_id, hits: Reply(400) if query_id == "q1" else hits
    assert [rule["verdict"] for rule in watch.run()["rules"]] == ["pass", "unknown"]


@pytest.mark.parametrize(
    ("rule", "flags", "message"),
    [
        ("never(other_tennant)", OTHER_TENANT, "did you mean `other_tenant`?"),
        ("never(precision@3)", OTHER_TENANT, "never takes `forbidden` or a name"),
        ("never(other_tenant@3)", OTHER_TENANT, "max(other_tenant@3) <= 0"),
        ("no_regression(other_tenant)", OTHER_TENANT, "other_tenant <= 0.1"),
        ("never(x)", {"x": "tenant != fields.tenant"}, "write hit.tenant"),
        ("never(x)", {"x": "hit.tenant != fields.tennant"}, "did you mean `tenant`?"),
        ("never(x)", {"x": "fields.tenant == 'acme'"}, "a flag tests a hit"),
        ("never(x)", {"x": "hit.hidden == true"}, "between backticks"),
        ("never(x)", {"x": "hit.a ="}, "this is not JMESPath"),
        ("results >= 1", {"recall": "hit.a"}, "is a measure already"),
        ("results >= 1", {"Out Of": "hit.a"}, "a flag's name"),
        ("total >= 5", {}, "needs the retriever's `total`"),
        ("top_score@3 >= 0.5", {}, "takes no @k"),
    ],
)
def test_mistakes_are_named(watch, rule, flags, message):
    watch.configure(rule, flags=flags)
    with pytest.raises(InputError) as raised:
        load_config(watch.path).one("kb")
    assert message in str(raised.value)


def test_a_token_that_the_service_repeats_is_not_stored(watch):
    in_path, in_header = "Zq-path-token-of-some-length", "the-key-in-a-header"
    paths = {"url": f"{watch.base.server.url}/{in_path}", "headers": {"X-Key": in_header}}
    watch.configure("results@10 >= 1", paths=paths | {"show": {"link": "url"}})
    refusal = Reply(body=json.dumps({"error": f"no access to /{in_path}"}))
    link = {"url": f"https://kb.example.com/a?token={in_header}"}
    watch.base.change = lambda query, hits: refusal if query == "q0" else [hits[0] | link]
    assert watch.run()["failures"]["q0"].endswith("no access to /***")
    stored = watch.path.with_name("monitor.db").read_bytes()
    assert b"a?token=***" in stored
    assert not [secret for secret in (in_path, in_header) if secret.encode() in stored]
