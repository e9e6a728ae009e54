import pytest

from hpcsimmap.cli.main import main
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store.format import Shard
from hpcsimmap.store.reader import Result
from support.results import assert_holds
from support.toy_job import ToyJob, interrupted


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shards(job, numbers, count):
    return [
        str(run_job(job, f"{job.seed}-{number}.h5", shard=Shard(number, count)).path) for number in numbers
    ]


@pytest.mark.parametrize(("task_count", "count"), [(50, 3), (2, 4)])
def test_shards_in_any_order_merge_to_the_whole(task_count, count):
    job = ToyJob(task_count)
    files = shards(job, range(count, 0, -1), count)
    assert f"shard {count}/{count}" in Result(files[0]).progress
    assert main(["merge", *files, files[0], "-o", "whole.h5"]) == 0
    assert_holds("whole.h5", job.run(0, task_count))
    whole = Result("whole.h5")
    assert (whole.complete, len(whole.provenance), whole.header["title"]) == (True, count + 1, "Å toy")
    assert run_job(ToyJob(60), "whole.h5").complete


def test_missing_and_unfinished_shards_are_named(tmp_path, capsys):
    interrupted(ToyJob(), tmp_path / "late.h5", [range(30, 33)], Shard(4, 5))
    assert main(["merge", *shards(ToyJob(), [1, 3], 5), "late.h5.parts", "-o", "whole.h5"]) == 2
    expected = "27 of 50 tasks are not done; missing shards: 2/5, 5/5; unfinished: late.h5."
    assert expected in capsys.readouterr().err
    assert not list(tmp_path.glob("whole*"))


def test_a_foreign_shard_is_named_even_when_it_comes_first(capsys):
    files = [*shards(ToyJob(seed=2), [1], 3), *shards(ToyJob(), [2, 3], 3)]
    assert main(["merge", *files, "-o", "whole.h5"]) == 2
    assert "2-1.h5 (differing in seed)" in capsys.readouterr().err


def test_parts_are_merged_in_place(tmp_path):
    interrupted(ToyJob(), tmp_path / "toy.h5", [range(20), range(20, 50)])
    assert main(["merge", "toy.h5"]) == 0
    assert_holds("toy.h5", ToyJob().run(0, 50))
    assert [path.name for path in tmp_path.iterdir()] == ["toy.h5"]
