"""Small made-up collections, and a history kept the way the store keeps it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL
from monitor.model.regression import RuleState
from monitor.model.rule import Rule
from monitor.model.run import History, Run
from monitor.slo.evaluate import accepted_state, evaluate
from monitor.slo.language import parse_expectation
from monitor.slo.regression import RECENT_RUNS

START = datetime(2026, 3, 1, tzinfo=UTC)
FAILED = None
STATE_JSON = TypeAdapter(RuleState)


def judged(relevant, fields=lambda query: {}, texts=None):
    """Judgments from each query's relevant ids, or its grades."""
    queries = [Query(q, (texts or {}).get(q, f"about {q}"), fields(q)) for q in relevant]
    grades = {q: d if isinstance(d, dict) else dict.fromkeys(d, 1) for q, d in relevant.items()}
    return Judgments(tuple(queries), grades)


def collection(size, depth=10, teams=3):
    """Judgments and rankings. Each query has its own documents, relevant at ranks 1, 2 and 4."""
    rankings = {f"q{n}": [f"d{n}x{rank}" for rank in range(depth)] for n in range(size)}
    relevant = {query: [f"d{query[1:]}x{rank}" for rank in (0, 1, 3)] for query in rankings}
    return judged(relevant, lambda query: {"team": f"t{int(query[1:]) % teams}"}), rankings


def spread(rankings, every, start=0):
    """One document in `every`, from all queries and ranks alike."""
    return {
        doc
        for number, ranking in enumerate(rankings.values())
        for rank, doc in enumerate(ranking)
        if (number * 7 + rank + number // every) % every == start
    }


def without(rankings, lost):
    """The rankings once documents are lost: the rest close up, and others fill the end."""
    return {
        query: [
            doc
            for doc in (*ranking, *(f"s{query}y{n}" for n in range(len(ranking))))
            if doc not in lost
        ][: len(ranking)]
        for query, ranking in rankings.items()
    }


def changed(rankings, queries, change):
    return rankings | {query: change(rankings[query]) for query in queries}


def first(count):
    return [f"q{n}" for n in range(count)]


def backwards(ranking):
    return ranking[::-1]


def answers_of(rankings, **earlier):
    """A ranking is a list of ids, FAILED, or a whole answer."""

    def answer(ids):
        if ids is FAILED:
            return Answer(outcome=Outcome.FAILED, reason="HTTP 500")
        return ids if isinstance(ids, Answer) else Answer(tuple(ids))

    return {
        stage: {query: answer(ids) for query, ids in found.items()}
        for stage, found in {**earlier, FINAL: rankings}.items()
    }


def snapshot(run_id, judgments, rankings, **earlier):
    moment = START + timedelta(minutes=run_id)
    return Run(judgments, answers_of(rankings, **earlier), run_id=run_id, started_at=moment)


def regression_rule(measure="ndcg@10", **settings):
    """With an empty measure, the bare rule."""
    return Rule("steady", parse_expectation(f"no_regression({measure})"), **settings)


class Recorded:
    """A monitor with one rule. Run ids have gaps, and the state goes through JSON."""

    def __init__(self, judgments, measure="ndcg@10", **settings):
        self.judgments, self.rule = judgments, regression_rule(measure, **settings)
        self.now = START
        self.runs, self.state, self.depths, self.max_failed = [], None, {}, 0.05
        self.reported = {}

    @property
    def history(self):
        named = self.state.runs if self.state else ()
        older = [run for run in self.runs[:-RECENT_RUNS] if run.run_id in named]
        rule_states = {self.rule.key: self.state} if self.state else {}
        return History((*older, *self.runs[-RECENT_RUNS:]), rule_states)

    def check(self, rankings, **earlier):
        return self._evaluate(rankings, **earlier).statuses[self.rule.key]

    def _evaluate(self, rankings, **earlier):
        answers = answers_of(rankings, **earlier)
        run = Run(
            self.judgments, answers, depths=self.depths, started_at=self.now, reported=self.reported
        )
        return evaluate(run, self.history, [self.rule], max_failed=self.max_failed)

    def store(self, rankings, **earlier):
        """A run that the rule does not see."""
        run = snapshot(3 * len(self.runs) + 2, self.judgments, rankings, **earlier)
        self.runs.append(
            replace(run, depths=self.depths, started_at=self.now, reported=self.reported)
        )
        self.now += timedelta(minutes=1)

    def run(self, rankings, **earlier):
        result = self._evaluate(rankings, **earlier)
        self.store(rankings, **earlier)
        run_id = self.runs[-1].run_id
        if state := result.rule_states.get(self.rule.key):
            self._keep(state.renumbered(lambda run: run or run_id))
        return result.statuses[self.rule.key]

    def verdicts(self, rankings, runs=1, **earlier):
        return {str(self.run(rankings, **earlier).verdict) for _ in range(runs)}

    def learn(self, rankings, **earlier):
        self.verdicts(rankings, 10, **earlier)
        return self

    def accept(self):
        self._keep(accepted_state(self.rule, self.history))

    def _keep(self, state):
        self.state = STATE_JSON.validate_json(STATE_JSON.dump_json(state))
