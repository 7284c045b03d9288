import shlex

from tests.support.commands import command
from tests.support.daemon import DaemonProcess
from tests.support.processes import free_port
from tests.support.watched import bad, down, good, monitor_section, only

REGRESSION = "no_regression(ndcg@10)"
LEARNT = [good] * 10


def test_the_command_in_an_alert_resolves_it_and_the_change_becomes_normal(desk, database_url):
    desk.configure(rules=[REGRESSION], top={"database": database_url})
    desk.record(*LEARNT, bad, bad)
    description = desk.pager.alerts[0]["annotations"]["description"]
    done = command(*shlex.split(description.partition("If the change is intended: ")[2])[1:])
    assert done.status == 0
    assert done.out == (
        f"help: run 12 is the new normal of {REGRESSION}, at 0.469, and its alert is resolved.\n"
    )
    assert desk.pages == [("firing", REGRESSION), ("resolved", REGRESSION)]
    assert desk.record(bad, bad)["status"] == "pass"
    assert desk("accept", "--json").json == {"accepted": []}
    assert desk.record(lambda query_id: [])["status"] == "breach"


def test_the_command_in_an_alert_is_refused_once_more_has_broken(desk):
    desk.configure(rules=[REGRESSION])
    half = only({f"q{n}" for n in range(10)}, bad)
    desk.record(*LEARNT, half, half, bad)
    description = desk.pager.alerts[0]["annotations"]["description"]
    done = command(*shlex.split(description.partition("If the change is intended: ")[2])[1:])
    assert done.status == 2
    assert "was 0.735 in run 12 and is 0.469 in the latest, run 13" in done.err
    assert desk.pages == [("firing", REGRESSION)]
    desk.record(bad)
    assert desk("accept", "--run", 13).status == 0


def test_a_run_in_which_the_retriever_was_down_cannot_be_accepted(desk):
    desk.configure(rules=[REGRESSION])
    desk.record(*LEARNT, bad, bad, down)
    assert "too many queries failed" in desk("accept").err
    assert desk.record(bad)["status"] == "breach"


def test_the_resolve_the_history_and_the_report_give_the_reason(desk):
    desk.configure(rules=[REGRESSION])
    desk.record(*LEARNT, bad, bad)
    desk("accept", "--reason", "the articles were retired")
    summary = desk.pager.alerts[-1]["annotations"]["summary"]
    assert summary.endswith("the change was accepted: the articles were retired")
    desk.record(bad)
    (line,) = (line for line in desk("history").out.splitlines() if "accepted" in line)
    assert line.split()[0] == "12"
    assert line.endswith(f"accepted for {REGRESSION}: the articles were retired")
    assert "retired" in desk("report").out.partition("Accepted changes")[2]
    (accepted,) = desk("report", "--json").json["monitors"][0]["accepted"]
    assert (accepted["run_id"], accepted["reason"]) == (12, "the articles were retired")


def test_a_threshold_cannot_be_accepted(desk):
    desk.record(bad, bad)
    assert desk("accept").out.startswith("Nothing to accept")
    assert "edit the threshold of precision@3 >= 0.9" in desk("accept", "--rule", "precision@3").err
    assert "help has 'precision@3'" in desk("accept", "--rule", "other").err
    assert desk.pages == [("firing", "precision@3")]


def test_two_monitors_regressions_are_never_accepted_at_once(desk):
    other = monitor_section(desk.search.url, name="other", rules=[REGRESSION])
    desk.configure(other, rules=[REGRESSION])
    desk.record(*LEARNT, bad)
    assert "choose with --monitor: help, other" in desk("accept").err
    (accepted,) = desk("accept", "--monitor", "other", "--json").json["accepted"]
    assert (accepted["monitor"], accepted["resolved"]) == ("other", False)
    desk.record(bad)
    assert [alert["labels"]["monitor"] for alert in desk.pager.alerts] == ["help"]


def test_a_running_daemon_takes_up_what_was_accepted(desk):
    port = free_port()
    desk.configure(rules=[REGRESSION], every="1s", top={"listen": f"127.0.0.1:{port}"})
    desk.record(*LEARNT, bad, bad)
    with DaemonProcess(desk.config, port) as daemon:
        daemon.wait_for_runs(1)
        assert desk("accept").status == 0
        daemon.wait_for_runs(3)
        assert daemon.metric("retrieval_rule_breached", rule=REGRESSION) == 0
    assert desk.pages == [("firing", REGRESSION), ("resolved", REGRESSION)]
