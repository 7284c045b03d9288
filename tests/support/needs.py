"""Outside things that tests need: skipped when missing locally, but a failure in CI."""

import importlib
import os

import pytest

from tests.support.processes import OFFLINE


def missing(what):
    if os.environ.get("CI") == "true" and not OFFLINE:
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        missing(f"the Python package {name}")
