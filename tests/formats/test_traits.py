import pickle

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.data.matching import match
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError
from hpcsimmap.formats.traits import read_traits


def star(*tips):
    return Tree([-1] + [0] * len(tips), [0] + [1] * len(tips), ["", *tips])


TREE = star("Ara_macao", "Bubo_bubo", "Corvus_corax", "Dromaius")
DIET = ["fruit", "meat", "meat", "?"]


def cells(trait):
    """Each tip's possible states, as one would write them."""
    allowed = ["&".join(np.array(trait.states)[row > 0]) for row in trait.likelihood]
    return ["?" if missing else cell for cell, missing in zip(allowed, trait.missing, strict=True)]


BODY = "Corvus corax,meat\nAra_macao,fruit\nDromaius,\nBubo_bubo,meat\n"
CLEAN = "species,diet\n" + BODY
QUOTED = '"Corvus corax","meat"\n"Ara_macao","fruit"\n"Dromaius",NA\n"Bubo_bubo","meat"\n'
LAYOUTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "stray spaces": CLEAN.replace(",", " ,\u00a0 ").replace("\n", " \n "),
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n\n,\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "title": "Table 1. What birds eat\n\n" + CLEAN,
    "padded title": "Table 1,\nExported:,2 May\n,\n" + CLEAN + "Source: a field guide,\n",
    "title with a comma": "What birds eat, by month\n" + CLEAN,
    "trailing commas": "species,diet\n" + BODY.replace("\n", ",\n"),
    "comments": "# diets, as seen\n" + CLEAN + "# one, two, three\n",
    "marked header": "#id,diet\n" + BODY,
    "write.csv": '"","diet"\n' + QUOTED,
    "write.table": '"diet"\n' + QUOTED.replace(",", " "),
    "write.table, wide": '"diet" "wings"\n' + QUOTED.replace("\n", ",2\n").replace(",", " "),
    "write.table, wider": "diet a b c d\n" + QUOTED.replace("\n", ",2,3,4,5\n").replace(",", " "),
    "row numbers": '"","name","diet"\n'
    + "".join(f'"{n}",{r}\n' for n, r in enumerate(QUOTED.splitlines(), 1)),
    "key last": "id,diet,tip\nx1,meat,Corvus_corax\nx2,fruit,Ara_macao\nx3,?,Dromaius\nx4,meat,Bubo_bubo\n",
    "short row": CLEAN.replace("Dromaius,", "Dromaius"),
    "rows of other taxa": CLEAN + "Pica_pica,scraps\nPica_pica,eggs\n",
    "repeated rows": CLEAN + "Bubo bubo,meat\nAra_macao,?\n",
    "two-line cell": 'species,diet,remark\nDromaius,,"runs,\nfast"\n' + BODY.replace("\n", ",\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_trait(saved, layout):
    path = saved(LAYOUTS[layout])
    trait = read_traits(path, TREE)["diet"]
    assert trait.tips is TREE.tip_labels
    assert (trait.states, cells(trait)) == (("fruit", "meat"), DIET)
    if layout != "rows of other taxa":
        assert cells(match(TREE, read_traits(path)["diet"])) == DIET


def test_a_very_wide_table(saved):
    header = ",".join(f"gene_family_{n}" for n in range(10_000))
    table = read_traits(saved(f"tip,{header}\n" + BODY.replace(",", "," * 10_000)), TREE)
    assert len(table) == 10_000 and cells(table["gene_family_9999"]) == DIET


def test_unicode_text_from_excel(saved):
    assert cells(read_traits(saved(CLEAN.replace(",", "\t"), "utf-16"), TREE)["diet"]) == DIET


@pytest.mark.parametrize("first", ["Ara_macao,fruit\n", "Bubo_bubo,meat\n"])
def test_a_table_without_a_header_keeps_its_first_row(saved, first):
    path = saved(first + BODY.replace(first, ""))
    for table in (read_traits(path, TREE), read_traits(path)):
        (trait,) = table.values()
        assert cells(match(TREE, trait)) == DIET


def test_a_column_named_after_one_of_its_states(saved):
    path = saved("species,meat\n" + BODY)
    assert list(read_traits(path)) == list(read_traits(path, TREE)) == ["meat"]


def test_columns_named_as_tips_are(saved):
    table = read_traits(saved("bird,1,2\n2,x,p\n1,y,p\n3,x,q\n"), star("1", "2", "3"))
    assert cells(table["1"]) == ["y", "x", "x"]


def test_states_of_rows_without_a_tip_are_left_out(saved):
    trait = match(TREE, read_traits(saved(CLEAN + "Pica_pica,scraps\n"))["diet"])
    assert trait.states == ("fruit", "meat")
    assert "1 row" in trait.notes[-1] and "Pica_pica" in trait.notes[-1]


def test_tips_named_by_numbers_are_not_matched_to_row_numbers(saved):
    tree = star("1", "2", "3")
    assert cells(read_traits(saved(",tip,x\n1,3,c\n2,1,a\n3,2,b\n"), tree)["x"]) == ["a", "b", "c"]
    path = saved("row,tip,x\n1,3,c\n2,1,a\n3,2,b\n")
    with pytest.raises(InputError, match=r"'row' and 'tip'.*--key"):
        read_traits(path, tree)
    assert cells(read_traits(path, tree, key="tip")["x"]) == ["a", "b", "c"]


MIXED = "species;mass;diet;class\nAra_macao;1,05;fruit;bird\nBubo_bubo;2,7;meat;bird\nCorvus_corax;1;;\n"


def test_a_bad_column_does_not_stop_the_others(saved):
    table = read_traits(saved(MIXED), TREE)
    traits, notes = table.select()
    assert [trait.name for trait in traits] == ["diet"]
    assert "row 2, trait 'mass'" in notes[0] and "continuous" in notes[0] and "does not vary" in notes[1]
    for name, message in [("mass", "continuous"), ("class", "does not vary"), ("size", "mass, diet, class")]:
        with pytest.raises(InputError, match=message):
            table.select([name])
    assert table.get("size") is None and "mass" in table


def test_a_constant_trait_with_declared_states(saved):
    (trait,), _ = read_traits(saved(MIXED), TREE, states=["reptile", "bird"]).select(["class"])
    assert trait.likelihood.tolist() == [[0, 1], [0, 1], [1, 1], [1, 1]]


def test_traits_can_be_sent_to_other_processes(saved):
    for text in (CLEAN, nexus("0\n1\n1\n?")):
        (trait,) = read_traits(saved(text)).values()
        assert cells(match(TREE, pickle.loads(pickle.dumps(trait)))) == cells(match(TREE, trait))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a column of tip names"),
        ("species,diet\n", "needs a column of tip names"),
        ("species\nAra_macao\nBubo_bubo\n", "needs a column of tip names"),
        (CLEAN + "\nAra_macao,seeds\n", "row 3 and row 7: Ara_macao has conflicting"),
        (CLEAN + "Pica,eggs,scraps\n", "row 6: 3 cells under a header of 2"),
        (CLEAN.replace("fruit", '"fruit'), "row 3: a quote is never closed"),
        (CLEAN.replace("Bubo_bubo", "Bubo_Bubo"), "tip 'Bubo_bubo' and row 'Bubo_Bubo'"),
        (CLEAN.replace("corax,meat", "corax,Meat"), "'Meat' and 'meat' look like one state"),
        ("species,diet\nAra,a\nBubo,b\nCorvus,a\n", "4 of 4 tips have no row.*'Ara_macao' and row 'Ara'"),
        ("(Ara_macao:1,Bubo_bubo:1);", "trees but no traits"),
        ("PK\x03\x04 and no more", "cannot read the workbook"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_traits(saved(text), TREE).select()


def test_text_that_is_not_unicode(saved):
    with pytest.raises(InputError, match=r"line 3.*UTF-8"):
        read_traits(saved(CLEAN.replace("fruit", "açaí"), "cp1252"))


PIECES = [*',,;\t "\n\n\n#&{}()01?:[]=', "Dromaius", "0.5", "NA", "a", "matrix ", "begin data;", "nchar=1"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "tip,x\n", "#NEXUS begin data; dimensions nchar=1; matrix ", "(Dromaius[&a="]),
    st.lists(st.sampled_from(PIECES), max_size=25),
    st.sampled_from([None, TREE]),
)
def test_any_text_gives_traits_or_a_message(saved, opening, pieces, tree):
    path = saved(opening + "".join(pieces))
    try:
        traits, _ = read_traits(path, tree).select()
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert all(trait.likelihood.any(axis=1).all() for trait in traits)


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About", "these data"])
    book.active.append(["Author", "someone"])
    sheet = book.create_sheet("data")
    rows = [["Birds"], [], ["name", "diet", "code"], ["Ara macao", "fruit", 1], ["Bubo_bubo", "meat", "01"]]
    for row in [*rows, ["Corvus_corax", None, 1.0], ["Dromaius", "#N/A", 2]]:
        sheet.append(row)
    sheet.merge_cells("B5:B6")
    path = tmp_path / "birds.xlsx"
    book.save(path)
    table = read_traits(path, TREE)
    assert cells(table["diet"]) == DIET and cells(table["code"]) == ["1", "01", "1", "2"]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read_traits(path, TREE)
    assert cells(read_traits(path, TREE, sheet="data")["diet"]) == DIET
    with pytest.raises(InputError, match="its sheets are"):
        read_traits(path, TREE, sheet="other")


