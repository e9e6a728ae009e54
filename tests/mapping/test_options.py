import re

import numpy as np
import pytest
from scipy.linalg import expm

import hpcsimmap as hs

HABITAT = "tree.nwk traits.csv --trait habitat"


def test_maps_match_the_node_probabilities_of_a_three_tip_tree_worked_by_hand(user):
    """Within 4.5 standard errors at two nodes: a false alarm once in 70,000."""
    user.write("t.nwk", "((A:1,B:0.5):0.7,C:2);")
    user.table(tips="ABC", x="aba")
    user.write("q.csv", "-0.9,0.9\n0.3,-0.3")
    Q = np.array([[-0.9, 0.9], [0.3, -0.3]])
    joint = ([0.8, 0.2] * expm(2 * Q)[:, 0])[:, None] * expm(0.7 * Q) * expm(Q)[:, 0] * expm(0.5 * Q)[:, 1]
    exact = np.array([joint.sum(axis=1), joint.sum(axis=0)])[:, 0] / joint.sum()
    found = user.maps("t.nwk six.csv --rates q.csv --root 0.8,0.2 --maps 20000").nodes()["p:a"]
    assert (np.abs(found - exact) < 4.5 * np.sqrt(exact * (1 - exact) / 20000)).all()


@pytest.mark.parametrize("scale", [1e-6, 1e6])
@pytest.mark.parametrize("rates", ["bayes", "ml"])
def test_the_unit_of_branch_length_changes_no_count_or_probability(user, scale, rates):
    tree = hs.read_tree(user.folder / "tree.nwk")
    hs.write_newick(user.folder / "scaled.nwk", tree.with_lengths(tree.length * scale))
    options = f"traits.csv --trait habitat --maps 100 --rates {rates}"
    plain = user.maps(f"tree.nwk {options}").tally
    scaled = user.maps(f"scaled.nwk {options}").tally
    np.testing.assert_array_equal(scaled.changes, plain.changes)
    np.testing.assert_array_equal(scaled.node_counts, plain.node_counts)


def test_nodes_of_a_sample_are_matched_by_clade_onto_the_named_tree(user):
    # The rates are so slow that a clade's state follows from its tips.
    trees = ["((A:1,B:1):1,(C:1,D:1):1);", "((D:1,C:1):1,(B:1,A:1):1);", "(((C:1,D:1):1,A:2):1,B:3);"]
    user.write("t.nwk", "\n".join(["((A:1,C:1):1,(B:1,D:1):1);", *trees]))
    user.write("named.nwk", "(((A,B),C),D);")
    user.table(tips="ABCD", x="aabb")
    user.write("q.csv", "0,1e-9\n1e-9,0")
    command = "t.nwk six.csv --rates q.csv --burnin 1 --maps 30"
    named = user.maps(f"{command} --summary-tree named.nwk").nodes()
    assert named["support"] == pytest.approx([1, 0, 2 / 3])
    assert np.isnan(named["p:a"][1])
    assert named["p:a"][2] == 1
    user.output("export maps.h5 --to nexus -o tree.nex")
    assert user.read("tree.nex").count('x="') == 6
    credible = user.maps(command).nodes()
    assert (credible["first_tip"], credible["last_tip"]) == (["A", "A", "C"], ["D", "B", "D"])
    assert credible["support"] == pytest.approx([1, 2 / 3, 1])
    assert credible["p:a"][1:].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("options", "trees", "maps"),
    [("--burnin 0.2 --thin 3", 7, 1001), ("--maps 10", 10, 10), ("--burnin 22 --maps 10", 3, 10)],
)
def test_maps_are_shared_among_the_trees(user, options, trees, maps):
    counts = np.bincount(user.maps(f"trees.nwk traits.csv --trait activity {options}").tree_numbers)[1:]
    assert (len(counts), counts.sum()) == (trees, maps)
    assert np.ptp(counts) <= 1


