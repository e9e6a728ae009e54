from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hpcsimmap as hs
from hpcsimmap.data.plan import Plan, Subject
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.mapping import drawing, job
from hpcsimmap.mapping.job import MapJob
from hpcsimmap.models import build_model
from hpcsimmap.scheduler.running import run_job
from hpcsimmap.store import maps_reader
from hpcsimmap.store.format import Shard
from hpcsimmap.store.maps_layout import join_blocks
from hpcsimmap.store.reader import Result
from support.processes import HPCSIMMAP, on_ranks, run
from support.results import assert_holds, stored_tables
from support.workspace import EXAMPLES


@pytest.fixture
def small_tasks(monkeypatch):
    monkeypatch.setattr(job, "CHANGES_IN_A_TASK", 300)


def plan_of(models=("ER",), rates="bayes", trees=2, maps=61, classes=1, traits=("habitat", "activity")):
    sample = hs.read_trees(EXAMPLES / "trees.nwk")[:trees]
    table = hs.read_traits(EXAMPLES / "traits.csv", sample[0])
    subjects = [
        Subject(t, tuple(build_model(name, t.states, rate_classes=classes) for name in models), rates)
        for t in map(table.__getitem__, traits)
    ]
    return Plan(sample, subjects, maps, seed=5)


@pytest.mark.usefixtures("small_tasks")
@pytest.mark.parametrize("rates", ["bayes", "ml"])
def test_a_task_is_the_same_whatever_ran_before_it(rates):
    plan = plan_of(["ER", "ARD"], rates, trees=1, traits=["activity"])
    whole = MapJob(plan)
    assert whole.task_count > 2
    alone = [MapJob(plan).run(task, task + 1) for task in range(whole.task_count)]
    np.testing.assert_equal(join_blocks(alone), whole.run(0, whole.task_count))


@pytest.mark.usefixtures("small_tasks")
def test_rates_are_inferred_once_for_all_the_chunks_of_a_tree(monkeypatch):
    calls = []
    monkeypatch.setattr(job, "infer", lambda *a, **k: calls.append(1) or drawing.infer(*a, **k))
    chunked = MapJob(plan_of())
    chunked.run(0, chunked.task_count)
    assert chunked.task_count > len(calls) == 4


@pytest.mark.usefixtures("small_tasks")
@pytest.mark.parametrize(("models", "classes"), [(["ER", "ARD"], 1), (["ER"], 2)])
def test_stored_maps_agree_with_the_tips_and_each_has_its_own_rates(tmp_path, monkeypatch, models, classes):
    monkeypatch.setattr(maps_reader, "PAGE", 3)
    plan = plan_of(models, classes=classes, traits=["activity"])
    run_job(MapJob(plan), tmp_path / "maps.h5")
    trait, tips = hs.load_maps(tmp_path / "maps.h5")["activity"], plan.subjects[0].trait
    assert len(trait) == 61
    assert np.bincount(trait.tree_numbers).tolist() == [0, 30, 31]
    drawn = []
    for maps in trait.blocks():
        order = [tips.tips.index(tip) for tip in maps.tree.tip_labels]
        np.testing.assert_array_equal(maps.node_probabilities[maps.tree.tips], tips.likelihood[order])
        last = maps.rates.take(np.array([len(maps) - 1]))
        assert hs.log_likelihood(maps.tree, tips, last) == pytest.approx(last.log_likelihood[0])
        drawn += maps.rates.log_likelihood.tolist()
    kept = [value for each in trait.inferences if each.rates for value in each.rates.log_likelihood]
    assert sorted(drawn) == sorted(kept)
    assert len(set(drawn)) > 50


@pytest.mark.usefixtures("small_tasks")
def test_a_trait_gets_the_same_maps_with_or_without_others(tmp_path):
    both = plan_of()
    for name, plan in (("both", both), ("one", replace(both, subjects=both.subjects[1:]))):
        run_job(MapJob(plan), tmp_path / name)
    one, other = (hs.load_maps(tmp_path / name)["activity"] for name in ("both", "one"))
    np.testing.assert_array_equal(one.dwell, other.dwell)


@pytest.mark.usefixtures("small_tasks")
def test_part_of_a_job_is_summarised_and_resumes_to_the_same_result(user):
    whole, part = user.folder / "whole.h5", user.folder / "part.h5"
    run_job(MapJob(plan_of()), whole)
    run_job(MapJob(plan_of()), part, shard=Shard(2, 5))
    assert 0 < len(hs.load_maps(part)["habitat"]) < 61
    assert "tasks" in user.says("summary part.h5")
    run_job(MapJob(plan_of()), part)
    assert_holds(part, stored_tables(whole))


def test_ranks_share_one_trait_on_one_tree_and_change_nothing(user):
    arguments = "map large_tree.nwk large_traits.csv --trait habit --rates ml --maps 30000"
    user.output(arguments)
    done = run(on_ranks(2, HPCSIMMAP), *arguments.split(), "-o", "two.h5", cwd=user.folder)
    assert done.returncode == 0, done.stderr
    assert Result(user.folder / "two.h5").task_count > 1
    assert_holds(user.folder / "two.h5", stored_tables(user.folder / "maps.h5"))


@pytest.mark.parametrize("options", ["--prior-shape 2 --root 0.3,0.7", "--rates q.csv", "--model ER,ARD"])
def test_a_result_can_run_itself_again(user, options):
    user.write("q.csv", "0,0.03\n0.01,0")
    user.output(
        f"map trees.nwk traits.csv --trait activity --thin 13 --maps 20 --summary-tree tree.nwk {options}"
    )
    first = Result(user.folder / "maps.h5")
    assert hs.replay(first.path, user.folder / "again.h5").identity == first.identity
    assert_holds(user.folder / "again.h5", stored_tables(first.path))


@pytest.mark.parametrize(
    "change",
    [
        "--seed 2",
        "--maps 21",
        "--root 0.4,0.6",
        "--model ARD",
        "--rates ml",
        "--prior-shape 1",
        "--unit-lengths",
    ],
)
def test_a_result_of_other_settings_is_not_replaced(user, change):
    user.table(x="aaabbb")
    assert user.output("map six.nwk six.csv --maps 20") == user.output("map six.nwk six.csv --maps 20")
    assert "another job" in user.error(f"map six.nwk six.csv --maps 20 {change}")


def test_a_result_of_other_data_is_not_replaced(user):
    user.table(x="aaabbb")
    user.output("map six.nwk six.csv --maps 20")
    user.table(x="aaabba")
    assert "differs in traits" in user.error("map six.nwk six.csv --maps 20")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=6).filter(lambda w: sum(w) > 0), st.integers(1, 2000))
def test_models_share_all_the_maps_to_within_one(weights, count):
    weights = np.array(weights) / sum(weights)
    shares = drawing.share_maps(weights, count, Stream(count))
    assert sum(shares) == count
    assert np.abs(shares - weights * count).max() < 1 + 1e-9


def test_a_single_map_goes_to_each_model_as_often_as_its_weight_says():
    """Within 4.5 standard errors: a false alarm once in 50,000."""
    weights, stream = np.array([0.2, 0.7, 0.1]), Stream(1)
    mean = np.mean([drawing.share_maps(weights, 1, stream) for _ in range(2000)], axis=0)
    assert (np.abs(mean - weights) < 4.5 * np.sqrt(weights * (1 - weights) / 2000)).all()
