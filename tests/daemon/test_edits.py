"""An edited monitor runs at once, however far off its next slot is."""

import pytest

from monitor.daemon.service import running
from tests.support.processes import eventually
from tests.support.receiver import Reply
from tests.support.watched import bad, run_search, write_judgments


def rare(setup, **keys):
    return setup.monitor(every="3650d", recheck="1h", **keys)


def verdicts(daemon):
    lines = daemon.metrics.render("")[0].decode().splitlines()
    return [line.split('"')[-2] for line in lines if line.startswith("retrieval_rule_verdict{")]


@pytest.mark.parametrize("restart", [False, True], ids=["reload", "restart"])
async def test_a_loosened_threshold_is_judged_at_once(setup, restart):
    setup.search.ranker = bad
    setup.write(rare(setup))
    async with running(setup.config) as daemon:
        await eventually(lambda: verdicts(daemon) == ["breach"], "the breach")
        if not restart:
            setup.write(rare(setup, rules=["precision@3 >= 0.2"]))
            await eventually(lambda: verdicts(daemon) == ["pass"], "the pass")
            return
    setup.write(rare(setup, rules=["precision@3 >= 0.2"]))
    async with running(setup.config) as daemon:
        await eventually(lambda: verdicts(daemon) == ["pass"], "the pass")


async def test_a_pass_is_withdrawn_until_the_new_retriever_has_answered(setup):
    setup.write(rare(setup))
    with run_search() as other:
        async with running(setup.config) as daemon:
            await eventually(lambda: verdicts(daemon) == ["pass"], "the pass")
            other.ranker = lambda _: Reply(hang=True)
            moved = rare(setup)
            moved["retriever"] |= {"url": other.url, "timeout": "50s"}
            setup.write(moved)
            await eventually(lambda: other.server.requests, "a query to the new retriever")
            assert verdicts(daemon) == []


async def test_only_an_edit_that_can_change_a_verdict_makes_a_run(setup):
    setup.write(rare(setup))
    async with running(setup.config) as daemon:
        await eventually(lambda: verdicts(daemon), "a run")
        before = daemon.config
        setup.write(rare(setup, labels={"team": "search"}))
        await eventually(lambda: daemon.config is not before, "the reload")
        assert verdicts(daemon) == ["pass"]
        write_judgments(setup.folder, 19)
        await eventually(lambda: daemon.status().monitors[0].latest.counts.scored == 19, "a run")
        assert daemon.status().runs_stored == {"help": 2}
