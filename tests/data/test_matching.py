import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hpcsimmap.data.matching import match
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError


def star(*tips):
    return Tree([-1] + [0] * len(tips), [0] + [1] * len(tips), ["", *tips])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.permutations(range(6)))
def test_rows_are_matched_by_name_never_by_order(order):
    tree = star(*(f"tip_{n}" for n in range(6)))
    names = [f"tip {n}" for n in order]
    for trait in (Trait(names, "abcdef", np.eye(6)[order]), dict(zip(names, order, strict=True))):
        assert np.array_equal(match(tree, trait).likelihood, np.eye(6))


def test_a_matched_trait_is_returned_as_it_is():
    one, other = star("a", "b"), star("b", "a")
    trait = Trait("ab", "xy", np.eye(2))
    matched = match(one, trait)
    assert match(one, matched) is matched is match(one, trait)
    assert match(other, trait).likelihood.tolist() == [[0, 1], [1, 0]]


def test_series_and_python_values():
    tree = star("1", "2", "3")
    trait = match(tree, pd.Series([0, 1, np.nan], index=[1, 2, 3], name="wings"))
    assert (trait.name, trait.states) == ("wings", ("0", "1"))
    assert trait.likelihood.tolist() == [[1, 0], [0, 1], [1, 1]]
    trait = match(tree, {1: {"ab", "c"}, 2: None, 3: "d"})
    assert trait.likelihood.tolist() == [[1, 1, 0], [1, 1, 1], [0, 0, 1]]


def test_composed_and_decomposed_accents_are_the_same():
    assert match(star("caf\u00e9", "b"), {"cafe\u0301": "x", "b": "y"}).known.all()


@pytest.mark.parametrize("trait", [["x", "y"], pd.DataFrame({"wings": ["x", "y"]}, index=["a", "b"])])
def test_what_is_not_a_trait(trait):
    with pytest.raises(InputError, match="trait"):
        match(star("a", "b"), trait)


@pytest.mark.parametrize(
    ("tip", "row"),
    [
        ("Homo_Sapiens", "Homo_sapiens"),
        ("Homo_sapiens", "Homo sapeins"),
        ("Homo_sapiens", "Homo.sapiens"),
        ("Homo_sapiens", "Homo_sapien"),
        ("Homo_sapiens", "'Homo sapiens'"),
        ("Gorilla_gorilla", "Gorila_gorila"),
        ("Ardea_alba", "Ardea_albus"),
        ("Muller", "Müller"),
        ("007", "7"),
        ("T9", "t9"),
    ],
)
def test_a_near_miss_is_an_error_that_shows_the_pair(tip, row):
    with pytest.raises(InputError) as error:
        match(star("a", "b", tip), {"a": 0, "b": 1, row: 1})
    assert f"tip {tip!r} and row {row!r}" in str(error.value)


@pytest.mark.parametrize(
    ("tip", "row"), [("AB123456", "AB123457"), ("Parus_major", "Parus_minor"), ("cat", "bat")]
)
def test_different_names_are_reported_and_the_tip_is_unknown(tip, row):
    trait = match(star("a", "b", tip), {"a": 0, "b": 1, row: 1})
    assert trait.missing.tolist() == [False, False, True]
    assert tip in trait.notes[1] and row in trait.notes[2]


def test_mostly_unmatched_names_show_the_closest():
    with pytest.raises(InputError, match=r"2 of 3 tips.*tip 'Pan_paniscus_01' and row 'Pan_paniscus'"):
        match(star("a", "Pan_paniscus_01", "Mus_musculus_02"), {"a": 0, "Mus_musculus": 1, "Pan_paniscus": 1})


def test_a_missing_tip_stays_missing_when_a_second_state_is_added():
    trait = match(star("a", "b", "c"), {"a": "x", "b": "?"}).with_states(["x", "y"])
    assert trait.likelihood.tolist() == [[1, 0], [1, 1], [1, 1]]
