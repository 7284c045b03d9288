"""A diagnosis in plain text."""

from monitor.diagnosis.findings import Diagnosis


def describe(diagnosis: Diagnosis) -> list[str]:
    return [diagnosis.sentence]
