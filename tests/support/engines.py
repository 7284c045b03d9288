"""Real Meilisearch and Chroma servers on loopback."""

import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import (
    Process,
    fetch,
    fetch_json,
    find_program,
    free_port,
    scratch_folder,
    wait_for,
)

CHROMA_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"


@contextmanager
def run_meilisearch():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [find_program("meilisearch"), "--no-analytics", "--http-addr", f"127.0.0.1:{port}"]
    with (
        scratch_folder() as folder,
        Process(command, ready=lambda: fetch(f"{url}/health"), cwd=folder),
    ):
        yield url


def change_meilisearch(url, path, body, method="POST"):
    """Makes a change, such as adding to `/indexes/NAME/documents`, and waits until it is done."""
    task = f"{url}/tasks/{fetch_json(url + path, body, method=method)['taskUid']}"
    wait_for(lambda: fetch_json(task)["finishedAt"], "Meilisearch's task", timeout=120)
    assert fetch_json(task)["status"] == "succeeded", fetch(task)


@contextmanager
def run_chroma():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    program = find_program(str(Path(sys.executable).with_name("chroma")), "chroma")
    with scratch_folder() as folder:
        command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", port]
        with Process(command, ready=lambda: fetch(f"{url}/api/v2/heartbeat"), cwd=folder):
            yield url
