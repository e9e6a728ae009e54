"""Faults that users have reported of other tools, each followed through the commands."""

import re

import numpy as np
import pytest

import hpcsimmap as hs


@pytest.mark.parametrize("length", ["1e-9", "0"])
@pytest.mark.parametrize("rates", ["bayes", "ml"])
def test_sisters_that_differ_on_vanishing_branches_get_a_change_in_every_map(user, length, rates):
    user.write("t.nwk", f"(((A:{length},B:{length}):2,C:2):1,((D:0.5,E:0.5):1.5,F:2):1);")
    user.table(x="abaaaa")
    trait = user.maps(f"t.nwk six.csv --maps 200 --rates {rates}")
    sisters = [trait.tree.labels.index(tip) for tip in "AB"]
    assert all(np.isin(history.branch, sisters).any() for history in trait)
    if length == "0":
        assert re.search(r"\bA\b.{0,40}\bB\b", user.says("summary maps.h5").partition(" Input ")[2])


def test_a_trait_in_one_state_maps_only_with_a_second_state_declared(user):
    user.table(fixed="aaaaaa")
    assert "does not vary" in user.error("map six.nwk six.csv")
    trait = user.maps("six.nwk six.csv --states a,b --maps 200")
    assert trait.states == ("a", "b")
    assert (trait.node_probabilities[trait.tree.tips, 0] == 1).all()


def test_a_constant_trait_does_not_stop_the_others(user):
    user.table(fixed="aaaaaa", x="aaabbb", y="ababab")
    assert re.search("'fixed'.*does not vary", user.says("map six.nwk six.csv --maps 20"))
    assert list(hs.load_maps(user.folder / "maps.h5")) == ["x", "y"]
    assert {fit["trait"] for fit in user.json("fit six.nwk six.csv --model ER")["fits"]} == {"x", "y"}


def test_a_given_root_reaches_the_fit_the_maps_the_summary_and_the_export(user):
    user.table(x="aaaaab")
    fitted = user.output("fit six.nwk six.csv --model ER --root a=0,b=1 --json")
    user.write("fit.json", fitted)
    fit = user.json("fit six.nwk six.csv --model ER --root a=0,b=1")["fits"][0]
    tree, tips = hs.read_tree(user.folder / "six.nwk"), dict(zip("ABCDEF", "aaaaab", strict=True))
    assert fit["log_likelihood"] == pytest.approx(hs.log_likelihood(tree, tips, fit["Q"], root=[0, 1]))
    for options in ("--root a=0,b=1", "--rates fit.json"):
        assert user.maps(f"six.nwk six.csv --maps 50 {options}").node_probabilities[0].tolist() == [0, 1]
        assert "given probabilities a 0, b 1" in user.says("summary maps.h5")
        user.output("export maps.h5 --to simmap -o maps.nex --force")
        assert (hs.read_simmap(user.folder / "maps.nex").root == 1).all()


def test_our_simmap_export_reads_back_as_the_same_maps(user):
    trait = user.maps("tree.nwk traits.csv --trait habitat --maps 30")
    user.output("export maps.h5 --to simmap -o maps.nex")
    ours, read = next(trait.blocks()), hs.read_simmap(user.folder / "maps.nex")
    assert (read.states, len(read)) == (trait.states, 30)
    for column in ("root", "offsets", "branch", "source", "target"):
        np.testing.assert_array_equal(getattr(read, column), getattr(ours, column))
    np.testing.assert_allclose(read.position, ours.position, atol=1e-9)


def test_a_state_that_few_maps_visit_keeps_its_place(user):
    user.table(x="aaabbb")
    user.write("q.csv", ",a,b,c\na,,0.2,0.005\nb,0.2,,0\nc,0.3,0,\n")
    trait = user.maps("six.nwk six.csv --rates q.csv --root 0.5,0.5,0")
    assert (trait.changes.shape, trait.dwell.shape) == ((1000, 3, 3), (1000, 3))
    assert 0 < np.count_nonzero(trait.dwell[:, 2] > 1e-9) < 100
    variables = {row["variable"]: row for row in user.json("summary maps.h5")["variables"]}
    assert len(variables) == 10
    assert variables["changes:b->c"]["mean"] == variables["changes:b->c"]["high"] == 0
    user.output("export maps.h5 --to csv -o nodes.csv")
    assert len(user.rows("nodes.csv")) == 11 * 3


@pytest.mark.parametrize(("first", "second"), [("A", "B"), ("10", "2")])
def test_every_output_names_the_states(user, first, second):
    user.table(tips="ABCDEF", x=[first] * 3 + [second] * 3)
    summary = user.says("map six.nwk six.csv --maps 20")
    assert f"p:{first}" in summary
    assert f"to {second}" in user.says("fit six.nwk six.csv")
    names = {row["variable"] for row in user.json("summary maps.h5")["variables"]}
    assert {f"changes:{first}->{second}", f"time:{second}"} <= names
    for kind, path in (("csv", "tables"), ("simmap", "maps.nex"), ("nexus", "tree.nex")):
        user.output(f"export maps.h5 --to {kind} -o {path}")
    certain = {(r["label"], r["state"]) for r in user.rows("tables/nodes.csv") if r["probability"] == "1.0"}
    assert {("A", first), ("F", second)} <= certain
    assert {row["to"] for row in user.rows("tables/changes.csv")} <= {first, second}
    assert re.search(rf"\(1:\{{{first},", user.read("maps.nex"))
    assert f'(1[&x="{first}"' in user.read("tree.nex")