def test_trees_may_spell_a_tip_with_a_space_or_an_underscore(user):
    user.write("t.nwk", "((A_a:1,B:1):1,C:2);\n(('A a':1,C:1):1,B:2);")
    user.table(tips=["A a", "B", "C"], x="abb")
    assert len(user.maps("t.nwk six.csv --maps 4")) == 4


def test_fit_ranks_models_and_map_shares_its_maps_by_their_weights(user):
    fits = user.json(f"fit {HABITAT}")["fits"]
    counts = {"ER": 1, "SYM": 3, "ARD": 6}
    aic = np.array([2 * counts[fit["model"]] - 2 * fit["log_likelihood"] for fit in fits])
    weights = np.exp(-aic / 2) / np.exp(-aic / 2).sum()
    assert [fit["aic"] for fit in fits] == pytest.approx(sorted(aic))
    assert [fit["aic_weight"] for fit in fits] == pytest.approx(weights)
    assert all(fit["aicc"] > fit["aic"] for fit in fits)
    shares = {
        row["model"]: row["maps"] for row in user.maps(f"{HABITAT} --model ER,SYM,ARD --rates ml").models()
    }
    assert [shares[fit["model"]] for fit in fits] == pytest.approx(1000 * weights, abs=1)


def test_a_model_under_two_names_counts_once(user):
    data = "tree.nwk traits.csv --trait activity"
    three, two = (
        {f["model"]: f["aic_weight"] for f in user.json(f"fit {data} {m}")["fits"]}
        for m in ("", "--model ER,ARD")
    )
    assert (three["ER"] + three["SYM"], three["ARD"]) == pytest.approx((two["ER"], two["ARD"]))
    assert "ER = SYM" in user.output(f"fit {data}")
    assert sorted(user.maps(f"{data} --model ER,SYM,ARD --rates ml").models()["model"]) == ["ARD", "ER"]


@pytest.mark.parametrize("model", ["ARD", "ER --rate-classes 2"])
def test_the_output_of_fit_gives_map_its_rates(user, model):
    data = "tree.nwk traits.csv --trait activity"
    user.write("fit.json", user.output(f"fit {data} --model {model} --root stationary --json"))
    (fit,) = user.json(f"fit {data} --model {model} --root stationary")["fits"]
    trait = user.maps(f"{data} --rates fit.json --maps 5")
    assert trait.states == ("diurnal", "nocturnal")
    np.testing.assert_allclose(trait.inferences[0].rates.Q[0], fit["Q_for_maps"])
    direct = user.maps(f"{data} --model {model} --root stationary --rates ml --maps 5").inferences[0]
    assert trait.inferences[0].rates.log_likelihood == pytest.approx(direct.rates.log_likelihood)


def test_a_fit_of_two_traits_gives_map_its_rates(user):
    data = "tree.nwk traits.csv --trait activity,armour"
    user.write("fit.json", user.output(f"fit {data} --model dependent-ER --rate-classes 1 --json"))
    assert "diurnal|full" in user.maps(f"{data} --rates fit.json --maps 5").states


def test_fit_takes_each_tree_of_a_sample(user):
    command = "fit trees.nwk traits.csv --trait activity --model ER --thin 10"
    fits = user.json(command)["fits"]
    assert [fit["tree"] for fit in fits] == [1, 2, 3]
    assert f"{np.mean([fit['log_likelihood'] for fit in fits]):.3f}" in user.output(command)


def test_an_ordered_model_follows_the_declared_order(user):
    trait = user.maps("tree.nwk traits.csv --trait armour --states none,partial,full --model ordered-ER")
    assert trait.states == ("none", "partial", "full")
    assert not trait.changes[:, [0, 2], [2, 0]].any()


