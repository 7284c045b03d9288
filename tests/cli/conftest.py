import pytest

from tests.support.asking import open_desk


@pytest.fixture
def desk(tmp_path):
    with open_desk(tmp_path) as desk:
        yield desk
