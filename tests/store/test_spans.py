from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.store import spans
from hpcsimmap.store.format import Shard

RANGES = st.builds(range, st.integers(0, 30), st.integers(0, 30))


@settings(derandomize=True, deadline=None)
@given(RANGES, st.lists(RANGES, max_size=6))
def test_spans_behave_as_sets(wanted, held):
    union = set().union(*held)
    joined = spans.joined(held)
    assert [task for span in joined for task in span] == sorted(union)
    assert len(joined) == sum(task - 1 not in union for task in union)
    assert [task for span in spans.missing(wanted, held) for task in span] == sorted(set(wanted) - union)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 100), st.integers(1, 20))
def test_shards_share_out_every_task_once_and_evenly(task_count, count):
    shares = [Shard(number, count).tasks(task_count) for number in range(1, count + 1)]
    assert [task for share in shares for task in share] == list(range(task_count))
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
