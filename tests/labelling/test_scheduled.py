"""A model on a schedule, behind an endpoint on loopback."""

import asyncio
import json
from dataclasses import replace
from datetime import date, timedelta

import pytest

from monitor.config.judge import JudgeSettings
from monitor.judgments.ratings import standing
from monitor.labelling.scheduled import ScheduledJudge
from monitor.model.errors import InputError
from monitor.model.judge import JudgeState
from monitor.model.judgments import Document
from monitor.store import monitors
from monitor.store.async_database import AsyncDatabase
from monitor.store.ratings import read_ratings
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import QUERIES, bad, good


def completion(content):
    return Reply(body=json.dumps({"choices": [{"message": {"content": content}}]}))


def asked(request):
    return json.loads(request.json["messages"][-1]["content"])


def fair(request):
    """A document is relevant to the query that its id starts with."""
    query, text = asked(request)["query"], asked(request)["text"]
    return completion(str(int(text.startswith(f"{query.split()[-1]}-"))))


def grown(query):
    return [*good(query), f"{query}-new", "stray"]


class Judged:
    """Each call of `work` is a new process, as after a restart."""

    def __init__(self, timeline, model):
        self.timeline, self.model, replay = timeline, model, timeline.replay

        def with_texts(ranker):
            run = replay(ranker)
            docs = (doc for answer in run.answers[""].values() for doc in answer.ids)
            return replace(run, documents={doc: Document(text=doc) for doc in docs})

        timeline.replay = with_texts
        timeline.run(grown)

    def work(self, replicas=1, times=1, **keys):
        timeline = self.timeline
        settings = JudgeSettings(**{"url": self.model.url, "model": "tiny"} | keys)

        async def replica(number):
            db = AsyncDatabase(timeline.database, timeline.owner._replace(name=f"judge {number}"))
            judge = ScheduledJudge("help", settings, db, lambda: timeline.now)
            for _ in range(times):
                await judge.work(timeline.monitor, timeline.config.secrets)

        async def together():
            await asyncio.gather(*map(replica, range(replicas)))

        before = len(self.model.requests)
        asyncio.run(together())
        return len(self.model.requests) - before

    @property
    def state(self):
        return self.timeline.read(monitors.find, "help").state.judge

    @property
    def grades(self):
        return standing(self.timeline.read(read_ratings, self.timeline.stored.id))


@pytest.fixture
def judged(sqlite_timeline):
    with run_receiver(fair) as model:
        yield Judged(sqlite_timeline, model)


def test_the_cap_holds_across_replicas_restarts_and_models_until_the_next_day(timeline):
    with run_receiver(fair) as model:
        judged = Judged(timeline, model)
        model.script(fair, Reply(429, retry_after=0))
        assert judged.work(replicas=3, max_calls="12/d") == 12
        assert (judged.state.checked, len(judged.grades)) == (6, 5)
        assert judged.work(max_calls="12/d") + judged.work(max_calls="12/d", model="other") == 0
        timeline.now += timedelta(days=1)
        assert judged.work(max_calls="12/d") == 12


def test_grades_are_stored_as_the_models_and_nothing_is_asked_twice(judged):
    assert judged.work() == 20 + 2 * QUERIES
    assert {(r.rater, r.by_model) for r in judged.grades} == {("tiny", True)}
    assert {r.doc for r in judged.grades if r.grade} == {f"q{n}-new" for n in range(QUERIES)}
    assert judged.state.describe(0.7) == "tiny agrees with people on 100% of 20 results."
    judged.timeline.now += timedelta(days=1)
    assert judged.work() == 0


def test_documents_that_are_gone_do_not_count_as_peoples_relevant_ones(judged):
    judged.timeline.configure(retired=["stray"])
    judged.work()
    assert judged.state.agreement == 1


def test_a_model_that_has_emptied_the_queue_unchecked_is_still_checked(judged):
    judged.work()
    timeline = judged.timeline
    stored = timeline.read(monitors.find, "help")
    timeline.write(monitors.save, stored, replace(stored.state, judge=None))
    assert (judged.work(), judged.state.agreement) == (20, 1)


@pytest.mark.parametrize("always", ["0", "1"])
def test_a_model_that_always_says_the_same_grades_nothing(judged, always):
    judged.model.default = completion(always)
    assert (judged.work(times=2), judged.grades, judged.state.agreement) == (20, [], 0.5)
    assert "That is under 70%, so its grades are not used." in judged.state.describe(0.7)


def test_a_model_that_falls_under_the_floor_loses_its_grades_and_can_come_back(judged):
    judged.work(max_calls=40)
    assert len(judged.grades) == 20
    judged.timeline.now += timedelta(days=1)
    judged.model.default = lambda request: completion("0" if "1" in fair(request).body else "1")
    assert (judged.work(), judged.grades) == (20, [])
    judged.work(min_agreement="10%")
    assert len(judged.grades) == 2 * QUERIES


def test_it_grades_nothing_from_the_first_bad_run_until_the_resolve_nor_that_runs_results(judged):
    for ranker in (bad, bad, grown):
        judged.timeline.run(ranker)
        assert judged.work() == 0
    judged.timeline.run(grown)
    judged.work()
    assert len(judged.grades) == 2 * QUERIES


def test_a_breach_stops_work_that_is_under_way(judged):
    def breaking(request):
        judged.timeline.run(bad)
        return fair(request)

    judged.model.script(fair, breaking)
    assert judged.work() == 2


def test_a_failure_is_shown_without_the_key_and_one_bad_text_blocks_no_other(judged):
    def choking(request):
        is_bad = asked(request)["text"] == "q0-new"
        return Reply(400, '{"error": "bad key sk-0451-test"}') if is_bad else fair(request)

    judged.model.default = choking
    judged.work(times=2, headers={"Authorization": "Bearer sk-0451-test"})
    assert len(judged.grades) == 2 * QUERIES - 1
    assert "Its last request failed: HTTP 400" in judged.state.describe(0.7)
    assert "sk-0451" not in judged.state.error


def test_a_reply_that_is_no_grade_is_not_paid_for_again(judged):
    judged.model.default = completion("maybe")
    assert (judged.work(times=2), judged.grades) == (20 + 2 * QUERIES, [])


@pytest.mark.parametrize(("today", "calls"), [(9, 5), (10, 5), (11, 0), (1, 0)])
def test_a_clock_that_lags_at_midnight_gets_no_new_cap(today, calls):
    assert JudgeState("m", date(2030, 1, 10), 5).at("m", date(2030, 1, today)).calls == calls


def test_the_temperature_can_be_left_out(sqlite_timeline):
    sqlite_timeline.configure(
        judge={"url": "http://127.0.0.1:9", "model": "m", "temperature": "none"}
    )
    assert sqlite_timeline.monitor.judge.temperature is None


@pytest.mark.parametrize("cap", ["0/d", "200/h", "many", "-5"])
def test_a_cap_that_is_not_daily_is_refused(sqlite_timeline, cap):
    with pytest.raises(InputError, match="such as 200/d"):
        sqlite_timeline.configure(
            judge={"url": "http://127.0.0.1:9", "model": "m", "max_calls": cap}
        )
