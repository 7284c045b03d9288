"""nginx as a search service that takes no time, so that only its clients are measured."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed.bench import UnavailableError
from benchmarks.speed.inputs import Rankings, write
from tests.support.processes import NotInstalledError, Process, fetch, find_program, free_port

# Under root, some builds look for a group `nobody` that Debian lacks. One process changes no user.
_CONFIG = """
user daemon; daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; keepalive_requests 1000000; default_type application/json;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    map_hash_max_size 262144; map_hash_bucket_size 256;
    map $arg_q $query_id { ~(?<last_word>q[0-9]+)$ $last_word; }
    map $query_id $reply { REPLIES }
    server { listen 127.0.0.1:PORT; return 200 $reply; }
}
"""


@contextmanager
def run_nginx(folder: Path, rankings: Rankings) -> Iterator[str]:
    """Gives its URL. It answers as the stand-in service does to an `http` retriever."""
    try:
        program = find_program("nginx")
    except NotInstalledError:
        raise UnavailableError("nginx is not installed") from None
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    replies = "\n".join(f"{query} '{_reply(ranking)}';" for query, ranking in rankings.items())
    text = _CONFIG.replace("PORT", str(port)).replace("REPLIES", replies)
    command = [program, "-e", "stderr", "-p", folder, "-c", write(folder / "nginx.conf", text)]
    with Process(command, ready=lambda: fetch(f"{url}/find?q=q0")):
        yield url


def _reply(ranking: list[str]) -> str:
    hits = [{"id": doc, "score": 1 / rank} for rank, doc in enumerate(ranking, 1)]
    return json.dumps({"hits": hits})
