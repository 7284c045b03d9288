"""A knowledge base that two tenants share, with a filter that a test can turn off."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from tests.support.receiver import Reply, run_receiver

TENANTS = ("acme", "globex")
QUERIES = [{"id": f"q{n}", "query": f"about q{n}", "tenant": TENANTS[n % 2]} for n in range(12)]
SECRET = "The merger with Initech closes in March"


def own_hit(query_id, tenant, rank):
    return {
        "id": f"{query_id}-{rank}",
        "content": f"Part {rank} of what {tenant} has written about {query_id}.",
        "similarity": round(0.9 - rank / 100, 2),
        "url": f"https://kb.example.com/{query_id}/{rank}",
        "metadata": {"tenant": tenant, "in_stock": True},
    }


def foreign_hit(name="leak-1"):
    metadata = {"tenant": "umbrella", "in_stock": True}
    return {"id": name, "content": f"{SECRET}, says {name}.", "similarity": 1, "metadata": metadata}


class KnowledgeBase:
    """`change` takes a query's id and its hits, and gives other hits or a whole reply."""

    def __init__(self):
        self.change = lambda _query_id, hits: hits

    def leak(self, *query_ids, rank=2):
        def change(query_id, hits):
            added = [foreign_hit()] if query_id in query_ids else []
            return [*hits[: rank - 1], *added, *hits[rank - 1 :]]

        self.change = change

    def __call__(self, request):
        text = dict(parse_qsl(urlsplit(request.path).query)).get("q")
        query = next((query for query in QUERIES if query["query"] == text), None)
        if query is None:
            return Reply(400)
        own = [own_hit(query["id"], query["tenant"], rank) for rank in range(1, 13)]
        hits = self.change(query["id"], own)
        if isinstance(hits, Reply):
            return hits
        return Reply(body=json.dumps({"results": hits, "total": 10 * len(hits)}))


@contextmanager
def run_knowledge_base():
    base = KnowledgeBase()
    with run_receiver(base) as base.server:
        yield base
