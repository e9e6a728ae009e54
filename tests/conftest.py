import os

import pytest
from hypothesis import settings

from support.workspace import Workspace

# Tests run side by side, and the matrices are tiny.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def user(tmp_path):
    return Workspace(tmp_path)
