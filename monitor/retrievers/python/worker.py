"""The process in which the user's code runs: `python -m ... module:attribute folder`."""

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from monitor.retrievers.python.adapters import Call, Search, adapt

_BULKY = {"embedding", "sparse_embedding", "blob"}


def main(reference: str, folder: str) -> None:
    # Standard input is the socket to the daemon, which the user's code must not read.
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    search: Search

    def load() -> None:
        nonlocal search
        os.chdir(folder)
        sys.path.insert(0, folder)
        # The user's code may have a module of the same name as our package.
        for name in [name for name in sys.modules if name.partition(".")[0] == "monitor"]:
            del sys.modules[name]
        search = adapt(pkgutil.resolve_name(reference))

    def answer(line: bytes) -> Any:
        result = search(Call(**json.loads(line)))
        return loop.run_until_complete(_awaited(result)) if _is_async(result) else result

    print(_outcome(load), file=answers)
    for line in calls:
        print(_outcome(partial(answer, line)), file=answers)
    _end()


def _is_async(result: Any) -> bool:
    return inspect.isawaitable(result) or inspect.isasyncgen(result)


async def _awaited(result: Any) -> Any:
    return [hit async for hit in result] if inspect.isasyncgen(result) else await result


def _outcome(work: Callable[[], Any]) -> str:
    try:
        return json.dumps({"result": work()}, default=_plain, skipkeys=True)
    except BaseException as error:
        message = f"{type(error).__name__}: {error}".removesuffix(": ")
        retryable = isinstance(error, ConnectionError | TimeoutError)
        return json.dumps({"error": message, "retryable": retryable})


def _plain(value: Any) -> Any:
    """An object as JSON, under the names that its attributes have in Python."""
    if hasattr(value, "node") and hasattr(value, "score"):  # LlamaIndex
        node = value.node
        ids = {"id": node.node_id, "node_id": node.node_id, "ref_doc_id": node.ref_doc_id}
        return ids | {"text": node.get_content(), "metadata": node.metadata, "score": value.score}
    if hasattr(value, "columns") and hasattr(value, "to_dict"):  # a data frame
        return value.to_dict("records")
    if hasattr(value, "tolist"):  # numpy and torch
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif isinstance(value, Iterable) and not hasattr(type(value), "model_fields"):
        return value.decode(errors="replace") if isinstance(value, bytes) else list(value)
    else:
        names = [name for name in getattr(value, "__dict__", ()) if not name.startswith("_")]
    return {name: getattr(value, name) for name in names if name not in _BULKY} or str(value)


def _end_with_parent(parent: int) -> None:
    """A call that hangs must not outlive a daemon that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    _end()


def _end() -> None:
    """Also ends the threads and children of the user's code."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
