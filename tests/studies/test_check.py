import numpy as np
import pytest

import hpcsimmap as hs
from support.results import stored_tables

HABITAT = "tree.nwk traits.csv --trait habitat --maps 50"


def changes_row(user):
    return next(row for row in user.json("summary maps.check.h5")["coverage"] if row["variable"] == "changes")


def test_plug_in_intervals_on_a_fast_trait_are_called_too_narrow(user):
    tree = hs.read_tree(user.folder / "tree.nwk")
    history = hs.simulate(tree, [[-0.06, 0.06], [0.06, -0.06]], seed=1)[0]
    user.table("fast.csv", tree.tip_labels, x=history.node_states[tree.tips])
    user.output("map tree.nwk fast.csv --rates ml --maps 100")
    assert "which is too seldom" in user.says("check maps.h5 --replicates 300")


def test_given_rates_are_calibrated_and_her_unknown_tips_are_hidden(user):
    """A false alarm once in 10,000."""
    user.write("q.csv", "0,.01,.01\n.02,0,.01\n.01,.03,0")
    user.output(f"map {HABITAT} --rates q.csv")
    user.output("check maps.h5 --replicates 500")
    assert changes_row(user)["rank_p_value"] > 1e-4
    (tips,) = hs.summarize_study(user.folder / "maps.check.h5").predictions.where(target="tips")
    assert tips["sites"] == 4 * 500


def test_a_model_that_cannot_make_her_tips_is_caught(user):
    tips = hs.read_tree(user.folder / "tree.nwk").tip_labels
    user.table("clumped.csv", tips, x="a" * 17 + "b" * 43)
    user.write("q.csv", "0,1\n1,0")
    user.output("map tree.nwk clumped.csv --rates q.csv --maps 5")
    assert "more clumped on the tree" in user.says("check maps.h5 --replicates 100")


@pytest.mark.parametrize(
    "options",
    [
        f"{HABITAT} --model ER,SYM --rates ml",
        f"{HABITAT} --root fitzjohn",
        "trees.nwk traits.csv --maps 25",
        "tree.nwk traits.csv --trait activity --rate-classes 2 --maps 20",
        "tree.nwk traits.csv --trait diet --model ER,polymorphic-ER --maps 20",
        "tree.nwk traits.csv --trait activity,armour --model independent-ER --maps 20",
    ],
)
def test_every_kind_of_analysis_is_repeated(user, options):
    user.output(f"map {options}")
    user.output("check maps.h5 --replicates 4")
    assert {(row["n"], row["failed"]) for row in user.json("summary maps.check.h5")["methods"]} == {(4, 0)}


def test_mistakes_are_named(user):
    user.output("run tips --replicates 1")
    assert "needs a maps result" in user.error("check tips.h5")
    user.output(f"map {HABITAT}")
    assert "choose from habitat" in user.error("check maps.h5 --trait diet")
    assert "another job" in user.error("check maps.h5 -o maps.h5")


def test_tips_given_as_probabilities_are_simulated_as_sharply_as_they_were_seen(user):
    """A false alarm once in 5,000."""
    tree = hs.read_tree(user.folder / "tree.nwk")
    day = 0.05 + 0.9 * hs.read_traits(user.folder / "traits.csv", tree)["activity"].likelihood[:, 0]
    user.table("p.csv", tree.tip_labels, day=day.round(2), night=(1 - day).round(2))
    user.write("q.csv", "0,.02\n.03,0")
    user.output("map tree.nwk p.csv --rates q.csv --maps 50")
    user.output("check maps.h5 --replicates 500")
    (tips,) = hs.summarize_study(user.folder / "maps.check.h5").predictions.where(target="tips")
    assert min(changes_row(user)["rank_p_value"], tips["p_value"]) > 1e-4
    assert tips["accuracy"] > 0.94


def test_a_model_average_reports_no_rates_even_where_one_model_drew_every_map(user):
    user.output("map tree.nwk traits.csv --trait activity --model ER,ARD --rates ml --maps 1")
    user.output("check maps.h5 --replicates 4")
    rows = stored_tables(user.folder / "maps.check.h5")["condition_0.method_0"]
    assert not rows["failed"].any()
    assert np.isnan(rows["rates"]).all()
