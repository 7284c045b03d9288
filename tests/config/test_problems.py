import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.config.env import texts_within
from monitor.config.load import load_config
from monitor.model.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "1: a config is a mapping with a `monitors` list"),
        ("- name: help", "1: a config is a mapping with a `monitors` list"),
        ("monitors:", "1: `monitors` is missing; add one"),
        ("monitors: []", "1: `monitors` is empty"),
        ("monitors: {help: {}}", "1: `monitors` must be a list; start each item with a dash"),
        ("monitors: [help]", "1: item 1 of `monitors` must be a mapping"),
        (f"monitors: [{'a,' * 2001}]", "1: `monitors` has 2,001 items; the limit is 2,000"),
        ("#" * 5_000_000, " the file is larger than"),
    ],
    ids=lambda text: text[:20],
)
def test_a_file_of_the_wrong_shape_or_size_is_refused(folder, text, expected):
    folder.config.write_text(text)
    (problem,) = folder.problems()
    assert problem.startswith(f"monitor.yaml:{expected}")


def test_faults_in_the_config_its_judgments_and_its_rule_files_come_at_once(folder):
    folder.write("broken.csv", "query,docid,rating\nrefund,a,1\nlogin,b,high?\n")
    folder.write("team.yaml", "- mrr >= 0.5\n- mrr >= 0.6\n- recall@10 >= 5")
    folder.write(
        "monitor.yaml",
        """\
        listen: nowhere
        monitors:
          - name: help
            every: 5
            judgments: broken.csv
            retriever: {type: htpp}
            rule_files: team.yaml
            rules: [{expect: ndgc > 0, severity: high}]
          - name: help
            judgments: judgments.yaml
            retriever: {type: http, url: "http://127.0.0.1:1/{{query}}"}
            rules: [{expect: mrr > 0, by: locale}]
        alerts: [{type: slack}]
        """,
    )
    assert [problem.partition(": ")[0] for problem in folder.problems()] == [
        *(f"monitor.yaml:{line}" for line in (1, 4, 6, 8, 8, 9, 12, 13)),
        "broken.csv:3",
        "team.yaml:2",
        "team.yaml:3",
    ]


def test_a_missing_file_is_the_problems_path_so_that_the_daemon_can_watch_it(folder):
    folder.compose("rule_files: [gone.yaml]")
    (folder.path / "judgments.yaml").unlink()
    assert folder.problems() == [
        "gone.yaml: no such file; check the path (named at monitor.yaml:5)",
        "judgments.yaml: no such file; check the path (named at monitor.yaml:3)",
    ]


WHOLE = """\
database: m.db
listen: "80"
labels: {team: search}
heartbeat: {url: "http://127.0.0.1:1/"}
maintenance: [{cron: "@daily", duration: 1h, monitors: [help], match: {team: search}}]
alerts: [{type: webhook, url: "http://127.0.0.1:1/", match: {severity: [critical]}}]
monitors:
  - name: help
    judgments: [{path: judgments.yaml, columns: {query: query}}]
    measures: [mrr]
    rule_files: [search]
    stages:
      a: {type: http, url: "http://127.0.0.1:1/", body: {q: "{{query}}"}, tls: {ca: ca.pem}}
      b: {from: a, depth: "5"}
    rules: [{expect: a.mrr > 0, name: n, by: template, where: {template: account}, objective: 9%}]
"""
PLACES = sorted(
    {at[:end] for at, _ in texts_within(yaml.safe_load(WHOLE)) for end in range(1, len(at) + 1)},
    key=str,
)
JUNK = st.recursive(
    st.sampled_from([None, "", " ", "a", -1, 1e99, "nan", "${", "${RM_UNSET}", "x" * 300, "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("a\0"), inner),
    max_leaves=3,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(PLACES), JUNK, st.booleans())
def test_junk_anywhere_gives_a_plan_or_placed_problems(folder, place, junk, strict):
    config = parent = yaml.safe_load(WHOLE)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = junk
    folder.config.write_text(yaml.safe_dump(config, sort_keys=False))
    try:
        monitors, problems = load_config(folder.config, strict_secrets=strict).monitors, ()
    except InputError as error:
        monitors, problems = (), error.problems
    assert len(monitors) == 1 or problems
    assert all(problem.path for problem in problems)
