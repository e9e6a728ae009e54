import pytest

from support.workspace import Workspace


@pytest.fixture
def user(tmp_path):
    return Workspace(tmp_path)
