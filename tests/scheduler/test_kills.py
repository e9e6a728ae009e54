"""A quick version of benchmarks/cluster/faults.py."""

import random
import sys

import pytest

from benchmarks.cluster.faults import Victim
from support.processes import TOY
from support.results import assert_holds
from support.toy_job import ToyJob


@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks through /proc")
def test_a_job_that_is_killed_at_random_moments_ends_with_the_same_rows(tmp_path):
    command = [*TOY, "--tasks", "600", "--seconds", "0.01", "--log", "log"]
    kills = Victim(command, 600, longest_life=2).torment(tmp_path, 6, random.Random(1))
    assert kills
    assert max(kill.lost_tasks for kill in kills) < 50  # the toy job saves after each step of 0.1 s
    assert_holds(tmp_path / "out.h5", ToyJob().run(0, 600))
