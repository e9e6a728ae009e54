"""Whole studies. Each statistical test states its false-alarm rate."""

import numpy as np
import pytest

import hpcsimmap as hs
from hpcsimmap.jobs.faulty import too_fast
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.studies.study_file import load_study
from support.processes import HPCSIMMAP, on_ranks, run
from support.results import assert_holds, stored_tables

BASE = {
    "replicates": 20,
    "tree": {"process": "yule", "tips": 40},
    "truth": {"states": 2, "rate": 1},
    "method": {"known": {"rates": "true", "maps": 20}},
}


def summary_of(tmp_path, **changes):
    return hs.summarize_study(hs.run_study(BASE | changes, tmp_path / "study.h5"))


def replicates(count, **changes):
    condition = load_study(BASE | changes).conditions[0]
    return [condition.draw(Stream(number)) for number in range(count)]


def test_rank_calibration_passes_the_posterior_and_fails_wrong_methods(tmp_path):
    """A false alarm once in 100."""
    prior = {"mean": 1, "shape": 2}
    methods = {
        "bayes": {"rates": "bayes", "prior": prior, "maps": 50},
        "ml": {"rates": "ml", "maps": 50},
        "wrong": {"function": too_fast, "options": {**prior, "model": "ER", "factor": 1.2}, "maps": 50},
    }
    ranks = summary_of(tmp_path, replicates=2000, truth={"states": 2, "prior": prior}, method=methods).ranks
    assert set(ranks.where(verdict="fail")["method"]) == {"ml", "wrong"}
    assert "log_likelihood" in ranks.where(method="bayes", verdict="pass")["variable"]


def test_the_coverage_study_has_the_known_figures(tmp_path):
    """The references are from a separate program. Within 4 standard errors: a false alarm once in 4,000."""
    methods = {
        "empirical": {"rates": "ml"},
        "mcmc": {"rates": "bayes", "prior": {"mean": "ml", "rate": 2}},
        "known": {"rates": "true"},
    }
    summary = summary_of(tmp_path, replicates=1000, tree={"process": "yule", "tips": 100}, method=methods)
    for row, reference in zip(summary.coverage.where(variable="changes"), (0.811, 0.935, 0.957), strict=True):
        assert abs(row["coverage"] - reference) < 4 * (reference * (1 - reference) / 1000) ** 0.5
    assert abs(row["truth"] - 24.3) < 4 * 6.2 / 1000**0.5


@pytest.mark.parametrize(
    "changes",
    [
        {"tree": {"process": "birth-death", "tips": 40, "death": 0.5, "sampling": 0.3}},
        {"tree": {"process": "coalescent", "tips": 40}, "observe": {"hidden_share": 0.25}},
        {"observe": {"hidden_clade": 0.2}, "truth": {"states": 4, "model": "ordered", "rate": 2}},
        {"truth": {"states": ["x", "y"], "rate_classes": 2, "prior": {"mean": 2}}},
    ],
)
def test_the_true_rates_are_calibrated_in_any_design(tmp_path, changes):
    """Two verdicts at 1% in each of four designs would alarm too often, so the bar is 1e-4 for each."""
    summary = summary_of(tmp_path, replicates=400, **changes)
    assert not len(summary.failures)
    assert min(summary.coverage["rank_p_value"]) * len(summary.coverage) > 1e-4
    assert min(summary.predictions["p_value"]) * len(summary.predictions) > 1e-4


def test_what_is_observed():
    """Within 5 standard errors: a false alarm once in a million."""
    for replicate in replicates(10, observe={"hidden_by_state": {"b": 1}}):
        hidden = replicate.node_states[replicate.tree.tips] == 1
        np.testing.assert_array_equal(replicate.trait.missing, hidden)
    wrong = [
        r.trait.likelihood.argmax(axis=1) != r.node_states[r.tree.tips]
        for r in replicates(200, observe={"misscored": 0.1})
    ]
    assert abs(np.mean(wrong) - 0.1) < 5 * 0.3 / 8000**0.5
    noise = [
        np.log(r.tree.length[1:] / r.history.tree.length[1:])
        for r in replicates(100, observe={"length_noise": 0.5})
    ]
    assert abs(np.std(noise) - 0.5) < 5 * 0.5 / (2 * 7800) ** 0.5


