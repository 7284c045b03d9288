"""Per-query scores as tables and as JSON, for `check` and `score`."""

from collections.abc import Mapping
from math import isnan, nan

import numpy as np

from monitor.cli.output import NOTHING, number, print_line, print_table, printable
from monitor.model.judgments import Judgments
from monitor.model.measure import TOP_SCORE, Floats, Measure
from monitor.scoring.answers import ceilings
from monitor.scoring.statistics import distribution
from monitor.text import truncate

Scores = Mapping[Measure, Floats]

_FLOOR = 0.5
_WORST_SHOWN = 5


def scores_as_json(
    judgments: Judgments, scores: Scores, means: Mapping[Measure, float]
) -> dict[str, object]:
    """A score that was not measured is absent."""
    names = [str(measure) for measure in scores]
    rows = zip(judgments.query_ids, *(values.tolist() for values in scores.values()), strict=True)
    per_query = {
        query_id: {name: value for name, value in zip(names, row, strict=True) if not isnan(value)}
        for query_id, *row in rows
    }
    return {
        "measures": {str(measure): mean for measure, mean in means.items()},
        "per_query": {query_id: row for query_id, row in per_query.items() if row},
    }


def mean_ceilings(judgments: Judgments, measures: tuple[Measure, ...]) -> dict[Measure, float]:
    """NaN for a measure that scores no query, or has no ceiling."""
    best = ceilings(judgments, measures)
    return {m: float(np.nanmean(v)) if np.isfinite(v).any() else nan for m, v in best.items()}


def print_measures(judgments: Judgments, scores: Scores) -> None:
    best = mean_ceilings(judgments, tuple(scores))
    print_line()
    print_table(
        ["measure", "mean", "median", "min", f"under {_FLOOR}", "ceiling"],
        [[m, *_figures(m, values), score_text(m, best[m])] for m, values in scores.items()],
    )


def score_text(measure: Measure, value: float) -> str:
    is_whole = measure.is_count and measure.kind != TOP_SCORE and not 0 < value < 1
    return number(value, 1) if is_whole else number(value)


def _figures(measure: Measure, values: Floats) -> list[str]:
    summary = distribution(values, floors=(_FLOOR,))
    if summary is None:
        return [NOTHING] * 4
    figures = summary.mean, summary.quantiles[0.5], summary.quantiles[0]
    under = NOTHING if measure.is_count else f"{summary.under[_FLOOR]:.1%}"
    return [*(score_text(measure, figure) for figure in figures), under]


def print_worst_queries(judgments: Judgments, scores: Scores, lead: Measure) -> None:
    """The queries lowest on `lead`, with ties going to those lowest on the other measures."""
    shown = [lead, *(measure for measure in scores if measure != lead)][:4]
    order = np.lexsort([scores[measure] for measure in reversed(shown)])[:_WORST_SHOWN]
    worst = [position for position in order if scores[lead][position] < 1]
    if worst:
        print_line()
        print_table(
            ["worst queries", *map(str, shown)],
            [
                [query_label(judgments, judgments.query_ids[position])]
                + [score_text(measure, scores[measure][position]) for measure in shown]
                for position in worst
            ],
        )


def query_label(judgments: Judgments, query_id: str) -> str:
    return id_and_text(query_id, judgments.query(query_id).text)


def id_and_text(query_id: str, text: str) -> str:
    return truncate(printable(query_id if text in ("", query_id) else f"{query_id}: {text}"), 60)
