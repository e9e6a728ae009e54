"""Real ranks. HPCSIMMAP_TEST_MPIEXEC chooses the launcher, and with it the MPI library."""

import os
import signal
import sys
from pathlib import Path

import pytest

from hpcsimmap.store.format import part_files
from hpcsimmap.store.reader import Result
from support.processes import HPCSIMMAP, MPIEXEC, TOY, finish, on_ranks, run, start, wait_until
from support.results import assert_holds, stored_tables
from support.toy_job import ToyJob, logged_tasks


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_all_ranks_work_and_no_task_runs_twice():
    done = run(on_ranks(3, TOY), "--tasks", 200, "--seconds", 0.01, "--log", "log")
    assert (done.returncode, done.stdout) == (0, "finished\n")
    assert_holds("toy.h5", ToyJob().run(0, 200))
    assert sorted(logged_tasks(Path("log"))) == list(range(200))
    assert len({line.split()[1] for line in Path("log").read_text().splitlines()}) == 3


def test_more_ranks_than_tasks():
    assert run(on_ranks(3, TOY), "--tasks", 1).returncode == 0
    assert_holds("toy.h5", ToyJob().run(0, 1))


def test_one_two_and_three_ranks_give_the_same_study():
    for ranks in (1, 2, 3):
        done = run(on_ranks(ranks, HPCSIMMAP), "run", "coverage", "--replicates", 30, "-o", f"{ranks}.h5")
        assert done.returncode == 0, done.stderr
        assert Result(f"{ranks}.h5").provenance[0]["ranks"] == ranks
        assert_holds(f"{ranks}.h5", stored_tables("1.h5"))


def test_a_script_runs_a_job_on_every_rank():
    script = (
        "from hpcsimmap.scheduler.running import run_job; from support.toy_job import ToyJob\n"
        "for count in 20, 50: assert run_job(ToyJob(count), 'toy.h5').done_count == count"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    assert run(on_ranks(2, [sys.executable, "-c", script]), env=environment).returncode == 0
    assert Result("toy.h5").provenance[-1]["ranks"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["bad.toml"], "colour"), (["tips", "--colour"], "unrecognized"), (["tips", "-n", 5], "leave out -n")],
)
def test_a_mistake_is_named_once(arguments, message):
    Path("bad.toml").write_text("colour = 1")
    done = run(on_ranks(2, HPCSIMMAP), "run", *arguments)
    assert (done.returncode, done.stderr.count("error:")) == (2, 1)
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_ranks_with_different_jobs_are_stopped():
    done = run([*MPIEXEC, "-n", "1", *TOY, ":", "-n", "1", *TOY, "--tasks", "9"])
    assert (done.returncode, done.stderr.count("rank 1 has another job")) == (2, 1)


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("raise", 1, "raised ZeroDivisionError"),
        ("exit", 1, "raised SystemExit"),
        ("SIGUSR1", 75, "stopped by"),
    ],
)
def test_a_fault_on_one_rank_ends_the_job_with_one_message_and_saves_the_rest(fault, status, message):
    arguments = ["--tasks", 100, "--seconds", 0.005]
    done = run(on_ranks(2, TOY), *arguments, "--fault", fault, "--fault-at", 60)
    assert (done.returncode, done.stderr.count(message)) == (status, 1)
    saved = Result("toy.h5").done_count
    assert f"{saved} of 100 tasks are saved" in done.stderr
    assert run(TOY, "--tasks", 100, "--log", "log").returncode == 0
    assert len(logged_tasks(Path("log"))) == 100 - saved < 100
    assert_holds("toy.h5", ToyJob().run(0, 100))


def test_a_rank_stuck_in_a_task_cannot_hold_up_a_failed_job():
    stuck = ["--tasks", "2", "--seconds", "1000"]
    failing = ["--tasks", "2", "--seconds", "1", "--fault", "input", "--fault-at", "-1"]
    done = run(
        [*MPIEXEC, "-n", "1", *TOY, *stuck, ":", "-n", "1", *TOY, *failing],
        env={**os.environ, "TOY_GRACE": "1"},
    )
    assert (done.returncode, done.stderr.count("a bad tree")) == (2, 1)


def test_a_crash_on_one_rank_ends_the_job_and_does_not_block_its_resume():
    crashed = run(
        on_ranks(2, TOY), "--tasks", 100, "--seconds", 0.005, "--fault", "SIGKILL", "--fault-at", 80
    )
    assert crashed.returncode != 0
    assert run(TOY, "--tasks", 100).returncode == 0
    assert_holds("toy.h5", ToyJob().run(0, 100))


def test_a_signal_to_the_launcher_saves_and_stops():
    job = start(on_ranks(2, TOY), "--tasks", 100_000, "--seconds", 0.01)
    wait_until(lambda: part_files(Path("toy.h5")))
    job.send_signal(signal.SIGUSR1)
    done = finish(job)
    assert (done.returncode, done.stderr.count("stopped by SIGUSR1")) == (75, 1)


def test_sixteen_ranks_on_one_machine_give_the_same_rows():
    assert run(on_ranks(16, TOY), "--tasks", 300, "--seconds", 0.01).returncode == 0
    assert_holds("toy.h5", ToyJob().run(0, 300))
