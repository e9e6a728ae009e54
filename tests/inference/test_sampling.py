"""Each comparison has a false-alarm rate of 1e-6, and there are under 1,000: one in 1,000 for the file."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hpcsimmap as hs
from support import oracle
from support.cases import MATRICES, TREES, awkward_tips, simulated, star, trait_of, yule

ALARM = 1e-6
ER = oracle.rate_matrix([[0, 1], [1, 0]])
MODERATE = [name for name in MATRICES if name != "stiff"]


def counts_agree(counts, probabilities):
    seen, expected = np.bincount(counts, minlength=len(probabilities)), probabilities * len(counts)
    if seen[expected < 1e-7].any():
        return False
    common = expected >= 30
    cells = [np.r_[column[common], column[~common].sum()] for column in (seen, expected)]
    if cells[1][-1] < 30:
        cells = [np.r_[column[:-2], column[-2:].sum()] for column in cells]
    return len(cells[0]) == 1 or stats.chisquare(*cells).pvalue > ALARM


def distribution_is_right(maps, tips, Q):
    off_diagonal = ~np.eye(len(Q), dtype=bool)
    first_kind = np.arange(Q.size).reshape(Q.shape) == 1
    return all(
        counts_agree(
            maps.changes[:, counted].sum(axis=1),
            oracle.distribution_of_changes(maps.tree, tips, Q, counted, 64),
        )
        for counted in (off_diagonal, first_kind)
    )


def means_are_right(maps, exact):
    """All the means at once, by Bonferroni. A mean that few maps add to gets the slack of 6 of them."""
    drawn = np.c_[maps.changes.reshape(len(maps), -1), maps.dwell / maps.tree.total_length]
    expected = np.r_[exact.changes.ravel(), exact.dwell / maps.tree.total_length]
    limit = stats.norm.isf(ALARM / 2 / len(expected)) * drawn.std(axis=0) / len(maps) ** 0.5 + 6 / len(maps)
    p = exact.node_probabilities
    tail = np.minimum(
        stats.binom.cdf(maps.node_counts, len(maps), p), stats.binom.sf(maps.node_counts - 1, len(maps), p)
    )
    return (np.abs(drawn.mean(axis=0) - expected) <= limit).all() and tail.min() > ALARM / 2 / p.size


@pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
@pytest.mark.parametrize("name", MODERATE)
def test_maps_have_the_exact_distribution_of_changes(tree, name):
    Q = MATRICES[name]
    tips = awkward_tips(tree, len(Q)) if Q[-1].any() else simulated(tree, Q).likelihood
    maps = hs.sample_maps(tree, trait_of(tree, tips), 40_000, rates=Q, seed=1)
    assert distribution_is_right(maps, tips, Q)
    assert means_are_right(maps, hs.expectations(tree, trait_of(tree, tips), Q))


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("speed", [0.05, 3])
def test_maps_have_the_exact_means_on_a_large_tree(name, speed):
    tree, Q = yule(100 if name == "stiff" else 2000), MATRICES[name] * speed
    trait = simulated(tree, Q)
    maps = hs.sample_maps(tree, trait, 200 if name == "stiff" else 1000, rates=Q, seed=1)
    assert means_are_right(maps, hs.expectations(tree, trait, Q))


def test_a_sampler_that_is_broken_on_purpose_fails_those_tests():
    tree, Q = TREES["balanced"], MATRICES["three states"]
    trait = trait_of(tree, awkward_tips(tree, 3))
    too_fast = hs.sample_maps(tree, trait, 40_000, rates=1.05 * Q, seed=1)
    assert not distribution_is_right(too_fast, trait.likelihood, Q)
    tree = yule(2000)
    trait = simulated(tree, Q)
    exact, right = hs.expectations(tree, trait, Q), hs.sample_maps(tree, trait, 1000, rates=Q, seed=1)
    assert not means_are_right(hs.sample_maps(tree, trait, 1000, rates=1.05 * Q, seed=1), exact)
    columns = right.root, right.offsets, right.branch, right.position**2, right.source, right.target
    assert not means_are_right(hs.Maps(tree, right.states, *columns), exact)


@pytest.mark.parametrize("name", ["two states", "three states", "not diagonalisable"])
@pytest.mark.parametrize("speed", [1e-12, 300, 1e4])
def test_the_extremes_of_rate_times_length(name, speed):
    tree, Q = TREES["cherry"], MATRICES[name] * speed
    trait = trait_of(tree, np.eye(len(Q))[:2])
    maps = hs.sample_maps(tree, trait, 2000 if speed < 1e4 else 100, rates=Q, seed=1)
    assert means_are_right(maps, hs.expectations(tree, trait, Q))


def test_ten_thousand_forced_changes_leave_the_running_sums_sound():
    tree = star(20_000, 1e-3)
    trait = trait_of(tree, np.eye(2)[np.arange(20_000) % 2])
    assert means_are_right(
        hs.sample_maps(tree, trait, 100, rates=ER, seed=1), hs.expectations(tree, trait, ER)
    )


def one_Q_for_each_map_changes_nothing(tree, trait, Q, count):
    """Maps that share a Q search a table for their changes, and a map with its own walks to them."""
    shared = hs.sample_maps(tree, trait, count, rates=Q, seed=1)
    own = hs.sample_maps(tree, trait, count, rates=shared.rates.take([0] * count), seed=1)
    columns = "root", "offsets", "branch", "position", "target"
    return all(np.array_equal(getattr(shared, name), getattr(own, name)) for name in columns)


@pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
@pytest.mark.parametrize("name", MATRICES)
def test_a_map_with_its_own_rates_is_drawn_as_the_others_are(tree, name):
    for speed in (0.01, 1, 2 if name == "stiff" else 600):
        Q = MATRICES[name] * speed
        tips = awkward_tips(tree, len(Q)) if Q[-1].any() else simulated(tree, Q).likelihood
        assert one_Q_for_each_map_changes_nothing(tree, trait_of(tree, tips), Q, 100)


def test_the_same_when_staying_put_is_likely_against_odds_near_underflow():
    tree = hs.Tree([-1, *range(4900), 0], [0, *[0.01] * 4900, 680])
    trait = trait_of(tree, np.array([[1, 0, 0], [1, np.exp(-680), 1]]))
    Q = oracle.rate_matrix([[0, 1, 0], [0, 0, 0], [0, 0, 0]])
    assert one_Q_for_each_map_changes_nothing(tree, trait, Q, 50)


@pytest.mark.parametrize("unseen", [False, True])
def test_the_same_on_a_tree_that_outgrows_the_cache(unseen):
    tree, Q = yule(150_000), MATRICES["equal rates"] / 3
    trait = trait_of(tree, np.ones((150_000, 4))) if unseen else simulated(tree, Q)
    assert one_Q_for_each_map_changes_nothing(tree, trait, Q, 6)


def test_a_lone_change_falls_where_it_should():
    tree = hs.Tree([-1, 0], [0, 1])
    maps = hs.sample_maps(
        tree, trait_of(tree, np.eye(2)[1:]), 20_000, rates=[[-3, 3], [0, 0]], root=[1, 0], seed=1
    )
    assert stats.kstest(maps.position, stats.truncexpon(3, scale=1 / 3).cdf).pvalue > ALARM


@given(st.integers(0, 10**6), st.sampled_from(list(MATRICES)), st.floats(-2, 1))
def test_every_map_is_a_path_from_the_root_to_the_tips(seed, name, log_speed):
    tree, Q = yule(8, seed), MATRICES[name] * 10**log_speed / (100 if name == "stiff" else 1)
    trait = simulated(tree, Q, seed)
    for history in hs.sample_maps(tree, trait, 3, rates=Q, seed=seed):
        state = {0: history.root}
        for node in range(1, tree.node_count):
            state[node], rows = state[tree.parent[node]], np.flatnonzero(history.branch == node)
            assert (np.diff(np.r_[0, history.position[rows], 1]) > 0).all()
            for source, target in zip(history.source[rows], history.target[rows], strict=True):
                assert source == state[node]
                assert Q[source, target] > 0
                state[node] = target
        assert [state[tip] for tip in tree.tips] == trait.likelihood.argmax(axis=1).tolist()


def test_simulated_histories_have_the_exact_distribution():
    tree, Q = TREES["caterpillar"], MATRICES["three states"]
    assert distribution_is_right(hs.simulate(tree, Q, 40_000, seed=1), np.ones((4, 3)), Q)


def test_a_seed_repeats_and_no_seed_does_not():
    tree = yule(50)
    trait = simulated(tree, ER)
    first, again, other, another = (
        hs.sample_maps(tree, trait, 5, seed=s).position for s in (1, 1, None, None)
    )
    np.testing.assert_array_equal(first, again)
    assert other[0] != another[0]


@pytest.mark.parametrize("rates", ["bayes", "ml"])
@pytest.mark.parametrize("model", ["ER", "ARD"])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_length_changes_no_count(rates, model, unit):
    tree = yule(100)
    trait = simulated(tree, MATRICES["three states"])
    plain = hs.sample_maps(tree, trait, 100, rates=rates, model=model, seed=1)
    scaled = hs.sample_maps(
        tree.with_lengths(tree.length * unit), trait, 100, rates=rates, model=model, seed=1
    )
    np.testing.assert_array_equal(scaled.changes, plain.changes)
    np.testing.assert_array_equal(scaled.node_counts, plain.node_counts)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n": 0}, "whole number"),
        ({"n": 10**7, "rates": ER * 1e4}, "limit"),
        ({"rates": "mcmc"}, '"bayes", "ml"'),
        ({"rates": "ml", "prior": hs.GammaPrior()}, "no effect"),
        ({"chain": hs.Chain(0, 10, 1)}, "keeps 10 draws"),
        ({"seed": 1.5}, "seed"),
        ({"prior": hs.GammaPrior(1e9, shape=50)}, "too fast"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(hs.InputError, match=words):
        hs.sample_maps(TREES["cherry"], {"t1": "a", "t2": "b"}, **options)
