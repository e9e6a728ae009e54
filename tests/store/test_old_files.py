"""Results as each format version wrote them. Never rewrite or remove one: add a folder."""

import json
from pathlib import Path

import pytest

from hpcsimmap.store.format import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("fixtures")


def test_the_current_version_has_its_files():
    assert (FIXTURES / "{}.{}".format(*FORMAT_VERSION)).is_dir()


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("*/*.h5")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_an_old_result_gives_the_figures_that_it_always_gave(user, path):
    (user.folder / "old.h5").write_bytes(path.read_bytes())
    found = user.json("summary old.h5")
    assert found["progress"]["complete"]
    for table, rows in json.loads(path.with_name("expected.json").read_text())[path.stem].items():
        for row, expected in zip(found[table], rows, strict=True):
            assert {column: row[column] for column in expected} == pytest.approx(expected)
