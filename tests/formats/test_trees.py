import dendropy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.formats.trees import newick, read_tree, read_trees, write_newick

PLAIN = "((a:1,b:2):3,c:4);"


blanks = st.sampled_from(["", "", " ", "\n", "\t", "[note]", "[&a={1,2},b=(c:d)]", "[x [nested;] y]"])
bare_names = st.text("abZ019_./|#é漢-", min_size=1, max_size=5)
quoted_names = st.text("ab (),:;[]'_é", min_size=1, max_size=5).map(
    lambda s: "x" + s.replace("'", "''") + "x"
)
lengths = st.one_of(st.floats(0, 1e9).map(repr), st.sampled_from(["0", "7", "1E-8", ".5", "2.", "1e+2"]))
shapes = st.recursive(st.just([]), lambda below: st.lists(below, min_size=1, max_size=4), max_leaves=12)


@st.composite
def newick_texts(draw):
    numbers = iter(range(10_000))

    def node(children):
        # The space is for DendroPy, which misses a quote that directly follows a comment.
        name = (
            f" '{draw(quoted_names)}{next(numbers)}'"
            if draw(st.booleans())
            else f"{draw(bare_names)}n{next(numbers)}"
        )
        if children:
            name = f"({','.join(map(node, children))}){draw(st.sampled_from(['', '0.95', name]))}"
        return f"{draw(blanks)}{name}{draw(blanks)}:{draw(blanks)}{draw(lengths)}{draw(blanks)}"

    return f"({node(draw(shapes))},last:1);"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(newick_texts())
def test_agrees_with_dendropy_and_writes_what_both_read_back(saved, text):
    tree = read_tree(saved(text))
    for source in (text, newick(tree)):
        theirs = dendropy.Tree.get(
            data=source, schema="newick", preserve_underscores=True, suppress_leaf_node_taxa=True
        )
        nodes = list(theirs.preorder_node_iter())
        assert tree.labels == tuple(node.label or "" for node in nodes)
        assert tree.parent[1:].tolist() == [nodes.index(node.parent_node) for node in nodes[1:]]
        assert tree.length[1:].tolist() == [node.edge.length for node in nodes[1:]]
    assert newick(read_tree(saved(newick(tree)))) == newick(tree)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "(a:1,", "#NEXUS begin trees; translate ", "#NEXUS begin trees; tree t = ("]),
    st.text("(),:;[]{}'\"a1.-e \n&=\0", max_size=25),
)
def test_any_text_gives_a_tree_or_a_message(saved, opening, text):
    path = saved(opening + text)
    try:
        trees = read_trees(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert all(all(tree.tip_labels) for tree in trees)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN,
        PLAIN[:-1],
        "(([note]'a':1,\u00a0b:2):3,c:4);",
        "[&R] ((a:1,\r\nb:2):3,\r\nc:4):0.5;\r\n\r\n[the end]",
        "((a:{x,1},b:{y,0.5:x,1.5}):{x,3},c:{x,4});",
        "((a:[&map={x}]1,b:[&map={y,0.5,x}]2):[&map={x}]3,c:[&map={x}]4);",
        "Iteration\tPosterior\tpsi\n0\t-12.5\t((a[&index=1]:1,b:2):3,c:4);\n",
        "#NEXUS\nbegin trees; tree one=" + PLAIN,
        "#nexus\n[it's]BEGIN TREES;\nTRANSLATE 1 c, 2 'b',\n3 a,;\n"
        "TREE * t [&x[1]=2] = [&U]((3:1,2:2):3,1:4);END;",
        "#NEXUS\nbegin taxa; taxlabels a b c; end; begin trees; utree 'a (b)' = ((1:1,b:2):3,3:4); end;",
        "#NEXUS\nbegin notes; text text='tree x = (p,q);'; end; begin trees; tree t = " + PLAIN + "end;",
    ],
)
def test_forms_of_one_tree(saved, text):
    assert newick(read_tree(saved(text))) == PLAIN


def test_utf16(saved):
    assert newick(read_tree(saved(PLAIN, "utf-16"))) == PLAIN


def test_names_that_the_standard_would_quote(saved):
    tree = read_tree(saved('(Homo sapiens :1,O\'Brien:1,"a, b":1);'))
    assert tree.tip_labels == ("Homo sapiens", "O'Brien", "a, b")


def test_support_values_are_not_translated(saved):
    tree = read_tree(saved("#NEXUS begin trees; translate 1 a, 2 b, 3 c; tree t = ((1:1,2:1)1:1,3:1); end;"))
    assert tree.labels == ("", "1", "a", "b", "c")


