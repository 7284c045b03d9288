import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.env import Expansion
from monitor.config.load import load_config
from monitor.model.errors import InputError

BODY = 'retriever: {type: http, url: "http://127.0.0.1:1/", body: {q: "{{query}}", %s}}'


@given(st.text(min_size=1).filter(lambda text: text[-1] not in "\r\n"))
def test_a_value_arrives_whole_and_is_not_expanded_again(value):
    assert Expansion({"A": value + "${B}", "B": "x"}).expand(["<${A}>"]) == [f"<{value}${{B}}>"]


@given(st.text(alphabet="${}A:-"))
def test_escaped_text_stays_as_it_was(text):
    assert Expansion({"A": "x"}).expand(text.replace("${", "$${")) == text


def test_a_value_from_the_environment_stays_text_in_a_body(folder, monkeypatch):
    monkeypatch.setenv("TENANT", "0042")
    monkeypatch.setenv("FLAG", "true")
    retriever = """\
retriever:
  type: http
  url: http://127.0.0.1:1/
  body:
    q: "{{query}}"
    tenant: ${TENANT}
    flag: ${FLAG}
    size: 42"""
    body = folder.monitor(retriever=retriever).stages[0].settings.body
    assert body == {"q": "{{query}}", "tenant": "0042", "flag": "true", "size": 42}


def test_defaults_fill_in_for_unset_and_empty_variables_and_are_no_secret(folder, monkeypatch):
    monkeypatch.setenv("RM_EMPTY", "")
    config = folder.load("depth: ${RM_UNSET:-25}", "listen: ${RM_EMPTY:-localhost}:80")
    assert (config.monitors[0].stages[0].depth, config.listen) == (25, ("localhost", 80))
    assert not config.secrets.values


def test_secrets_are_gathered_from_every_place(folder, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-environment\n")
    config = folder.load(
        retriever=BODY % 'key: "${TOKEN}"',
        top="""\
        password: page-password
        database: postgresql://db/m?password=database-password
        heartbeat: http://127.0.0.1:1/ping/heartbeat-token
        alerts: [{type: pagerduty, routing_key: routing-key-value-of-32-letters0}]
        """,
    )
    secrets = "from-environment page-password database-password routing-key-value-of-32-letters0"
    assert config.secrets.redact(secrets) == "*** *** *** ***"
    assert "heartbeat-token" not in config.secrets.redact(config.heartbeat.url)
    assert not any(secret in repr(config) for secret in secrets.split())


def test_what_a_label_shows_is_not_hidden(folder, monkeypatch):
    monkeypatch.setenv("STAGE", "production")
    config = folder.load(retriever=BODY % 'index: "docs-${STAGE}"', top="labels:\n  env: ${STAGE}")
    assert config.secrets.redact("env=production") == "env=production"


@pytest.mark.parametrize(
    "lines", ["every: ${S}", "depth: ${S}", "rules: ['${S}']", "measures: ${S}", "cron: ${S}"]
)
def test_no_message_shows_a_value_from_the_environment(folder, monkeypatch, lines):
    monkeypatch.setenv("S", "Hunter2Hunter2")
    folder.compose(lines, "database: mysql://u:${S}@h/d\nalerts: [{type: '${S}'}]\nlisten: ${S}")
    problems = folder.problems()
    assert len(problems) == 4
    assert "hunter2" not in " ".join(problems).lower()


UNSET = """\
database: ${RM_DATABASE}
listen: ${RM_LISTEN}
password: ${RM_PASSWORD}
heartbeat: ${RM_PING}
alerts:
  - {type: slack, url: "${RM_SLACK}", timeout: "${RM_TIMEOUT}"}
  - {type: alertmanager, urls: "${RM_AM}"}
  - {type: pagerduty, routing_key: "${RM_KEY}"}
"""
UNSET_RETRIEVER = 'retriever: {type: http, url: "${RM_URL}/s?q={{query}}"}'


def test_each_unset_variable_is_one_error(folder):
    folder.compose(top=UNSET, retriever=UNSET_RETRIEVER)
    problems = folder.problems()
    assert len(problems) == 9
    assert all("is unset or empty" in problem for problem in problems)


def test_an_unset_variable_hides_no_other_error(folder):
    folder.compose(top='alerts: [{type: slack, url: "${RM_SLACK}", timeout: soon, nmae: a}]')
    assert len(folder.problems()) == 3


def test_a_setting_with_an_unset_variable_takes_its_default(folder):
    embed = 'embed: {url: "${RM_EMBED}"}, timeout: "${RM_TIMEOUT}"'
    retriever = f'retriever: {{type: qdrant, url: "${{RM_URL}}", collection: c, {embed}}}'
    config = folder.load("depth: ${RM_DEPTH}", retriever=retriever, strict_secrets=False)
    (stage,) = config.monitors[0].stages
    assert (stage.depth, stage.settings.timeout.seconds, len(config.warnings)) == (10, 10, 4)


def test_judgments_are_never_read_without_their_variables(folder):
    monitor = 'name: a, judgments: {path: judgments.yaml, relevant_from: "${RM_GRADE}"}'
    path = folder.write("m.yaml", f"monitors: [{{{monitor}, {UNSET_RETRIEVER}}}]")
    with pytest.raises(InputError, match="until their environment variables are set"):
        load_config(path, strict_secrets=False)


def test_unset_variables_can_be_mere_warnings(folder):
    config = folder.load(top=UNSET, retriever=UNSET_RETRIEVER, strict_secrets=False)
    assert (len(config.warnings), len(config.receivers), len(config.monitors[0].stages)) == (
        9,
        3,
        1,
    )
