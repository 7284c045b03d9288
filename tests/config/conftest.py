from textwrap import dedent, indent

import pytest

from monitor.config.load import load_config
from monitor.model.errors import InputError

JUDGMENTS = """\
- {id: q1, query: reset password, relevant: [a, b, c], template: account}
- {id: q2, query: refund, relevant: [d, e, f], template: billing}
"""
RETRIEVER = 'retriever: {type: http, url: "http://127.0.0.1:1/s", params: {q: "{{query}}"}}'


class Folder:
    """Writes configs. The monitor's own lines start at line 5, and the top-level ones follow."""

    def __init__(self, path):
        self.path = path
        self.config = path / "monitor.yaml"
        self.write("judgments.yaml", JUDGMENTS)

    def write(self, name, text):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(dedent(text))
        return self.path / name

    def compose(self, monitor="", top="", retriever=RETRIEVER):
        lines = ["judgments: judgments.yaml", retriever or "#", *dedent(monitor).splitlines()]
        body = indent("\n".join(line for line in lines if line), "    ")
        return self.write(self.config.name, f"monitors:\n  - name: help\n{body}\n{dedent(top)}")

    def load(self, monitor="", top="", retriever=RETRIEVER, **options):
        return load_config(self.compose(monitor, top, retriever), **options)

    def monitor(self, monitor="", top="", retriever=RETRIEVER):
        return self.load(monitor, top, retriever).monitors[0]

    def problems(self, path=None):
        with pytest.raises(InputError) as caught:
            load_config(path or self.config)
        return [str(p).replace(f"{self.path}/", "") for p in caught.value.problems]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
