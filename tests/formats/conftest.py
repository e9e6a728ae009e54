import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Saves a text under one name, again and again, so that property tests can use it too."""
    path = tmp_path_factory.mktemp("formats") / "birds.txt"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save
