"""Judgments written to a temporary folder and loaded from it."""

import json
import zipfile

import pytest

from monitor.judgments.load import load_judgments
from monitor.judgments.settings import FileSource
from monitor.model.errors import InputError


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def load(*paths, need_text=True, **settings):
    return load_judgments(
        [FileSource(path=p, **settings).source() for p in paths], need_text=need_text
    )


def by_text(loaded):
    return {query.text: loaded.judgments.grades[query.id] for query in loaded.judgments.queries}


def notes(loaded):
    return "\n".join(note.message for note in loaded.notes)


def refusal(*paths, **settings):
    with pytest.raises(InputError) as caught:
        load(*paths, **settings)
    return caught.value.problems[0]


def write_workbook(path, sheets, merged=""):
    """A minimal xlsx file. Each sheet maps cell names such as A1 to text or numbers."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbered = list(enumerate(sheets, 1))
    names = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in numbered)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{office}/worksheet" Target="worksheets/sheet{n}.xml"/>'
        for n, _ in numbered
    )
    root = f'<Relationship Id="r0" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{names}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, name in numbered:
            cells = "".join(_cell(*item) for item in sheets[name].items())
            sheet = f"<worksheet><sheetData><row>{cells}</row></sheetData>{merges}</worksheet>"
            book.writestr(f"xl/worksheets/sheet{n}.xml", sheet)
    return path


def _cell(name, value):
    if isinstance(value, str):
        return f'<c r="{name}" t="inlineStr"><is><t>{value}</t></is></c>'
    return f'<c r="{name}"><v>{value}</v></c>'
