import pytest
from hypothesis import settings

from tests.support.clouds import isolate_from_clouds
from tests.support.needs import missing
from tests.support.processes import DATA

_METADATA_SERVER = isolate_from_clouds()

pytest_plugins = ["tests.support.servers", "tests.support.databases"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public test data."""
    if not DATA.is_dir():
        missing("the test data (RETRIEVAL_MONITOR_TEST_DATA)")
    return DATA


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on test names, and archives hold the time at which they were made."""
    return argname if isinstance(val, bytes) else None
