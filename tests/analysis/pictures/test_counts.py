import pytest

from hpcsimmap.analysis.pictures.counts import plot_changes
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from support.drawable import ODD_NAMES, named_tree, simulated, written_maps
from support.text_boxes import text_faults

ONE, TWO = [0, (1, 0.5, 0, 1)], [0, (1, 0.5, 0, 1), (2, 0.5, 0, 1)]
MAPS = written_maps(Tree([-1, 0, 0], [0, 1, 1]), ("10", "2", "unvisited"), ONE, TWO, TWO, TWO)


def test_bars_are_shares_of_the_maps_under_the_states_names():
    ax = plot_changes(MAPS, ("10", "2")).axes[0]
    assert [(bar.get_center()[0], bar.get_height()) for bar in ax.patches] == [(1, 0.25), (2, 0.75)]
    assert ax.get_title("left") == "10 → 2\nmedian 2, 95%: 1–2"


def test_only_changes_that_happen_get_a_panel():
    assert [ax.get_title("left").split("\n")[0] for ax in plot_changes(MAPS).axes] == [
        "All changes",
        "10 → 2",
    ]
    with pytest.raises(InputError, match="10, 2, unvisited"):
        plot_changes(MAPS, ("10", "3"))


@pytest.mark.parametrize(
    ("states", "rate"), [(2, 1e-9), (2, 3000), (ODD_NAMES, 1), (["a" * 90, "b" * 30], 1)]
)
def test_no_text_overlaps(states, rate):
    assert text_faults(plot_changes(simulated(named_tree(50), states, rate=rate))) == []