SHARES = "tip,wet,dry\nAra_macao,0.25,0.75\nBubo_bubo,1,0\nCorvus_corax,1,1\nDromaius,,\n"


@pytest.mark.parametrize(
    "text", [SHARES, SHARES.replace(",", ";").replace(".", ","), SHARES.replace("0.25", "25%")]
)
def test_probabilities(saved, text):
    (trait,), _ = read_traits(saved(text), TREE).select()
    assert (trait.name, trait.states) == ("birds", ("dry", "wet"))
    assert trait.likelihood.tolist() == [[0.75, 0.25], [0, 1], [1, 1], [1, 1]]


def test_probabilities_that_do_not_sum_to_one(saved):
    with pytest.raises(InputError, match=r"row 4.*sum to 1"):
        read_traits(saved(SHARES.replace("1,1", "0.3,0.3")), TREE).select()


def test_columns_of_0_and_1_are_one_trait_only_if_they_exclude_each_other(saved):
    text = "tip,x,y\nAra_macao,0,1\nBubo_bubo,1,0\nCorvus_corax,1,0\n"
    assert list(read_traits(saved(text), TREE)) == ["birds"]
    assert cells(read_traits(saved(text), TREE)["x"]) == ["0", "1", "1", "?"]
    path = saved(text + "Dromaius,1,1\n")
    assert list(read_traits(path, TREE)) == ["x", "y"]
    assert cells(read_traits(path, TREE, states=["y", "x"])["birds"]) == ["y", "x", "x", "?"]


