"""Compares result files through h5py alone."""

from __future__ import annotations

import h5py
import numpy as np


def stored_tables(path):
    with h5py.File(path) as file:
        return {
            name: {
                column: (table[column].asstr() if table[column].dtype == object else table[column])[()]
                for column in table.attrs["columns"]
            }
            for name, table in file["tables"].items()
        }


def assert_holds(path, tables):
    """The file has exactly these tables."""
    np.testing.assert_equal(stored_tables(path), tables)