def test_each_block_has_its_own_translation(saved):
    block = "#NEXUS\nbegin trees; translate 1 {}, 2 {}; tree t = (1:1,2:1); end;\n"
    trees = read_trees(saved(block.format("a", "b") + block.format("b", "a")))
    assert [tree.tip_labels for tree in trees] == [("a", "b"), ("b", "a")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no tree"),
        ("species,habitat\na,wet\n", "holds no tree"),
        ("((a,b),c);", "no branch lengths.*--unit-lengths"),
        ("((a:0,b:0):0,c:0);", "no branch lengths"),
        ("((a:1,b):1,c:1);", "column 7.*above b has no length"),
        ("((a:1,\nb:-0.5):1,c:1);", "line 2, column 1.*above b has the negative length -0.5"),
        ("((a:1,b:nan):1,c:1);", "finite number"),
        ("((a:1,b:1e999):1,c:1);", "finite number"),
        ("((a:1,a:1):1,c:1);", "more than one tip is named a"),
        ("((a:1,b:1):1,c:1", "cut short"),
        ("(a:1,b:1):1,c:1);", "parentheses pair"),
        ("a:1,(b:1,c:1);", "not a Newick tree"),
        ("(a:1,b:1)\n(a:1,b:1)", "line 2.*expected the ;"),
        ("(a:1,,b:1);", "no name"),
        ("(a(x):1,b:1);", "single quotes"),
        ("('a:1,b:1);", "quote is never closed"),
        ("(a[:1,b:1);", "comment is never closed"),
        ("#NEXUS begin trees; translate 1 a 2 b; tree t = (1:1,2:1);", "TRANSLATE"),
        ("#NEXUS begin trees; tree t = (a:1,b:1); tree u", "cut short"),
        (PLAIN * 2, "holds 2 trees"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_tree(saved(text))


def test_unreadable_files(saved, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_tree(tmp_path / "absent.nwk")
    with pytest.raises(InputError, match="not UTF-8"):
        read_tree(saved("(café:1,b:1);", "latin-1"))


def test_unit_lengths_replace_any_lengths(saved):
    assert newick(read_tree(saved("((a,b:-2):7,c);"), unit_lengths=True)) == "((a:1,b:1):1,c:1);"


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"burnin": 97}, [98, 99, 100]), ({"burnin": 0.29, "thin": 35}, [30, 65, 100]), ({"thin": 60}, [1, 61])],
)
def test_burnin_and_thinning(saved, options, kept):
    path = saved("".join(f"(a:{n},b:1);\n" for n in range(1, 101)))
    assert [tree.length[1] for tree in read_trees(path, **options)] == kept
    assert read_tree(path, number=7).length[1] == 7


@pytest.mark.parametrize("options", [{"burnin": 2}, {"burnin": -1}, {"burnin": 1.5}, {"thin": 0}])
def test_impossible_burnin_or_thinning(saved, options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_trees(saved(PLAIN * 2), **options)


def test_a_caterpillar_deeper_than_any_stack(tmp_path):
    depth = 100_000
    parent = np.concatenate([np.arange(-1, depth), np.arange(depth - 1, -1, -1)])
    tree = Tree(parent, np.arange(len(parent)) / 7)
    write_newick(tmp_path / "deep.nwk", tree)
    back = read_tree(tmp_path / "deep.nwk")
    assert np.array_equal(back.parent, parent) and np.array_equal(back.length, tree.length)
    assert back.labels == tree.labels


def test_lengths_are_read_to_the_nearest_double(tmp_path):
    random = np.random.default_rng(1)
    values = random.random(20_000) * 10.0 ** random.integers(-8, 18, 20_000)
    texts = [
        f"{value:.{digits}f}" for value, digits in zip(values, random.integers(0, 25, 20_000), strict=True)
    ]
    texts += [*map(repr, values.tolist()), "9007199254740993", "4503599627370497.5", ".5", "5.", "1E2"]
    (tmp_path / "t.nwk").write_text("(" + ",".join(f"t{i}:{text}" for i, text in enumerate(texts)) + ");")
    assert read_tree(tmp_path / "t.nwk").length[1:].tolist() == list(map(float, texts))


def test_lengths_are_written_in_the_fewest_digits_that_read_back():
    random = np.random.default_rng(1)
    values = (10 ** random.uniform(-6, 17, 20_000)).tolist()
    values += [float(f"{value:.{1 + number % 17}g}") for number, value in enumerate(values)]
    edges = [float(base**power) for base in (2, 10) for power in range(-20, 55)]
    values += [float(np.nextafter(edge, towards)) for edge in edges for towards in (0, edge, np.inf)]
    text = newick(Tree([-1] + [0] * len(values), [0, *values]))
    written = [branch.partition(":")[2] for branch in text[1:-2].split(",")]
    assert written == [repr(value).removesuffix(".0") for value in values]


@pytest.mark.parametrize("aside", ["';(':1", '";(":1', "b[;(]:1", "O'Brien:1"])
def test_quotes_and_comments_are_found_wherever_they_fall_in_a_long_line(saved, aside):
    trees = read_trees(saved("".join(f"({'a' * n}:1,{aside},{'c' * 200}:1);" for n in range(1, 260))))
    assert [len(tree.tip_labels[0]) for tree in trees] == list(range(1, 260))
    assert {len(tree.tips) for tree in trees} == {3}
