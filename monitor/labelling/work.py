"""What a model is to grade: the pairs still open, on which scale, and a sample to check it by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from monitor.config.models import Monitor
from monitor.labelling.agreement import choose_sample
from monitor.labelling.labels_file import LabelsFile, is_labels_file, read_labels
from monitor.labelling.model import Scale
from monitor.labelling.pool import Item, depths
from monitor.labelling.scale import scale_of
from monitor.labelling.sightings import Pair, Returned, sightings
from monitor.model.errors import InputError
from monitor.model.judgments import is_relevant


@dataclass(frozen=True)
class Work:
    """`items` are still to grade. `sample` gives already judged ones their grades."""

    items: Sequence[Item]
    sample: Mapping[Item, float]
    scale: Scale


def still_open(items: Sequence[Item], monitor: Monitor, file: LabelsFile) -> list[Item]:
    """Less those that are judged, and those that this model was asked and did not grade."""
    grades, labels = monitor.judgments.grades, file.labels(monitor.judgments)
    done = {label.pair for label in labels if label.graded or label.model == file.model}
    return [i for i in items if i.pair not in done and i.doc_id not in grades[i.query_id]]


def trusted_grades(monitor: Monitor) -> dict[Pair, float]:
    """The monitor's judgments, less those that `judge` wrote: a model always agrees with itself."""
    judgments = monitor.judgments
    grades = {(q, doc): g for q, graded in judgments.grades.items() for doc, g in graded.items()}
    for path in filter(is_labels_file, monitor.judgment_files):
        for label in read_labels(path, judgments):
            if label.graded and label.model is not None:
                grades.pop(label.pair, None)
    return grades


def choose_scale(monitor: Monitor, given: Sequence[float]) -> Scale:
    relevant_from = monitor.judgments.relevant_from
    grades = sorted(set(given)) or scale_of(trusted_grades(monitor).values(), relevant_from)
    if len({is_relevant(grade, relevant_from) for grade in grades}) < 2:
        raise InputError("the scale needs a grade that counts as relevant, and one that does not")
    return Scale(grades, relevant_from)


def judged_sample(monitor: Monitor, returned: Returned, size: int) -> dict[Item, float]:
    """Judged results that were returned, and so resemble those to be graded."""
    judgments, trusted = monitor.judgments, trusted_grades(monitor)
    seen = sightings(monitor, returned.runs, depths(monitor)).pairs.keys() & trusted.keys()
    documents = returned.documents(doc for _, doc in seen)
    readable = {doc for doc, found in documents.items() if found.title or found.text}
    grades = {pair: trusted[pair] for pair in seen if pair[1] in readable}
    return {
        Item(q, judgments.query(q).text, doc, documents[doc].title, documents[doc].text): grades[
            q, doc
        ]
        for q, doc in choose_sample(grades, judgments.relevant_from, size)
    }
