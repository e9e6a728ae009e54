import json

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.errors import InputError
from hpcsimmap.scheduler.job import describe
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store import pieces
from hpcsimmap.store.format import parts_folder
from hpcsimmap.store.reader import Result
from hpcsimmap.store.writer import write_part
from support.toy_job import ToyJob, interrupted


def test_header_and_provenance_come_back(tmp_path):
    result = run_job(ToyJob(), tmp_path / "toy.h5")
    header = result.header
    assert list(header) == ["title", "seed", "names", "inner"]
    assert (header["title"], header["seed"], list(header["names"])) == ("Å toy", 1, ["a", "β"])
    np.testing.assert_array_equal(header["inner"]["grid"], np.eye(2))
    assert (result.kind, result.complete, result.progress) == ("toy", True, "")
    assert result.provenance[0]["versions"]["numpy"] == np.__version__


def test_h5py_alone_sees_named_axes(tmp_path):
    run_job(ToyJob(), tmp_path / "toy.h5")
    with h5py.File(tmp_path / "toy.h5") as file:
        axes = file["tables/even/square"].dims
        assert [axis.label for axis in axes] == ["row", "from", "to"]
        assert [axis[0].name.split("/")[-1] for axis in axes] == ["row", "from", "to"]
        assert json.loads(file["identity"][()])["seed"] == 1


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    held=st.lists(st.builds(range, st.integers(0, 50), st.integers(0, 50)).filter(len), max_size=5),
    asked=st.builds(range, st.integers(0, 20), st.integers(20, 60)),
)
def test_overlapping_parts_read_as_each_task_once_in_order(tmp_path_factory, held, asked):
    path, job = tmp_path_factory.mktemp("parts") / "toy.h5", ToyJob()
    interrupted(job, path, held)
    done = sorted(set().union(*held))
    with pytest.MonkeyPatch.context() as patch, Result(path) as result:
        patch.setattr(pieces, "BLOCK_BYTES", 200)
        assert result.done_count == len(done)
        blocks = list(result.blocks("ragged", ["task", "value"], asked))
        batched = [task for batch in result.batches(tasks=asked) for task in batch]
    assert batched == [task for task in done if task in asked]
    expected = [task for task in batched for _ in range(task % 4)]
    assert [value for block in blocks for value in block["value"]] == [task / 7 for task in expected]
    assert all(0 < len(block["task"]) <= 200 // 16 for block in blocks)
    assert sum(len(set(block["task"])) for block in blocks) == len(set(expected))


def test_rows_are_found_in_a_long_table(tmp_path):
    result = run_job(ToyJob(20_000), tmp_path / "toy.h5")
    for first in (0, 5461, 9999, 19_997):
        expected = ToyJob().run(first, first + 3)["ragged"]
        np.testing.assert_equal(result.read("ragged", tasks=range(first, first + 3)), expected)


def test_no_rows_keep_their_shape(tmp_path):
    result = run_job(ToyJob(), tmp_path / "toy.h5")
    assert result.read("even", tasks=range(60, 70))["square"].shape == (0, 2, 2)
    assert list(result.blocks("absent")) == []


def test_a_reader_keeps_its_view_while_the_job_finishes(tmp_path):
    path, job = tmp_path / "toy.h5", ToyJob()
    interrupted(job, path, [range(10), range(20, 30)])
    result = Result(parts_folder(path))
    assert "20 of 50 tasks (40%)" in result.progress
    run_job(job, path)
    assert list(result.read("even")["task"]) == [*range(10), *range(20, 30)]
    assert result.header["seed"] == 1


def test_a_reader_notices_that_another_job_took_the_file(tmp_path):
    path = tmp_path / "toy.h5"
    result = run_job(ToyJob(), path)
    run_job(ToyJob(seed=2), path, force=True)
    with pytest.raises(InputError, match="changed or removed"):
        result.read("even")


def test_parts_of_another_job_are_not_read(tmp_path):
    path, other = tmp_path / "toy.h5", ToyJob(seed=2)
    interrupted(ToyJob(), path, [range(10)])
    steps = [(range(10, 20), other.run(10, 20))]
    write_part(parts_folder(path) / "part-stray.h5", describe(other).fingerprint, steps)
    assert Result(path).tasks == [range(10)]


def test_a_newer_minor_version_opens_and_a_newer_major_is_refused(tmp_path):
    path = tmp_path / "toy.h5"
    run_job(ToyJob(), path).close()
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = (1, 9)
    with Result(path) as result:
        assert result.complete
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = (2, 0)
    with pytest.raises(InputError, match=r"format 2\.0.*upgrade"):
        Result(path)


def test_what_is_no_result_is_named(tmp_path):
    run_job(ToyJob(), tmp_path / "toy.h5")
    (tmp_path / "cut.h5").write_bytes((tmp_path / "toy.h5").read_bytes()[:-1])
    (tmp_path / "tree.nwk").write_text("(a,b);")
    h5py.File(tmp_path / "other.h5", "w").close()
    for name, cause in {
        "cut.h5": "cut short",
        "tree.nwk": "not a result",
        "other.h5": "not a result",
    }.items():
        with pytest.raises(InputError, match=f"{name} is {cause}"):
            Result(tmp_path / name)
    with pytest.raises(InputError, match=r"absent\.h5: No such file"):
        Result(tmp_path / "absent.h5")
    with pytest.raises(InputError, match="Is a directory"):
        Result(tmp_path)
    with pytest.raises(InputError, match="needs a maps result"):
        Result(tmp_path / "toy.h5").require("maps")


def test_a_header_with_many_names_is_stored_whole(tmp_path):
    names = [f"tip{number}" for number in range(150_000)]

    class Wordy(ToyJob):
        def header(self):
            return {"before": np.arange(200_000), "names": names, "after": np.ones((1000, 4))}

    header = run_job(Wordy(), tmp_path / "toy.h5").header
    assert (header["names"].tolist(), header["after"].shape) == (names, (1000, 4))
