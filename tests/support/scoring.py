"""Small judged sets, answers and rules for the tests of scoring and verdicts."""

import numpy as np

from monitor.judgments.load import load_judgments
from monitor.judgments.runs import read_run
from monitor.judgments.settings import FileSource
from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL
from monitor.model.rule import Rule
from monitor.model.run import History, Run
from monitor.slo.evaluate import evaluate
from monitor.slo.language import parse_expectation

FAILED = Answer(outcome=Outcome.FAILED, reason="HTTP 500")


def judged(*relevant, fields=None):
    """Queries q1, q2 and so on. Each has its grades, or a string of one-letter relevant ids."""
    ids = [f"q{number}" for number in range(1, len(relevant) + 1)]
    queries = map(Query, ids, (f"text of {i}" for i in ids), fields or [{}] * len(ids))
    grades = (each if isinstance(each, dict) else dict.fromkeys(each, 1) for each in relevant)
    return Judgments(tuple(queries), dict(zip(ids, grades, strict=True)))


def answered(*rankings):
    """Answers to q1, q2 and so on, each an Answer or a string of one-letter ids."""
    return {
        f"q{number}": ranking if isinstance(ranking, Answer) else Answer(tuple(ranking))
        for number, ranking in enumerate(rankings, 1)
    }


def rule(text, **settings):
    return Rule(text, parse_expectation(text), **settings)


def result_of(a_rule, judgments, *rankings, latencies=()):
    timed = {FINAL: np.array(latencies, float)} if latencies else {}
    run = Run(judgments, {FINAL: answered(*rankings)}, timed)
    return evaluate(run, History(), [a_rule]).statuses[a_rule.key]


def read_judgments(path, **settings):
    return load_judgments([FileSource(path=path, **settings).source()], need_text=False).judgments


def read_answers(path):
    return {query: Answer(tuple(ids)) for query, ids in read_run(path).items()}