def test_the_fit_of_one_trait_cannot_map_another_with_other_states(user):
    user.write("fit.json", user.output("fit tree.nwk traits.csv --trait activity --model ER --json"))
    message = user.error("map tree.nwk traits.csv --trait habitat --rates fit.json")
    assert "diurnal, nocturnal" in message
    assert "forest, grassland, wetland" in message


def test_an_ambiguous_cell_under_a_matrix_of_rate_indices(user):
    user.table(x=["0", "0&1", "1", "1", "2", "2"])
    user.write("index.csv", "0,1,0\n2,0,1\n0,2,0\n")
    trait = user.maps("six.nwk six.csv --model index.csv")
    (tip,) = trait.tips()
    assert (tip["tip"], tip["p:2"]) == ("B", 0)
    assert 0 < tip["p:0"] < 1
    assert not trait.changes[:, [0, 2], [2, 0]].any()
    Q = trait.inferences[0].rates.Q
    np.testing.assert_array_equal(Q[:, [0, 1], [1, 0]], Q[:, [1, 2], [2, 1]])


def test_a_name_in_another_case_is_an_error_that_shows_the_pair(user):
    user.write("t.nwk", "((Homo_Sapiens:1,Pan_paniscus:1):1,Gorilla_gorilla:2);")
    user.table(tips=["Homo_sapiens", "Pan_paniscus", "Gorilla_gorilla"], x="aab")
    assert re.search("Homo_Sapiens.*Homo_sapiens", user.error("map t.nwk six.csv"))


@pytest.fixture
def singleton(user):
    """State c is at one tip only."""
    tips = hs.read_tree(user.folder / "tree.nwk").tip_labels
    user.table("rare.csv", tips, x=["a"] * 20 + ["b"] * 12 + ["a"] * 10 + ["c"] + ["a"] * 17)
    return "tree.nwk rare.csv --model ARD"


def test_the_rate_of_leaving_a_state_of_one_tip_is_reported_as_unbounded(user, singleton):
    assert any(rate.startswith("c->") for rate in user.json(f"fit {singleton}")["fits"][0]["unbounded"])
    assert re.search(r"^c +.*unbounded", user.output(f"fit {singleton}"), re.MULTILINE)
    for rates in ("bayes", "ml"):
        summary = user.says(f"map {singleton} --maps 50 --rates {rates} --force")
        assert re.match(r"Stochastic maps of x =+ The data cannot bound the rates? [^.]*c->", summary)
    assert re.search(r" c [ab] unbounded", summary)


def test_asymmetric_rates_are_labelled_from_and_to(user):
    user.table(x="aaabbb")
    user.write("q.csv", ",b,a\nb,,0.75\na,0.125,\n")
    assert "from to rate ---- -- ----- a b 0.125 b a 0.750" in user.says("map six.nwk six.csv --rates q.csv")
    user.output("export maps.h5 --to csv --table rates -o rates.csv")
    for rows in (user.rows("rates.csv"), user.json("summary maps.h5")["rates"]):
        assert {(r["from"], r["to"]): float(r["median"]) for r in rows} == {
            ("a", "b"): 0.125,
            ("b", "a"): 0.75,
        }
    fitting = "fit tree.nwk traits.csv --trait activity --model ARD"
    Q, lines = (
        user.json(fitting)["fits"][0]["Q"],
        [line.split() for line in user.output(fitting).splitlines()],
    )
    header = lines.index(["from", "to", "diurnal", "to", "nocturnal"])
    assert lines[header + 2][:2] == ["diurnal", "-"]
    assert float(lines[header + 2][2]) == pytest.approx(Q[0][1], rel=0.01)


def test_a_change_near_the_rootward_end_is_exported_there(user):
    # State a is left at once and never regained, so the one change to B comes early on its branch.
    user.write("t.nwk", "(A:0.001,B:1);")
    user.table(tips="AB", x="ab")
    user.write("q.csv", "0,200\n0,0\n")
    user.output("map t.nwk six.csv --rates q.csv --maps 20")
    user.output("export maps.h5 --to simmap -o maps.nex")
    user.output("export maps.h5 --to csv --table changes -o changes.csv")
    tipward = re.findall(r"2:\{b,([^:]+):a,", user.read("maps.nex"))
    depths = [float(row["depth"]) for row in user.rows("changes.csv")]
    assert len(depths) == 20
    assert max(depths) < 0.1  # fails by chance once in 20 million
    assert [1 - float(length) for length in tipward] == pytest.approx(depths)


def test_two_maps_of_a_binary_trait_make_a_density_figure(user):
    user.table(x="aaabbb")
    assert hs.plot_density(user.maps("six.nwk six.csv --maps 2")).axes
