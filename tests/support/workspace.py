"""A folder in which a test plays a user of the commands."""

from __future__ import annotations

import csv
import io
import json
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import hpcsimmap as hs
from hpcsimmap.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
SIX_TIPS = "(((A:1,B:1):1,C:2):1,((D:0.5,E:0.5):1.5,F:2):1);"


class Workspace:
    """It starts with the examples, and with `SIX_TIPS` as six.nwk."""

    def __init__(self, folder):
        self.folder = folder
        for example in EXAMPLES.glob("*.*"):
            (folder / example.name).write_bytes(example.read_bytes())
        self.write("six.nwk", SIX_TIPS)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def table(self, name="six.csv", tips="ABCDEF", **columns):
        """A column is a sequence of cells, such as "aabbab"."""
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["tip", *columns], *zip(tips, *columns.values(), strict=True)])

    def _call(self, command):
        with chdir(self.folder), redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            try:
                status = main(shlex.split(command))
            except SystemExit as stop:
                status = stop.code
        return status, out.getvalue(), err.getvalue()

    def output(self, command):
        status, out, err = self._call(command)
        assert status == 0, err
        return out

    def says(self, command):
        """The output on one line, with single spaces."""
        return " ".join(self.output(command).split())

    def json(self, command):
        return json.loads(self.output(f"{command} --json"))

    def error(self, command):
        status, out, err = self._call(command)
        assert (status, out) == (2, ""), err
        return err

    def maps(self, arguments, name=None):
        """Runs `map` into maps.h5, and returns one trait of the result."""
        self.output(f"map {arguments} --force")
        return hs.load_maps(self.folder / "maps.h5").one(name)

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.read(name))))
