import dendropy
import numpy as np

from hpcsimmap.data.tree import Tree
from hpcsimmap.formats.annotated import state_annotations, write_nexus
from hpcsimmap.formats.trees import read_tree


def test_dendropy_reads_the_tree_and_its_annotations(tmp_path):
    tree = Tree([-1, 0, 1, 1, 0], [0, 1, 2, 3, 4], ["", "", "it's (a)", "<b>$x_1$", "=1+1"])
    wet = np.array([0.25, 0.6, 1, 0, 1])
    annotations = state_annotations("my trait", ["wet], x=1", "dry"], np.column_stack([wet, 1 - wet]))
    path = tmp_path / "tree.nex"
    write_nexus(path, tree, annotations | {"changes": np.array([np.nan, 1, 2, 3, 4])})
    theirs = dendropy.Tree.get(path=path, schema="nexus", preserve_underscores=True)
    nodes = list(theirs.preorder_node_iter())
    values = [node.annotations.values_as_dict() for node in nodes]
    assert tuple(node.taxon.label for node in nodes if node.taxon) == tree.tip_labels
    assert [node.edge.length for node in nodes] == [None, 1, 2, 3, 4]
    assert [value["my_trait"] for value in values] == ["dry", "wet__ x_1", "wet__ x_1", "dry", "wet__ x_1"]
    assert [float(value["my_trait.prob"]) for value in values] == [0.75, 0.6, 1, 1, 1]
    assert [float(value["my_trait.prob.dry"]) for value in values] == (1 - wet).tolist()
    assert [value.get("changes") for value in values] == [None, "1.0", "2.0", "3.0", "4.0"]
    assert read_tree(path).labels == tree.labels


def test_tip_names_that_ape_cannot_read_are_changed_and_reported(tmp_path):
    tree = Tree([-1, 0, 0], [0, 1, 1], ["", "end;", "Translated [2]"])
    (note,) = write_nexus(tmp_path / "tree.nex", tree, {})
    assert read_tree(tmp_path / "tree.nex").tip_labels == ("end_", "Transl_ated _2_")
    assert "'end;' as end_" in note
