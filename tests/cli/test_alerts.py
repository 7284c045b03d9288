import json

import pytest
from click.testing import CliRunner

from monitor.cli.app import app
from tests.support.receiver import Reply

TOKEN = "Xq7TzLmWpRkVnYsHdGfJcBaE"


@pytest.fixture
def alerts_test(tmp_path, receiver):
    receiver.default = lambda r: Reply(404, f"no_service {TOKEN}") if TOKEN in r.path else Reply()
    both = [
        {"type": "webhook", "url": receiver.url, "match": {"severity": "warning"}},
        {"type": "slack", "url": f"{receiver.url}/{TOKEN}"},
    ]
    monitor = {
        "name": "help",
        "judgments": "judgments.yaml",
        "retriever": {"type": "http", "url": receiver.url + "?q={{query}}", "hits": "hits"},
        "rules": [{"expect": "mrr@10 >= 0.5", "severity": "warning"}],
    }
    (tmp_path / "judgments.yaml").write_text("- {query: refund, relevant: [a]}")

    def run(*options, alerts=both, **top):
        config = tmp_path / "monitor.yaml"
        config.write_text(
            json.dumps(
                {"labels": {"team": "search"}, "monitors": [monitor], "alerts": alerts} | top
            )
        )
        return CliRunner().invoke(app, ["alerts", "test", str(config), *options])

    return run


def test_one_failed_receiver_fails_the_command_and_shows_no_secret(alerts_test):
    result = alerts_test()
    _, webhook, slack = result.stdout.splitlines()
    assert result.exit_code == 1
    assert webhook.split() == ["webhook", "webhook", "accepted"]
    assert "failed: HTTP 404 Not Found: no_service" in slack
    assert TOKEN not in result.output


def test_one_receiver_can_be_tried_alone(alerts_test, receiver, tmp_path):
    result = alerts_test("--receiver", "webhook", "--json")
    [trial] = json.loads(result.stdout)["receivers"]
    assert (result.exit_code, trial["status"], trial["error"]) == (0, "accepted", None)
    assert [alert["status"] for alert in receiver.alerts] == ["firing", "resolved"]
    assert receiver.alerts[0]["labels"] == trial["labels"]
    assert (trial["labels"]["team"], trial["labels"]["severity"]) == ("search", "warning")
    assert not (tmp_path / "monitor.db").exists()


def test_an_unknown_receiver_is_refused_with_the_names_there_are(alerts_test):
    result = alerts_test("--receiver", "pager")
    assert result.exit_code == 2
    assert "the config has webhook, slack" in result.stderr


def test_having_no_receiver_is_no_success(alerts_test):
    result = alerts_test(alerts=[])
    assert result.exit_code == 2
    assert "no receiver to test" in result.stderr


@pytest.mark.parametrize(
    ("body", "exit_code", "outcome"), [("OK", 0, "accepted"), ("OK (not found)", 1, "no check")]
)
def test_the_heartbeat_is_tried_too(alerts_test, receiver, body, exit_code, outcome):
    receiver.default = Reply(body=body)
    result = alerts_test(alerts=[], heartbeat=f"{receiver.url}/{TOKEN}")
    assert (result.exit_code, len(receiver.requests)) == (exit_code, 1)
    assert outcome in result.stdout
    assert TOKEN not in result.output