def test_a_fast_clade_adds_changes_that_the_true_rates_do_not_expect(tmp_path):
    truth = {"states": 2, "rate": 1, "fast_clade": {"share": 0.4, "factor": 20}}
    assert summary_of(tmp_path, replicates=50, truth=truth).coverage.where(variable="changes")["verdict"] == [
        "low"
    ]


def test_adding_a_method_or_replicates_changes_nothing_that_was_there(tmp_path):
    hs.run_study(BASE, tmp_path / "grown.h5", replicates=7)
    hs.run_study(BASE, tmp_path / "grown.h5")
    hs.run_study(BASE, tmp_path / "whole.h5")
    assert_holds(tmp_path / "grown.h5", stored_tables(tmp_path / "whole.h5"))
    hs.run_study(BASE | {"method": {"ml": {"rates": "ml"}, **BASE["method"]}}, tmp_path / "two.h5")
    np.testing.assert_equal(
        stored_tables(tmp_path / "two.h5")["condition_0.method_1"],
        stored_tables(tmp_path / "whole.h5")["condition_0.method_0"],
    )


def test_a_failed_replicate_is_counted_with_its_reason(tmp_path):
    def fickle(tree, trait, n, seed):
        return [[-1, 1], [1, -1]] if seed.key[2] % 4 else 1 / 0

    summary = summary_of(tmp_path, method={"fickle": {"function": fickle}})
    assert {(row["n"], row["failed"]) for row in summary.coverage} == {(15, 5)}
    assert summary.failures["reason"] == ["ZeroDivisionError: division by zero"]


def test_plug_ins_and_tree_files_run_under_mpi_and_replay_from_the_result_alone(user):
    user.write(
        "mine.py",
        "import hpcsimmap as hs\n"
        "def method(tree, trait, n, seed, model): return hs.fit(tree, trait, model)\n"
        "def process(tree, states, seed): return hs.simulate(tree, [[-2, 2], [1, -1]], seed=seed)\n",
    )
    user.write(
        "study.toml",
        'replicates = 6\ntree = { file = "trees.nwk", height = 1 }\n'
        'truth = { states = 2, function = "mine.py:process" }\nmethod.mine.function = "mine.py:method"\n'
        '[grid]\n"method.mine.options.model" = ["ER", "ARD"]',
    )
    done = run(on_ranks(2, HPCSIMMAP), "run", "study.toml", cwd=user.folder)
    assert done.returncode == 0, done.stderr
    assert [row["n"] for row in user.json("summary study.h5")["methods"]] == [6, 6]
    for name in ("mine.py", "trees.nwk", "study.toml"):
        (user.folder / name).unlink()
    hs.replay(user.folder / "study.h5", user.folder / "again.h5")
    assert_holds(user.folder / "again.h5", stored_tables(user.folder / "study.h5"))


def test_plug_ins_may_share_what_they_know_of_a_replicate_and_keep_a_log(user):
    user.write(
        "mine.py",
        "import hpcsimmap as hs\n"
        "Q, latest, log = [[-1, 1], [1, -1]], [None], open('mine.log', 'w')\n"
        "def process(tree, states, seed): latest[0] = tree; return hs.simulate(tree, Q, seed=seed)\n"
        "def oracle(tree, trait, n, seed): print(tree is latest[0], file=log); return Q\n",
    )
    user.write(
        "study.toml",
        'replicates = 50\ntree = { process = "yule", tips = 10 }\n'
        'truth = { states = 2, function = "mine.py:process" }\nmethod.mine.function = "mine.py:oracle"',
    )
    assert run(HPCSIMMAP, "run", "study.toml", cwd=user.folder).returncode == 0
    assert user.read("mine.log") == "True\n" * 50
