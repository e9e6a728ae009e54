from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.formats.simmap import read_simmap, read_simmap_sample, write_simmap

# The root is x. The clade turns y a quarter of the way down its branch, and b turns z and then x.
FORMS = [
    "((a:{y,1},b:{x,1:z,0.5:y,0.5}):{y,3:x,1},c:{x,4});",
    "((a:{y,1},b:{y,0.5:z,0.5:x,1}):{x,1:y,3},c:{x,2:x,2}):{x,9};",
    "((a:[&map={y}]1,b:[&map={y,0.5,z,0.5,x}]2):[&map={x,1,y}]4,c:[&map={x}]4);",
    "((a:[&map={y}]1,b:[&map={x,1,z,0.5,y}]2):[&map={y,3,x}]4,c:[&map={x}]4);",
    "#NEXUS\nBEGIN SMPTREES;\nTRANSLATE 1 a, 2 b, 3 c;\n"
    "TREE * UNTITLED = [&R] ((1:{y,1},2:{x,1:z,0.5:y,0.5}):{y,3:x,1},3:{x,4});\nEND;",
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("simmap") / "maps.nex"


def read(path, text):
    path.write_text(text)
    return read_simmap(path)


@pytest.mark.parametrize("text", FORMS)
def test_forms_of_one_history(path, text):
    maps = read(path, text)
    assert (maps.states, maps.root.tolist()) == (("x", "y", "z"), [0])
    assert maps.tree.length.tolist() == [0, 4, 1, 2, 4]
    assert (maps.branch.tolist(), maps.position.tolist()) == ([1, 3, 3], [0.25, 0.25, 0.5])
    assert (maps.source.tolist(), maps.target.tolist()) == ([0, 1, 2], [1, 2, 0])


def test_the_tipward_segment_is_written_first(path):
    assert write_simmap(path, read(path, FORMS[1])) == []
    assert "= [&R] ((1:{y,1},2:{x,1:z,0.5:y,0.5}):{y,3:x,1},3:{x,4});\n" in path.read_text()


def test_one_map_settles_the_order_for_all(path):
    either_way = "(a:{x,1:y,2:x,1},b:{x,1:y,1:x,2});"
    assert read(path, either_way).position.tolist() == [0.25, 0.75, 0.5, 0.75]
    assert read(path, either_way + "(a:{x,1:y,3},b:{x,4});").position.tolist() == [
        0.25,
        0.75,
        0.25,
        0.5,
        0.25,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a:{x,1},b:{y,1});", "does not start in the state"),
        ("(a:{x,1},b:1);", "no history"),
        ("(a:{x,1},b:{x});", "no duration"),
        ("(a:{x,1},b:{y,-1:x,2});", "negative"),
        ("(a:[&map={x}]1,b:[&map={x,2,y}]1);", "shorter than its segments"),
        ("(a:{x,1},b:{x,1});(a:{x,2},b:{x,1});", "different trees"),
    ],
)
def test_faults_are_named(path, text, message):
    with pytest.raises(InputError, match=message):
        read(path, text)


def random_maps(rng, tips, states):
    parent = [-1, 0, 1, 1, 1, 0, 5]
    labels = ["", "", *tips[:3], "", tips[3]]
    tree = Tree(parent, [0, *10 ** rng.uniform(-9, 6, 6)], labels)
    roots, rows, offsets = rng.integers(len(states), size=3, dtype=np.uint8), [], [0]
    for root in roots:
        at_node = [root]
        for node in range(1, 7):
            state = at_node[parent[node]]
            for position in np.sort(rng.random(rng.poisson(0.7) + (node == 1))):
                rows.append((node, position, state, state := (state + 1) % len(states)))
            at_node.append(state)
        offsets.append(len(rows))
    columns = map(np.array, zip(*rows, strict=True), (np.int32, float, np.uint8, np.uint8))
    return Maps(tree, tuple(states), roots, np.array(offsets), *columns)


names = st.text("a_ ,:;='\"[]{}()%é\n", min_size=1, max_size=3) | st.sampled_from(["Translate", "END;", "1"])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.integers(0, 10**6),
    st.lists(names, min_size=4, max_size=4, unique=True),
    st.lists(names, min_size=2, max_size=9, unique=True),
)
def test_our_export_reads_back_as_the_same_maps(path, seed, tips, states):
    maps = random_maps(np.random.default_rng(seed), tips, states)
    write_simmap(path, maps)
    back = read_simmap(path)
    assert (back.states, back.tree.labels) == (maps.states, maps.tree.labels)
    for column in ("root", "offsets", "branch", "source", "target"):
        assert np.array_equal(getattr(back, column), getattr(maps, column))
    np.testing.assert_allclose(back.position, maps.position, atol=1e-12)
    np.testing.assert_allclose(back.tree.length, maps.tree.length, rtol=1e-14)


def test_maps_on_a_sample_of_trees(path):
    rng = np.random.default_rng(1)
    sample = [random_maps(rng, tips, "xy") for tips in ("abcd", "dcab")]
    write_simmap(path, iter(sample))
    for back, maps in zip(read_simmap_sample(path), sample, strict=True):
        assert back.tree.tip_labels == maps.tree.tip_labels and np.array_equal(back.changes, maps.changes)


def test_renaming_is_reported(path):
    (note,) = write_simmap(path, random_maps(np.random.default_rng(1), "abcd", ["a,b", "a_b"]))
    assert "'a,b' as a_b_2" in note


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path, maps = tmp_path / "maps.nex", random_maps(np.random.default_rng(1), "abcd", "xy")
    path.write_text("old")
    with pytest.raises(InputError, match="one trait"):
        write_simmap(path, [maps, replace(maps, states=("p", "q"))])
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="cannot write"):
        write_simmap(tmp_path / "absent" / "maps.nex", maps)
