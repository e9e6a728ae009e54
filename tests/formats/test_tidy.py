import csv

import numpy as np
import pandas as pd

from hpcsimmap.formats.tidy import write_csv


def test_blocks_read_back_exactly(tmp_path):
    rng = np.random.default_rng(1)
    values, codes, names = rng.normal(size=60_000), rng.integers(2, size=60_000), ["a,\n", 'é"']
    values[7] = np.nan
    parts = (slice(0, 0), slice(0, 55_000), slice(55_000, None))
    blocks = (
        {"x": values[rows], "n": codes[rows], "name": np.array(names, object)[codes[rows]]} for rows in parts
    )
    write_csv(tmp_path / "t.csv", blocks)
    back = pd.read_csv(tmp_path / "t.csv", converters={"x": lambda cell: float(cell or "nan")})
    np.testing.assert_array_equal(back["x"], values)
    assert back["n"].tolist() == codes.tolist() and back["name"].tolist() == [names[code] for code in codes]


def test_formulas_stay_text(tmp_path):
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx"], ["+", "-", "-1", "a=b"]
    write_csv(tmp_path / "t.csv", [{"=name": formulas + harmless}])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'" + f for f in ["=name", *formulas]] + harmless
