from collections import Counter

import pytest

from hpcsimmap.data.cells import Coding, interpret
from hpcsimmap.errors import InputError


def read(cells, **coding):
    return interpret(Counter(cells), Coding(**coding), "x", lambda cell: f"row {cells.index(cell)}")


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        (["B", "A"], ("A", "B")),
        (["10", "2"], ("2", "10")),
        (["1", "01", "1.0"], ("01", "1")),
        (["+", "-"], ("+", "-")),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa")),
        (["none", "some", "NA", "N/A", "", "?", "-", "NaN", "Unknown"], ("none", "some")),
        (["null", "wild", "NULL", "n.a.", "??"], ("null", "wild")),
        (["no", "yes", "NA"], ("no", "yes")),
        (["a", "b", "a+b"], ("a", "a+b", "b")),
        (["Trinidad & Tobago", "grass/shrub", "grass"], ("Trinidad & Tobago", "grass", "grass/shrub")),
        (["0", "0.5", "1"] * 3, ("0", "0.5", "1")),
        ([str(n) for n in range(61)] * 2, tuple(str(n) for n in range(61))),
    ],
)
def test_states(cells, states):
    assert read(cells).states == states


@pytest.mark.parametrize("cell", ["0&1", "1 & 0", "{01}", "{0 1}", "{0,1}", "(01)", "0/1", "0|1", "0 or 1"])
def test_ambiguous_cells(cell):
    assert read([cell, "0", "1", "2"]).likelihood[0].tolist() == [1, 1, 0]


def test_the_note_counts_states_and_spellings():
    assert read(["a", "a", "b", "a&b", "?", "NA", "NA", "", "-9"], missing=["-9"]).note == (
        "Tips in each state of x: a (2), b (1); ambiguous: a or b (1); "
        "read as missing: empty (1), '-9' (1), '?' (1), 'NA' (2)."
    )


def test_na_among_two_letter_codes():
    cells = ["EU", "NA", "SA"]
    with pytest.raises(InputError, match=r"row 1.*North America.*--missing NA, or --states EU,NA,SA"):
        read(cells)
    assert read(cells, missing=["NA"]).likelihood[1].tolist() == [1, 1]
    assert read(cells, states=cells).likelihood[1].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3", "1.25", "0.5", "2e-3"], "row 1.*continuous"),
        (["120", "3400", "55", "78"], "continuous"),
        ([f"{n}.5" for n in range(2000)] + ["<0.1"], "continuous"),
        ([f"name {n}" for n in range(20)], "a value of its own"),
        ([f"s{n}" for n in range(300)] * 2, "more than 256 states"),
        (["a", "#REF!"], "row 1.*spreadsheet"),
        (["a", "b", "b?"], "row 2.*unclear"),
        (["a", "b", "a&?"], "row 2.*unclear"),
        (["2020-01-03", "3/1/2020", "3 Jan 2020"], "dates"),
        (["?", ""], "every value is missing"),
    ],
)
def test_what_is_not_a_discrete_trait(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_a_state_that_is_not_declared():
    with pytest.raises(InputError, match="row 1: 'c' is not among the states a, b"):
        read(["a", "b&c"], states=["a", "b"])


@pytest.mark.parametrize("slip", ["wetland.", "\uff57etland"])
def test_a_slip_of_the_keyboard_does_not_make_a_new_state(slip):
    with pytest.raises(InputError, match="look like one state"):
        read(["wetland", slip, "forest"])


def test_an_accent_is_the_same_composed_or_not():
    assert read(["for\u00eat", "fore\u0302t", "lac"]).states == (
        "for\u00eat",
        "lac",
    )
