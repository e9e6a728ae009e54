"""The tables, from a file, against numpy and scipy on the whole arrays."""

import numpy as np
import pytest
from scipy import stats

from hpcsimmap.analysis.document.strict_json import render_json
from hpcsimmap.analysis.studies import summarize_study
from hpcsimmap.errors import InputError
from hpcsimmap.store import pieces
from hpcsimmap.store.format import Shard
from hpcsimmap.store.study_layout import WHOLE, Observed, method_table, truth_table
from support.made_up_study import NODES, Behaviour, MadeUpStudy

STUDY = MadeUpStudy(grid=({"tree.tips": 10}, {"tree.tips": 20}), states=("a", "b", "c"), from_prior=True)
TRUTH, RIGHT, NARROW = (
    STUDY.tables[name] for name in (truth_table(1), method_table(1, 0), method_table(1, 1))
)
DONE = ~NARROW["failed"]
HERE = {"condition": "tree.tips=20", "method": "narrow"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return STUDY.save(tmp_path_factory.mktemp("study") / "study.h5")


@pytest.fixture(scope="module")
def summary(path):
    return summarize_study(path, level=0.9, bins=10)


def hits(draws, truth):
    low, high = np.quantile(draws, [0.05, 0.95], axis=1).round(9)
    return (low <= truth) & (truth <= high), high - low


@pytest.mark.parametrize(
    ("variable", "draws", "truth"),
    [
        ("changes:b->a", NARROW["changes"][..., 2], TRUTH["true_changes"][:, 2]),
        ("changes", NARROW["changes"].sum(axis=-1), TRUTH["true_changes"].sum(axis=-1)),
        ("time:c", 1 - NARROW["time"].sum(axis=-1) / WHOLE, 1 - TRUTH["true_time"].sum(axis=-1) / WHOLE),
        ("rate", NARROW["rates"][..., 0], NARROW["true_rates"][:, 0]),
    ],
)
def test_intervals_and_errors(summary, variable, draws, truth):
    draws, truth, n = draws[DONE].astype(float), truth[DONE].astype(float), DONE.sum()
    (inside, width), error = hits(draws, truth), draws.mean(axis=1) - truth
    below, ties = (draws < truth[:, None]).sum(axis=1), (draws == truth[:, None]).sum(axis=1)
    rank = (below + TRUTH["tie_breaker"][DONE] * (ties + 1)) / 41
    wanted = {
        "n": n,
        "failed": 300 - n,
        "coverage": inside.mean(),
        "se": inside.std() / n**0.5,
        "p_value": stats.binomtest(int(inside.sum()), int(n), 0.9, alternative="less").pvalue,
        "rank_coverage": np.mean(np.abs(rank - 0.5) <= 0.45),
        "width": width.mean(),
        "width_se": stats.sem(width),
        "bias": error.mean(),
        "bias_se": stats.sem(error),
        "rmse": np.mean(error**2) ** 0.5,
    }
    (row,) = (summary.rates if variable == "rate" else summary.coverage).where(**HERE, variable=variable)
    assert {name: row[name] for name in wanted} == pytest.approx(wanted, rel=1e-9, abs=0)
    assert row["verdict"] == "low"
    (curve,) = summary.curves.where(**HERE, variable=variable)
    assert (curve["coverage"][89], curve["rank_coverage"][89]) == (row["coverage"], row["rank_coverage"])


def test_differences_are_paired_on_the_replicates_that_both_finished(summary):
    truth = TRUTH["true_changes"].sum(axis=-1)[DONE]
    right, narrow = (hits(rows["changes"].sum(axis=-1)[DONE], truth)[0] * 1.0 for rows in (RIGHT, NARROW))
    (row,) = summary.differences.where(**HERE, baseline="right", variable="changes", measure="coverage")
    assert (row["n"], row["failed"]) == (DONE.sum(), 300 - DONE.sum())
    assert (row["difference"], row["se"]) == pytest.approx(
        (np.mean(narrow - right), stats.sem(narrow - right))
    )


@pytest.mark.parametrize(
    ("target", "sites"), [("root", [0]), ("nodes", slice(NODES)), ("tips", slice(NODES, None))]
)
def test_calibration(summary, target, sites):
    state, shares = TRUTH["site_state"][DONE][:, sites], NARROW["site"][DONE][:, sites].astype(int)
    state, shares = state[state >= 0], shares[state >= 0]
    shares = np.column_stack([shares, WHOLE - shares.sum(axis=1)])
    p, happened = shares / WHOLE, state[:, None] == np.arange(3)
    bins, edges = summary.bins.where(**HERE, target=target, state="b"), np.arange(11) * WHOLE // 10
    for column, values, statistic in (
        ("n", p, "count"),
        ("predicted", p, "mean"),
        ("observed", happened, "mean"),
    ):
        wanted = stats.binned_statistic(shares[:, 1], values[:, 1] * 1.0, statistic, edges).statistic
        np.testing.assert_allclose(bins[column], wanted)
    squares, right, sure = (p - happened) ** 2, p.argmax(axis=1) == state, p.max(axis=1) >= 0.95
    assert summary.calibration.where(**HERE, target=target)["brier"] == pytest.approx(squares.mean(axis=0))
    (row,) = summary.predictions.where(**HERE, target=target)
    assert [row[name] for name in ("sites", "brier", "confidence", "accuracy", "sure", "sure_accuracy")] == (
        pytest.approx(
            [len(p), squares.mean(), p.max(axis=1).mean(), right.mean(), sure.mean(), right[sure].mean()]
        )
    )


def test_verdicts_tell_a_right_method_from_a_wrong_one(summary):
    # Each of the three tables is a false alarm at most once in 100.
    assert set(summary.coverage.where(method="right")["verdict"]) == {"ok"}
    for table in (summary.ranks, summary.predictions):
        assert set(table.where(method="right")["verdict"]) == {"pass"}
        assert "fail" in table.where(method="narrow")["verdict"]
    assert summary.ranks.where(**HERE, variable="log_likelihood")["verdict"] == ["fail"]
    assert set(summary.ranks["threshold"]) == {0.01 / 24}


def test_failures_are_counted_in_every_table(summary):
    for name in (
        "methods",
        "coverage",
        "rates",
        "curves",
        "ranks",
        "predictions",
        "calibration",
        "differences",
    ):
        assert set(getattr(summary, name).where(**HERE)["failed"]) == {300 - DONE.sum()}
    (row,) = summary.failures
    assert (row["method"], row["failed"], row["reason"]) == (
        "narrow",
        sum(summary.methods["failed"]),
        "made to fail",
    )


def test_the_size_of_blocks_changes_nothing(summary, path, monkeypatch):
    monkeypatch.setattr(pieces, "BLOCK_BYTES", 150_000)
    again = summarize_study(path, level=0.9, bins=10)
    for name in ("coverage", "predictions", "bins", "differences"):
        for ours, theirs in zip(getattr(summary, name), getattr(again, name), strict=True):
            assert ours == pytest.approx(theirs, nan_ok=True, abs=1e-7)
    assert render_json(again.ranks) == render_json(summary.ranks)


def test_a_shard_counts_only_its_own_replicates(tmp_path):
    part = summarize_study(STUDY.save(tmp_path / "part.h5", shard=Shard(1, 3)))
    assert sum(part.methods.where(method="right")["n"]) == 200
    assert "200 of 600" in part.progress


def test_predictive_check(tmp_path):
    study = MadeUpStudy(methods={"yours": Behaviour()}, observed=Observed(25, [26, 24]))
    parsimony, first, _ = summarize_study(study.save(tmp_path / "check.h5")).predictive
    truth = study.tables[truth_table(0)]
    assert (parsimony["p_value"], parsimony["verdict"]) == (2 / 301, "fail")
    assert parsimony["high"] == np.quantile(truth["parsimony"], 0.975, method="inverted_cdf")
    assert first["p_value"] == pytest.approx(2 * (np.sum(truth["tip_counts"][:, 0] >= 26) + 1) / 301)
    assert first["verdict"] == "pass"


@pytest.mark.parametrize(
    "options", [{"level": 95}, {"level": np.nan}, {"bins": 0}, {"bins": 2.5}, {"bins": 10**9}]
)
def test_bad_options_are_named(path, options):
    with pytest.raises(InputError, match=next(iter(options))):
        summarize_study(path, **options)
