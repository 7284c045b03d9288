"""A collection's judgments, written in each format that is read."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson
import pyarrow.parquet

from benchmarks.speed.inputs import Collection, text_of, write
from benchmarks.speed.prose import Prose
from tests.support.judgment_files import write_workbook


def write_every_format(folder: Path, collection: Collection) -> dict[str, Path]:
    grades, entries = collection.grades, collection.entries()
    rows = [(query, doc, grade) for query in grades for doc, grade in grades[query].items()]

    def lines(header: str, line: str) -> str:
        return header + "".join(line.format(*row, text=text_of(row[0])) for row in rows)

    def each(entry: Callable[[str, dict[str, int]], Any]) -> list[Any]:
        return [entry(text_of(query), judged) for query, judged in grades.items()]

    def rated(judged: dict[str, int], key: str, grade_key: str = "rating") -> list[Any]:
        return [{key: doc, grade_key: grade} for doc, grade in judged.items()]

    contents = {
        "native.yaml": "".join(
            f"- query: {e['query']}\n  relevant: {e['relevant']}\n" for e in entries
        ),
        "native.json": entries,
        "native.jsonl": "".join(orjson.dumps(entry).decode() + "\n" for entry in entries),
        "table.csv": lines("query,docid,rating\n", "{text},{1},{2}\n"),
        "trec.txt": collection.qrels(),
        "ranklib.txt": lines("", "{2} qid:{0} # {1} {text}\n"),
        "ranx.json": grades,
        "quepid.json": {
            "case_name": "made up",
            "queries": each(lambda q, j: {"query_text": q, "ratings": rated(j, "doc_id")}),
        },
        "rre.json": {
            "queries": each(
                lambda q, j: {
                    "placeholders": {"$query": q},
                    "relevant_documents": {doc: {"gain": grade} for doc, grade in j.items()},
                }
            )
        },
        "rank_eval.json": {
            "requests": each(lambda q, j: {"params": {"query": q}, "ratings": rated(j, "_id")})
        },
        "workbench.json": {
            "judgmentRatings": each(lambda q, j: {"query": q, "ratings": rated(j, "docId")})
        },
        "llamaindex.json": {
            "queries": {query: text_of(query) for query in grades},
            "relevant_docs": {query: list(judged) for query, judged in grades.items()},
        },
        "vertex.json": each(
            lambda q, j: {"queryEntry": {"query": q, "targets": rated(j, "uri", "score")}}
        ),
    }
    paths = {name: write(folder / name, content) for name, content in contents.items()}

    beir = folder / "beir"
    write(beir / "qrels" / "test.tsv", lines("query-id\tcorpus-id\tscore\n", "{0}\t{1}\t{2}\n"))
    write(
        beir / "queries.jsonl",
        "".join(f'{{"_id": "{q}", "text": "{text_of(q)}"}}\n' for q in grades),
    )
    table = [("query", "docid", "rating"), *((text_of(q), doc, grade) for q, doc, grade in rows)]
    cells = {
        f"{c}{n}": v for n, row in enumerate(table, 1) for c, v in zip("ABC", row, strict=True)
    }
    records = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    paths["table.parquet"] = write_rows(folder / "table.parquet", records)
    return paths | {"beir/": beir, "table.xlsx": write_workbook(folder / "t.xlsx", {"A": cells})}


def write_passage_files(folder: Path, queries: int, seed: int) -> list[Path]:
    """A golden set as RAGAS saves it, with two passages for each question."""
    prose = Prose(seed)
    rows = [
        {
            "user_input": text_of(f"q{number}"),
            "reference_contexts": [prose.text(600), prose.text(600)],
            "reference": prose.text(200),
        }
        for number in range(queries)
    ]
    return [write_rows(folder / f"passages.{kind}", rows) for kind in ("jsonl", "csv", "parquet")]


def write_rows(path: Path, rows: list[dict[str, Any]]) -> Path:
    """As CSV, JSON Lines or Parquet, by the file's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".jsonl":
        path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return path
