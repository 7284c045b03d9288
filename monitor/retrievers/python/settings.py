"""Settings of the `python` retriever."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from monitor.model.judgments import Judgments
from monitor.retrievers.base import Retriever, RetrieverSettings, Use
from monitor.retrievers.placeholders import Template
from monitor.retrievers.python.processes import Launch, PythonRetriever
from monitor.settings import ConfigPath, Duration

_REFERENCE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def _reference(text: str) -> str:
    if not _REFERENCE.fullmatch(text) or text.partition(":")[0].endswith(".py"):
        raise ValueError("write module:attribute, such as search:retriever for search.py")
    return text


class PythonSettings(RetrieverSettings):
    """A function, or a LangChain, LlamaIndex or Haystack retriever."""

    type: Literal["python"] = "python"
    object: Annotated[str, AfterValidator(_reference)]
    """`module:attribute`."""
    folder: ConfigPath = Field(Path(), validate_default=True)
    """Where the module is imported from, and runs. By default the config's folder."""
    args: dict[str, Template] = Field({}, repr=False)
    """More keyword arguments for each call."""
    concurrency: int = Field(1, ge=1, le=64)
    """The number of processes, each making one call at a time."""
    start_timeout: Duration = timedelta(minutes=2)
    """For importing the module, which may load a model."""

    def templates(self) -> Any:
        return ["{{query}}", "{{k}}", "{{vector}}" if self.embed else "", self.args]

    def check(self, judgments: Judgments) -> list[str]:
        faults = super().check(judgments)
        # Only the top module is looked for: finding one inside it would run the user's code.
        module = re.split(r"[.:]", self.object)[0]
        if not (PathFinder.find_spec(module, [str(self.folder)]) or find_spec(module)):
            faults.append(f"there is no {module}.py in {self.folder}, and no such package")
        return faults

    @asynccontextmanager
    async def open(self, use: Use) -> AsyncIterator[Retriever]:
        launch = Launch(self.object, self.folder, self.start_timeout, self.timeout)
        retriever = PythonRetriever(launch, self.args, use)
        try:
            yield retriever
        finally:
            await retriever.close()
