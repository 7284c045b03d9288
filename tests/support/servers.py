"""Real servers on loopback, as fixtures. The files beside this one hold plain context managers."""

import pytest

from tests.support.alertmanager import run_alertmanager
from tests.support.needs import missing
from tests.support.opensearch import beir_index, run_opensearch
from tests.support.postgres import run_postgres
from tests.support.processes import NotInstalledError, fetch
from tests.support.receiver import run_receiver
from tests.support.solr import run_solr


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A server that is not installed skips the test that wanted it, or fails it in CI."""
    try:
        return (yield)
    except NotInstalledError as error:
        missing(error)


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(scope="session")
def postgres():
    """Shared by all tests. One that stops the server starts its own with `run_postgres`."""
    with run_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """A new, empty database."""
    return postgres.create_database()


@pytest.fixture(scope="session")
def opensearch_url():
    with run_opensearch() as url:
        yield url


@pytest.fixture(scope="session")
def nfcorpus_index(opensearch_url):
    """The name of a read-only index. `beir_index` makes one that a test may damage."""
    with beir_index(opensearch_url, "nfcorpus") as name:
        fetch(f"{opensearch_url}/{name}/_block/write", method="PUT")
        yield name


@pytest.fixture(scope="session")
def nfcorpus_url(opensearch_url, nfcorpus_index):
    """The read-only index's URL, to which `/_search` is added."""
    return f"{opensearch_url}/{nfcorpus_index}"


@pytest.fixture(scope="session")
def solr():
    with run_solr() as server:
        yield server


@pytest.fixture
def receiver():
    with run_receiver() as server:
        yield server


@pytest.fixture
def alertmanager(receiver):
    """Passes its notifications on to `receiver`."""
    with run_alertmanager(receiver.url) as server:
        yield server
