import errno
import fcntl
from dataclasses import replace

import numpy as np
import pytest

from hpcsimmap.errors import InputError
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store import lock, saver
from hpcsimmap.store.format import Shard, job_file, part_files, parts_folder
from hpcsimmap.store.reader import Result
from support.results import assert_holds
from support.toy_job import ToyJob, interrupted, logged_tasks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "toy.h5"


@pytest.fixture
def job(tmp_path):
    return ToyJob(log=tmp_path / "log")


def assert_finished(path, task_count=50, seed=1):
    assert_holds(path, ToyJob(seed=seed).run(0, task_count))
    assert list(path.parent.iterdir()) == [path]


def test_a_resume_runs_only_what_is_missing(path, job):
    interrupted(job, path, [range(5, 20), range(30, 40)])
    (parts_folder(path) / "half-written.tmp").write_text("x")
    (parts_folder(path) / "lock").write_text("process 1 on a lost node")
    assert len(run_job(job, path).provenance) == 2
    assert logged_tasks(job.log) == [*range(5), *range(20, 30), *range(40, 50)]
    assert_finished(path)


def test_a_finished_result_is_left_alone(path, job):
    run_job(ToyJob(), path)
    before = path.stat()
    run_job(job, path, force=True)
    assert not job.log.exists()
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_more_tasks_extend_a_result(path, job):
    run_job(ToyJob(30), path)
    assert run_job(job, path).task_count == 50
    assert logged_tasks(job.log) == list(range(30, 50))
    assert_finished(path)


def test_an_extension_that_is_interrupted_shows_old_and_new_work(path):
    run_job(ToyJob(30), path)
    interrupted(ToyJob(), path, [range(30, 35)])
    assert (Result(path).done_count, Result(path).task_count) == (35, 50)


@pytest.mark.parametrize("smaller", [{"job": ToyJob(30)}, {"job": ToyJob(), "shard": Shard(1, 2)}])
def test_asking_for_less_drops_nothing_unless_forced(path, smaller):
    run_job(ToyJob(), path)
    with pytest.raises(InputError, match="does not ask for"):
        run_job(output=path, **smaller)
    assert_finished(path)
    assert run_job(output=path, force=True, **smaller).done_count < 50


@pytest.mark.parametrize("finished", [True, False])
def test_another_job_needs_force(path, finished):
    interrupted(ToyJob(), path, [range(10)])
    if finished:
        run_job(ToyJob(), path)
    with pytest.raises(InputError, match="another job, which differs in seed;"):
        run_job(ToyJob(seed=2), path)
    assert Result(path).done_count == (50 if finished else 10)
    run_job(ToyJob(seed=2), path, force=True)
    assert_finished(path, seed=2)


def test_force_keeps_the_old_result_until_the_new_one_is_whole(path):
    run_job(ToyJob(), path)
    with pytest.raises(InputError, match="a bad tree"):
        run_job(ToyJob(seed=2, fault="input"), path, force=True)
    assert_finished(path)


def test_a_file_that_is_no_result_is_kept(tmp_path):
    (tmp_path / "tree.nwk").write_text("(a,b);")
    with pytest.raises(InputError, match="It is kept"):
        run_job(ToyJob(), tmp_path / "tree.nwk")
    with pytest.raises(InputError, match="not an ordinary file"):
        run_job(ToyJob(), tmp_path, force=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["(a,b);"]


def test_a_link_is_written_through(path, tmp_path):
    (tmp_path / "link.h5").symlink_to(path)
    run_job(ToyJob(), tmp_path / "link.h5")
    assert_finished(path)


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
@pytest.mark.parametrize("zeroed", [False, True])
def test_a_damaged_part_is_redone(path, job, kept, zeroed):
    interrupted(job, path, [range(20), range(20, 50)])
    part = part_files(path)[0]
    content = part.read_bytes()
    part.write_bytes(content[: int(kept * len(content))].ljust(len(content) * zeroed, b"\0"))
    run_job(job, path)
    assert logged_tasks(job.log) == list(range(20))
    assert_finished(path)


def test_parts_outlive_the_loss_of_their_job_file(path, job):
    interrupted(job, path, [range(20)])
    job_file(path).write_bytes(b"")
    with pytest.raises(InputError, match="another job"):
        run_job(replace(job, seed=2), path)
    run_job(job, path)
    assert logged_tasks(job.log) == list(range(20, 50))


def test_a_second_job_is_refused(path, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0.1)
    with lock.locked(path), pytest.raises(InputError, match=r"another job \(process \d+ on "):
        run_job(ToyJob(), path, force=True)


def test_a_file_system_without_locks_is_usable(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.warns(UserWarning, match="no locks"):
        run_job(ToyJob(), path)
    assert_finished(path)


def test_parts_are_folded_so_that_files_stay_few(path, monkeypatch):
    monkeypatch.setattr(saver, "FOLD", 3)
    monkeypatch.setattr(saver, "SAVE_BYTES", 0)
    fingerprint = interrupted(ToyJob(), path, [])
    saving = saver.Saver(path, fingerprint, rank=0, checkpoint=lambda: None)
    for task in range(0, 34, 2):
        saving.add(range(task, task + 1), ToyJob().run(task, task + 1), seconds=0)
    assert len(part_files(path)) == 5  # 17 is 122 in base 3
    assert list(Result(path).read("even")["task"]) == list(range(0, 34, 2))


def test_work_is_saved_before_five_seconds_of_it_are_waiting(path):
    saving = saver.Saver(path, interrupted(ToyJob(), path, []), rank=0, checkpoint=lambda: None)
    for task in range(7):
        saving.add(range(task, task + 1), ToyJob().run(task, task + 1), seconds=1.5)
    assert Result(path).done_count == 6


def test_a_column_that_changes_type_is_not_cast_in_silence(path):
    class Fickle(ToyJob):
        def run(self, start, stop):
            tasks = np.arange(start, stop)
            return {"rows": {"task": tasks, "count": (tasks * 1000).astype(np.int64 if start else np.uint8)}}

    with pytest.raises(RuntimeError, match="rows/count"):
        run_job(Fickle(), path)
