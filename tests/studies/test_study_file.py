import re
from importlib.resources import files

import pytest

TIPS = (files("hpcsimmap.jobs") / "tips.toml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("height", "hieght", "tree.hieght.*height"),
        ("[1, -1]]", "[1, -2]]", "truth.Q.*row 2.*sum to 0"),
        ("hidden_tips = 40", "hidden_tips = 400", "hides 400 tips of a tree with 200"),
        ("tips = 200", "tips = 2.5", "tree.tips.*whole"),
        ("tips = 200", "tips = 2000000000", "tree.tips.*1,000,000"),
        ('"yule"', '"yul"', "tree.process.*yule"),
        ("maps = 100", 'maps = 100\nmodel = "ARDD"', "method.maps.model.*ARD"),
        ("maps = 100", "maps = 100\nprior = { mean = 1 }", "method.maps.prior.*bayes"),
        ('rates = "true"\nmaps', 'function = "absent.py:f"\nmaps', "absent.py"),
        ("seed = 1", "seed = ", "not valid TOML.*line"),
        (
            "exact = true",
            'exact = true\n[grid]\n"tree.tips" = [100, 30]',
            "where the grid sets tree.tips = 30",
        ),
    ],
)
def test_a_mistake_is_named_before_any_work(user, old, new, words):
    user.write("study.toml", TIPS.replace(old, new))
    message = user.error("run study.toml")
    assert re.search(f"study.toml.*{words}", message)
    assert not list(user.folder.glob("study.h5*"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_study(user, encoding):
    (user.folder / "tips.toml").write_bytes(TIPS.replace("\n", "\r\n").encode(encoding))
    assert user.output("run tips.toml --replicates 3 -o a.h5") == user.output(
        "run tips --replicates 3 -o b.h5"
    )


@pytest.mark.parametrize("name", ["atlas", "prior-er", "prior-ard", "ranks-er", "ranks-ard", "ranks-hidden"])
def test_the_built_in_studies_run(user, name):
    user.output(f"run {name} --replicates 1 -o out.h5")
    assert {(row["n"], row["failed"]) for row in user.json("summary out.h5")["methods"]} == {(1, 0)}
