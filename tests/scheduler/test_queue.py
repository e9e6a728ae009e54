import heapq

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.scheduler.queue import TaskQueue
from hpcsimmap.store import spans


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.builds(range, st.integers(0, 300), st.integers(0, 300)), max_size=4).map(spans.joined),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(1, 400),
)
def test_every_task_is_handed_out_once_in_order(todo, ranks, grain, wanted):
    queue = TaskQueue(todo, ranks, grain)
    batches = iter(lambda: queue.take(wanted), range(0))
    assert [task for batch in batches for task in batch] == [task for span in todo for task in span]


def test_a_grain_is_split_only_when_there_are_too_few_to_go_round():
    assert TaskQueue([range(1000)], ranks=4, grain=10).take(1) == range(10)
    assert TaskQueue([range(10)], ranks=4, grain=10).take(1) == range(1)


def test_ranks_of_unequal_speed_finish_together():
    speeds = np.linspace(500, 1000, 16)  # tasks a second
    queue = TaskQueue([range(200_000)], len(speeds), grain=1)
    free = [(0.0, speed) for speed in speeds]
    while batch := queue.take(int(5 * free[0][1])):
        heapq.heapreplace(free, (free[0][0] + len(batch) / free[0][1], free[0][1]))
    assert max(free)[0] < 1.01 * 200_000 / speeds.sum()