def test_a_polymorphic_model_is_averaged_with_one_that_has_fewer_states(user):
    user.table(x=["a", "a+b", "b", "b", "c", "c"])
    trait = user.maps("six.nwk six.csv --model ER,polymorphic-ER --maps 200")
    assert all(row["maps"] for row in trait.models())
    assert "b+c" in trait.states
    likeliest = trait.node_probabilities[trait.tree.tips].argmax(axis=1)
    assert [trait.states[state] for state in likeliest] == ["a", "a+b", "b", "b", "c", "c"]
    assert (trait.node_probabilities[trait.tree.tips].max(axis=1) == 1).all()


def test_a_test_of_dependence_brings_the_hidden_rate_null(user):
    user.table(x="aaabbb", y="ppqqqp")
    command = "fit six.nwk six.csv --model independent-ER,dependent-ER"
    models = {(fit["model"], fit["rate_classes"]) for fit in user.json(command)["fits"]}
    assert models == {("independent-ER", 1), ("dependent-ER", 1), ("independent-ER", 2)}
    assert len(user.json(f"{command} --rate-classes 1")["fits"]) == 2
    trait = user.maps("six.nwk six.csv --model independent-ER --maps 100")
    assert trait.states == ("a|p", "a|q", "b|p", "b|q")
    assert not trait.changes[:, [0, 1, 2, 3], [3, 2, 1, 0]].any()


def test_hidden_rates_are_reported_in_observed_states_and_by_class_on_request(user):
    trait = user.maps("tree.nwk traits.csv --trait activity --rate-classes 2 --maps 50")
    assert trait.states == ("diurnal", "nocturnal")
    np.testing.assert_allclose(trait.by_class.dwell.reshape(50, 2, 2).sum(axis=1), trait.dwell, atol=1e-9)
    assert "p:diurnal (R2)" in user.output("summary maps.h5 --by-class")
    assert "p:diurnal (R2)" not in user.output("summary maps.h5")
    user.output("export maps.h5 --to csv --by-class -o nodes.csv")
    assert {row["state"] for row in user.rows("nodes.csv")} == set(trait.by_class.states)


def test_a_tight_prior_holds_the_rate(user):
    rates = user.maps(f"{HABITAT} --prior-mean 0.5 --prior-shape 1e6 --maps 20").inferences[0].rates
    assert rates.overall == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (f"map {HABITAT} --maps 0", "whole number"),
        (f"map {HABITAT} --maps 1000000000", "limit"),
        (f"map {HABITAT} --rates mcmc", "bayes, ml or a file"),
        (f"map {HABITAT} --rates ml --prior-shape 2", "no effect"),
        (f"map {HABITAT} --prior-mean large", "positive number"),
        (f"map {HABITAT} --rates two.csv", "forest, grassland, wetland"),
        (f"map {HABITAT} --rates two.csv --model ARD", "drop --model"),
        (f"map {HABITAT} --rates broken.json", "not the output of"),
        (f"map {HABITAT} --model ARDD", "ARDD.*ARD"),
        (f"map {HABITAT} --model absent.csv", "cannot read absent.csv"),
        (f"map {HABITAT} --root 0.5,0.5", "root"),
        (f"map {HABITAT} --summary-tree six.nwk", "six.nwk has other tips"),
        (f"fit {HABITAT} --model dependent", "two traits"),
        ("map tree.nwk traits.csv --trait habbitat", "choose from.*habitat"),
        ("map mixed.nwk six.csv", "tree 2 .* adds G and lacks F"),
        ("map six.nwk six.csv --rates oneway.csv --root 0,1", "trait 'x'"),
    ],
)
def test_mistakes_are_named_and_leave_no_result(user, command, words):
    user.table(x="aaabbb")
    user.write("two.csv", "0,1\n1,0")
    user.write("oneway.csv", "0,1\n0,0")
    user.write("broken.json", '{"fits": [{"trait": "habitat"}]}')
    user.write("mixed.nwk", user.read("six.nwk") + user.read("six.nwk").replace("F", "G"))
    assert re.search(words, user.error(command))
    assert not list(user.folder.glob("maps.h5*"))
