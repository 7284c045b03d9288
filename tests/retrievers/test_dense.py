"""A real embedding model and pgvector on SciFact. It downloads the model, and takes minutes."""

import gzip
import json
import os

import numpy as np
import pytest

from monitor.config.load import load_config
from monitor.cycle.check import check
from tests.support.needs import need_module
from tests.support.retrieving import embeddings, serving

pytestmark = [
    pytest.mark.skipif(
        os.environ.get("RETRIEVAL_MONITOR_TEST_DENSE") != "1",
        reason="set RETRIEVAL_MONITOR_TEST_DENSE=1 to run it",
    ),
    pytest.mark.timeout(3600),
]

MODEL = "Xenova/all-MiniLM-L6-v2"
LONGEST_INPUT = 256
TREC_NAMES = {
    "ndcg@10": "ndcg_cut_10",
    "precision@3": "P_3",
    "recall@10": "recall_10",
    "mrr@10": "recip_rank",
}
CONFIG = """
monitors:
  - name: dense
    judgments: {judgments}
    measures: [ndcg@10, precision@3, recall@10, mrr@10]
    rules: [ndcg@10 >= 0.6]
    retriever:
      type: sql
      url: {database}
      statement: SELECT id FROM docs ORDER BY v <=> {{{{vector}}}}::vector LIMIT {{{{k}}}}
      embed: {{url: "{model}/v1", model: minilm, timeout: 2m}}
"""


@pytest.fixture
def embed():
    download = need_module("huggingface_hub").hf_hub_download
    onnx = need_module("onnxruntime")
    tokenizers = need_module("tokenizers")
    tokenizer = tokenizers.Tokenizer.from_file(download(MODEL, "tokenizer.json")).compile()
    options = onnx.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnx.InferenceSession(download(MODEL, "onnx/model.onnx"), options)
    truncation = tokenizers.Truncation(max_length=LONGEST_INPUT)

    def mean_pooled(text):
        ids = np.array([tokenizer.encode(text, padding=None, truncation=truncation).ids], np.int64)
        masks = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, {"input_ids": ids, **masks})[0][0].mean(axis=0).tolist()

    return mean_pooled


@pytest.fixture
def database(data, embed, postgres_url):
    with (
        need_module("psycopg").connect(postgres_url) as connection,
        gzip.open(data / "scifact" / "corpus.jsonl.gz") as corpus,
    ):
        connection.execute("CREATE EXTENSION vector; CREATE TABLE docs (id text, v vector(384))")
        for document in map(json.loads, corpus):
            vector = embed(f"{document['title']} {document['text']}")
            connection.execute("INSERT INTO docs VALUES (%s, %s)", [document["_id"], str(vector)])
    return postgres_url


async def test_a_dense_retrievers_scores_equal_trec_evals(data, embed, database, tmp_path):
    async with serving(embeddings(embed)) as model:
        config = CONFIG.format(judgments=data / "scifact", database=database, model=model.url)
        (tmp_path / "monitor.yaml").write_text(config)
        plan = load_config(tmp_path / "monitor.yaml")
        (report,) = (await check(plan, plan.monitors, record=False)).values()
    judgments = plan.monitors[0].judgments
    qrels = {q: {d: int(g) for d, g in grades.items()} for q, grades in judgments.grades.items()}
    run = {
        query: {doc: -float(rank) for rank, doc in enumerate(answer.ids)}
        for query, answer in report.run.answers[""].items()
    }
    oracle = need_module("pytrec_eval").RelevanceEvaluator(qrels, set(TREC_NAMES.values()))
    wanted = oracle.evaluate(run)
    scores = {str(measure): values for measure, values in report.scores.items()}
    assert len(wanted) == 300
    for name, trec_name in TREC_NAMES.items():
        theirs = [wanted[query][trec_name] for query in judgments.query_ids]
        assert scores[name].tolist() == pytest.approx(theirs, abs=1e-9)
        print(f"{name} {scores[name].mean():.4f}")
    assert [result.verdict for result in report.statuses.values()] == ["pass"]
