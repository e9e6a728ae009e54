import numpy as np
import pytest

from hpcsimmap.data.table import Table, format_cell

TABLE = Table(
    {"state": ["a", "水", "b\x1b[2J"], "n": np.array([1, 20_000, 3]), "p": [0.5, np.nan, 1]}, {"p": ".2f"}
)


def test_text_lines_up_and_cannot_steer_the_terminal():
    assert str(TABLE).splitlines() == [
        "state          n     p",
        "--------  ------  ----",
        "a              1  0.50",
        "水        20,000     -",
        "b\\x1b[2J       3  1.00",
    ]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (0.0, "0"),
        (24.26, "24.3"),
        (99.99, "100"),
        (12345.6, "12,346"),
        (2e-7, "2.00e-07"),
        (np.inf, "inf"),
        (True, "yes"),
    ],
)
def test_default_formats(cell, text):
    assert format_cell(cell) == text


def test_rows_columns_and_pandas():
    assert list(TABLE.where(state="a").select("n")) == [{"n": 1}]
    assert Table.from_rows([{"a": 1}, {"b": 2}]).columns == {"a": [1, None], "b": [None, 2]}
    assert TABLE.to_pandas()["n"].sum() == 20_004
    assert str(Table({})) == ""


def test_a_long_table_shows_its_top():
    table = Table({"name": ["<b>"] * 1000})
    assert repr(table).endswith("1,000 rows in all")
    assert "<b>" not in table._repr_html_()
