import pytest

from tests.support.judgment_files import by_text, load, refusal
from tests.support.needs import need_module

TEAMS = "practitioner/"
CHORUS = TEAMS + "quepid-chorus/Broad_Query_Set_"


@pytest.mark.parametrize(
    ("name", "topics", "queries", "judgments"),
    [
        ("nfcorpus", None, 323, 12334),
        ("robust04-topics-only/topics.robust04.txt", None, 250, 0),
        ("trec-dl19/topics.dl19-passage.txt", None, 43, 0),
        ("nfcorpus/queries.jsonl", None, 3237, 0),
        ("scifact", None, 300, 339),
        ("cacm-anserini/qrels.cacm.txt", "topics.cacm.txt", 52, 796),
        ("trec-dl19/qrels.dl19-passage.txt", "topics.dl19-passage.txt", 43, 9260),
        (
            "msmarco-dev/qrels.msmarco-passage.dev-subset.txt",
            "topics.msmarco-passage.dev-subset.txt",
            6980,
            7437,
        ),
        ("trec_eval-10/qrels.test", "../robust04-topics-only/topics.robust04.txt", 3, 3681),
        ("esci-opensearch/esci_us_judgments.json", "esci_us_queryset.json", 150, 6678),
        (TEAMS + "hello-ltr/ltr_movies_judgements_max.txt", None, 10, 71),
        (TEAMS + "llamaindex/pg_eval_dataset.json", None, 40, 40),
        (TEAMS + "opensearch-srw/ImportJudgments.json", None, 4, 40),
        (TEAMS + "opensearch-srw/art_judgments.json", None, 27, 1080),
        (CHORUS + "individual_ratings.csv", None, 135, 3188),
        (CHORUS + "rated.csv", None, 135, 3668),
        (CHORUS + "unrated.csv", None, 135, 6),
        (TEAMS + "rag-claude-cookbook/retrieval_dataset.csv", None, 100, 192),
        (TEAMS + "rag-strata-yaml/golden.yaml", None, 8, 12),
        (TEAMS + "rag-vais/ground_truth.csv", None, 100, 100),
        (TEAMS + "rank-eval-wellcome/rank_eval.json", None, 5, 5),
        (TEAMS + "rre-chorus/Notebook_Computers_rre.json", None, 2, 120),
        (TEAMS + "rre-sease/ratings_example.json", None, 6, 9),
    ],
)
def test_a_public_set_loads_whole(data, name, topics, queries, judgments):
    loaded = load(data / name, queries=topics and (data / name).parent / topics).judgments
    assert (len(loaded.queries), sum(map(len, loaded.grades.values()))) == (queries, judgments)
    assert all(query.text == query.text.strip() != "" for query in loaded.queries)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hello-ltr/ltr_movies_judgements_max.txt", "hello-ltr/quepid_movies_judgements_max.csv"),
        ("rag-vais/ground_truth.csv", "rag-vais/ground_truth.xlsx"),
    ],
)
def test_two_exports_of_one_set_agree(data, one, other):
    need_module("python_calamine")
    assert by_text(load(data / TEAMS / one)) == by_text(load(data / TEAMS / other))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cisi/CISI.REL", "nothing is relevant"),
        ("trec-dl19/runs/bm25.top1000.txt.gz", "run file"),
        ("trec_eval-10/results.trunc", "run file"),
        ("ranx/run.json", "looks like a run"),
        ("nfcorpus/corpus.jsonl.gz", "documents, not queries"),
    ],
)
def test_a_file_that_holds_no_judgments_is_named_for_what_it_is(data, name, cause):
    assert cause in refusal(data / name).message