def nexus(rows, commands="", form=""):
    rows = rows.split("\n")
    matrix = "\n".join(f"{tip} {row}" for tip, row in zip(TREE.tip_labels * 2, rows, strict=False))
    count = 2 if commands or form else 1
    return (
        f"#NEXUS\nBEGIN DATA; DIMENSIONS NTAX=4 NCHAR={count};\n"
        f'FORMAT SYMBOLS=" 0 1 2" GAP=- {form};\n{commands}\nMATRIX\n{matrix}\n;\nEND;\n'
    )


@pytest.mark.parametrize(
    "text",
    [
        nexus("00\n1{01}\n2 (1 2)[why]\n-?", "CHARSTATELABELS 1 'body size' / small medium 'very large';"),
        nexus("00\n1{0,1}\n2(12)\n??", "CHARLABELS body_size _; STATELABELS 1 small medium 'very large';"),
        nexus(
            "0\n1\n2\n?\n0\n{01}\n(12)\n-",
            "CHARSTATELABELS 1 body_size/small medium 'very large',;",
            "INTERLEAVE",
        ),
    ],
)
def test_nexus_matrix(saved, text):
    table = read_traits(saved(text), TREE)
    assert table["body size"].states == ("small", "medium", "very large")
    assert cells(table["body size"]) == ["small", "medium", "very large", "?"]
    assert cells(table["2"]) == cells(table["character_2"]) == ["0", "0&1", "1&2", "?"]


def test_nexus_labels_declare_the_second_state(saved):
    table = read_traits(saved(nexus("10\n10\n11\n?1", "CHARSTATELABELS 1 wings / absent present;")), TREE)
    assert table["wings"].likelihood.tolist() == [[0, 1], [0, 1], [0, 1], [1, 1]]


def test_nexus_blocks_are_joined(saved):
    continuous = "BEGIN CHARACTERS; DIMENSIONS NCHAR=1; FORMAT DATATYPE=CONTINUOUS; MATRIX Dromaius 1.5; END;"
    transposed = (
        "BEGIN TAXA; DIMENSIONS NTAX=2; TAXLABELS Dromaius Ara_macao; END;"
        "BEGIN CHARACTERS; DIMENSIONS NCHAR=1; FORMAT TRANSPOSE NOLABELS; MATRIX 01; END;"
    )
    table = read_traits(saved(nexus("0\n1\n1\n0") + continuous + transposed), TREE)
    assert [cells(trait) for trait in table.values()] == [["0", "1", "1", "0"], ["1", "?", "?", "0"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nexus("00\n1\n11\n01", " "), "Bubo_bubo has 1 character, but NCHAR is 2"),
        (nexus("00\n11\n11\n0", " "), "Dromaius has 1 character"),
        (nexus("0\n1\n1\n0\n1"), "Ara_macao has two rows"),
        (nexus("0\n1\n1"), "3 whole rows, but NTAX is 4"),
        (nexus("0\n1\n7\n0"), "SYMBOLS"),
    ],
)
def test_faults_in_a_nexus_matrix(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_traits(saved(text), TREE)


@pytest.mark.parametrize(
    "tip",
    [
        '{}[&at={{1.5,2}},diet="{}"]:[&rate=0.{}]1',
        "{}[&diet={}, rate=0.{}]:1",
        "{}:1[&&NHX:diet={}:rate=0.{}]",
    ],
)
def test_tip_comments(saved, tip):
    tips = [
        tip.format(name, diet, n) for n, (name, diet) in enumerate(zip(TREE.tip_labels, DIET, strict=True), 1)
    ]
    (trait,), _ = read_traits(saved(f"({','.join(tips)})[&diet=eggs];"), TREE).select()
    assert (trait.name, cells(trait)) == ("diet", DIET)


def test_a_tip_that_changes_between_trees_is_ambiguous(saved):
    path = saved("(a[&s=x]:1,b[&s=y]:1,c[&s=z]:1);(c[&s=z]:1,b[&s=x]:1,a[&s=x]:1);")
    assert cells(read_traits(path)["s"]) == ["x", "x&y", "z"]


def test_the_tips_of_a_simmap_tree(saved):
    assert cells(read_traits(saved("(a:{x,1},b:{y,0.5:x,0.5});"))["state"]) == ["x", "y"]
