import os
import re
import resource
import signal
import sys
from pathlib import Path

import pytest

from hpcsimmap.cli.main import main
from hpcsimmap.scheduler.estimate import estimate
from hpcsimmap.scheduler.launcher import usable_cores
from hpcsimmap.store.format import part_files
from hpcsimmap.store.reader import Result
from support.processes import HPCSIMMAP, TOY, finish, run, start, wait_until
from support.results import assert_holds
from support.toy_job import ToyJob

ENDLESS = ["run", "coverage", "--replicates", 10**7, "-o", "long.h5"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGUSR1"])
def test_a_signal_saves_and_exits_with_75(name):
    done = run(TOY, "--fault", name, "--fault-at", 30)
    assert done.returncode == 75
    assert done.stderr.splitlines()[-2] == f"hpcsimmap: stopped by {name}"
    assert 0 < Result("toy.h5").done_count <= 30


def test_a_signal_does_not_wait_for_a_long_task():
    job = start(TOY, "--seconds", 1000)
    wait_until(Path("toy.h5.parts/job.h5").exists)
    job.terminate()
    assert finish(job).returncode == 75
    assert not list(Path().iterdir())


def test_n_all_uses_every_core():
    done = run(HPCSIMMAP, "run", "tips", "--replicates", 10, "-n", "all")
    assert done.returncode == 0, done.stderr
    assert Result("tips.h5").provenance[0]["ranks"] == usable_cores()


def test_ctrl_c_reaches_the_ranks_that_n_started():
    job = start(HPCSIMMAP, *ENDLESS, "-n", 2, start_new_session=True)
    wait_until(Path("long.h5.parts/job.h5").exists)
    os.killpg(job.pid, signal.SIGINT)
    done = finish(job)
    assert (done.returncode, done.stdout, done.stderr.count("stopped")) == (75, "", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process of its parent's death")
def test_killing_the_command_ends_the_ranks_that_n_started():
    job = start(HPCSIMMAP, *ENDLESS, "-n", 2)
    wait_until(Path("long.h5.parts/job.h5").exists)
    job.kill()
    assert finish(job).returncode == -signal.SIGKILL  # the pipes close only when every rank has gone


@pytest.mark.parametrize(("limit", "where"), [(1000, "job.h5"), (30_000, "part-"), (150_000, "toy.h5:")])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(limit, where):
    def small_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    if where == "toy.h5:":  # how large the parts grow depends on timing, so they are written first
        run(TOY, "--tasks", 3000, "--defer-merge")
    done = run(TOY, "--tasks", 3000, "--seconds", 1e-4, preexec_fn=small_quota)
    assert done.returncode == 1
    assert re.search(f"error: .*{where}.* free some space", done.stderr), done.stderr
    assert "Traceback" not in done.stderr
    assert not list(Path().rglob("*.tmp"))
    assert ("3,000 of 3,000 tasks are saved" in done.stderr) == (where == "toy.h5:")
    assert run(TOY, "--tasks", 3000).returncode == 0
    assert_holds("toy.h5", ToyJob().run(0, 3000))


def test_copies_that_mpi_does_not_connect_stop_with_the_remedy():
    def copy(rank, *arguments):
        return run(TOY, *arguments, env={**os.environ, "SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": rank})

    first, second = copy("0"), copy("1")
    assert first.returncode == 2
    assert "srun --mpi=pmi2" in first.stderr
    assert (second.stderr, list(Path().iterdir())) == ("", [])
    assert copy("1", "-n", 1).stdout == "finished\n"


def test_one_process_does_not_load_mpi():
    done = run([sys.executable, "-X", "importtime", *TOY[1:]])
    assert "h5py" in done.stderr
    assert "mpi4py" not in done.stderr


def test_a_deferred_merge_leaves_a_readable_result():
    assert run(TOY, "--defer-merge").stdout == ""
    assert part_files(Path("toy.h5"))
    assert Result("toy.h5").complete


def test_a_shard_without_an_output_gets_its_own_name():
    assert run(TOY, "--shard", "2/5").returncode == 0
    assert_holds("toy.shard-2-of-5.h5", ToyJob().run(10, 20))


def test_a_dry_run_writes_nothing():
    done = run(TOY, "--dry-run", "-n", 2)
    assert "core-hours" in done.stdout
    assert not list(Path().iterdir())


def test_the_estimate_of_disk_follows_the_rows(monkeypatch):
    monkeypatch.setattr("hpcsimmap.scheduler.estimate.SAMPLE_SECONDS", 0.2)
    job = ToyJob(10**9, grain=68)  # the period of its rows
    each = 40 + 1.5 * 17  # "even" and "ragged"; "rare" adds 2 to 3 bytes
    assert each < estimate(job, range(10**9)).byte_count / 10**9 < each + 4


@pytest.mark.parametrize("option", [["-n", "0"], ["-n", "two"], ["--shard", "0/3"], ["--shard", "4/3"]])
def test_bad_options_are_usage_errors(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "tips", *option])
    assert repr(option[1]) in capsys.readouterr().err


def test_n_mistaken_for_the_number_of_maps_starts_nothing(capsys):
    assert main(["run", "tips", "-n", "1000000"]) == 2
    assert "not maps or replicates" in capsys.readouterr().err
