import html
import runpy
import subprocess
import sys
from collections import Counter

import dendropy
import numpy as np
import pytest

import hpcsimmap as hs
from support.workspace import EXAMPLES


def test_the_examples_are_what_their_script_writes(tmp_path):
    runpy.run_path(str(EXAMPLES / "simulate.py"))["main"](tmp_path)
    assert len(list(tmp_path.iterdir())) == 5
    for path in tmp_path.iterdir():
        assert path.read_text() == (EXAMPLES / path.name).read_text()


def test_the_csv_tables_agree_with_each_other_and_with_the_summary(user):
    user.output("map tree.nwk traits.csv --trait habitat,activity --maps 40")
    user.output("export maps.h5 --to csv -o out")
    changes, maps, branches = (
        [row for row in user.rows(f"out/{name}.csv") if row["trait"] == "activity"]
        for name in ("changes", "maps", "branches")
    )
    counted = Counter((row["map"], f"changes:{row['from']}->{row['to']}") for row in changes)
    assert counted == Counter(
        {(r["map"], r["variable"]): float(r["value"]) for r in maps if "->" in r["variable"]}
    )
    on_branch = Counter(row["node"] for row in changes)
    assert [40 * float(row["changes"]) for row in branches] == pytest.approx(
        [on_branch[r["node"]] for r in branches]
    )
    for row in user.json("summary maps.h5 --trait activity --level 0.9")["variables"]:
        values = sorted(float(r["value"]) for r in maps if r["variable"] == row["variable"])
        assert (row["mean"], row["low"], row["high"]) == pytest.approx(
            (np.mean(values), values[2], values[-3])
        )


def test_another_library_reads_the_annotated_tree(user):
    trait = user.maps("tree.nwk traits.csv --trait habitat --maps 40")
    user.output("export maps.h5 --to nexus -o tree.nex")
    nodes = dendropy.Tree.get(path=user.folder / "tree.nex", schema="nexus").preorder_node_iter()
    read = [float(node.annotations.get_value("habitat.prob.wetland")) for node in nodes]
    assert read == pytest.approx(trait.node_probabilities[:, 2])


def test_export_replaces_nothing_unasked(user):
    user.output("map tree.nwk traits.csv --trait habitat,activity --maps 2")
    before = user.read("traits.csv")
    assert "--force" in user.error("export maps.h5 --to csv -o traits.csv")
    assert "being exported" in user.error("export maps.h5 --to nexus -o maps.h5 --force")
    assert "--trait" in user.error("export maps.h5 --to simmap -o maps.nex")
    assert "choose from habitat" in user.error("export maps.h5 --to simmap -o maps.nex --trait diet")
    assert "--rate-classes" in user.error("export maps.h5 --to csv -o out --by-class")
    assert user.read("traits.csv") == before
    assert not (user.folder / "maps.nex").exists()


def test_names_stay_text_in_the_report_and_the_tables(user):
    markup, formula = "<b>$x_1$", "=1+1"
    user.write("t.nwk", f"(('{markup}':1,'{formula}':1):1,(C:1,D:1):1);")
    user.table(tips=[markup, formula, "C", "D"], **{"<i>x": ["?", "?", "<u>", "=A1"]})
    user.output("map t.nwk six.csv --maps 10")
    user.output("report maps.h5")
    user.output("export maps.h5 --to csv -o nodes.csv")
    page = user.read("report.html")
    assert html.escape(markup) in page
    assert not any(tag in page for tag in ("<b>$", "<i>x", "<u>"))
    for words in (f"hpcsimmap {hs.__version__}", "Huelsenbeck JP", "gamma prior with shape 0.25", "<img"):
        assert words in page
    assert not any(cell.startswith("=") for row in user.rows("nodes.csv") for cell in row.values())


def test_many_traits_get_an_overview_and_each_can_be_shown_in_full(user):
    overview = user.output("map tree.nwk traits.csv --maps 20")
    assert all(f"\n{name} " in overview for name in ("habitat", "activity", "armour", "diet"))
    assert "p:seeds" not in overview
    assert "p:seeds" in user.output("summary maps.h5 --trait diet")


def test_a_summary_loads_neither_plotting_nor_inference(user):
    user.output("map tree.nwk traits.csv --trait habitat --maps 2")
    script = (
        "import sys; from hpcsimmap.cli.main import main; assert not main(['summary', 'maps.h5']); "
        "assert not {'matplotlib', 'scipy', 'mpi4py', 'hpcsimmap.inference'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=user.folder, check=True, capture_output=True)
