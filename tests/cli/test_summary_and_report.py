import json
import re
import subprocess
import sys

import pytest

from hpcsimmap.cli.main import main
from hpcsimmap.store.format import Shard
from hpcsimmap.store.study_layout import Observed
from support.made_up_study import Behaviour, MadeUpStudy


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return str(MadeUpStudy().save(tmp_path_factory.mktemp("study") / "study.h5"))


def words(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_json_has_the_promised_keys(path, capsys):
    data = json.loads(
        words(capsys, "summary", path, "--json", "--level", 0.8, "--bins", 5), parse_constant=pytest.fail
    )
    row, calibration = data["coverage"][0], data["calibration"][0]
    assert {
        "condition",
        "method",
        "variable",
        "n",
        "coverage",
        "se",
        "p_value",
        "width",
        "bias",
        "rmse",
    } < set(row)
    assert (row["variable"], row["level"]) == ("changes:a->b", 0.8)
    assert {"condition", "method", "target", "state", "brier"} < set(calibration)
    assert [(each["low"], each["high"]) for each in calibration["bins"]] == [
        (i / 5, (i + 1) / 5) for i in range(5)
    ]
    assert {"n", "predicted", "observed"} < set(calibration["bins"][0])
    assert data["progress"] == {"done": 300, "tasks": 300, "complete": True}


def test_summary_gives_findings_and_cautions(path, capsys):
    text = words(capsys, "summary", path)
    assert re.search(
        r"% of the time with right \(within chance of that\) and [\d.]+% .*with narrow \(too seldom\)", text
    )
    assert re.search(r"Note: narrow failed on \d+ of 300 replicates", text)
    assert "right did not converge on 1 of 300" in text


def test_summary_loads_nothing_heavy(path):
    script = (
        f"import sys; from hpcsimmap.cli.main import main; main(['summary', {path!r}]); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "hpcsimmap.analysis.studies.report" in loaded
    assert not {"matplotlib", "scipy.stats", "pandas", "mpi4py", "jinja2", "hpcsimmap.inference"} & set(
        loaded
    )


def test_a_check_speaks_plainly(tmp_path, capsys):
    study = MadeUpStudy(methods={"yours": Behaviour(0.5)}, observed=Observed(1, [45, 5]))
    text = words(capsys, "summary", study.save(tmp_path / "check.h5"))
    for phrase in ("too seldom", "does not reproduce", "more clumped", "a is commoner and b is rarer"):
        assert phrase in text


def test_an_unfinished_job_says_how_much_is_done(tmp_path, capsys):
    path = MadeUpStudy().save(tmp_path / "part.h5", shard=Shard(1, 3))
    assert "100 of 300 tasks" in words(capsys, "summary", path)


ALL_FAIL = Behaviour(failing=1)
DESIGNS = {
    "from a prior": {
        "from_prior": True,
        "methods": {"_<b>$x_1$": Behaviour(), "exact": Behaviour(maps=0), "x": ALL_FAIL},
    },
    "one replicate, one map": {
        "replicates": 1,
        "methods": {"only": Behaviour(maps=1)},
        "states": ("<b>", "$x_1$"),
    },
    "nothing succeeds": {"methods": {"x": ALL_FAIL}},
    "a grid": {
        "grid": [{"a.n": n, "b": b} for n in (1, 10) for b in ("<b>", [1])],
        "methods": {"m": Behaviour()},
    },
    "a check": {"methods": {"yours": Behaviour()}, "observed": Observed(9, [25, 25])},
}


@pytest.mark.parametrize("design", DESIGNS)
def test_any_design_makes_a_page_that_stands_alone(design, tmp_path, capsys):
    path = MadeUpStudy(**{"replicates": 30, **DESIGNS[design]}).save(tmp_path / "study.h5")
    words(capsys, "report", path, "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<b>" not in page
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == (
        {"#"} if "nothing" in design else {"#", "data:"}
    )
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", page))
    json.loads(words(capsys, "summary", path, "--json"), parse_constant=pytest.fail)


def test_mistakes_are_named_and_nothing_is_lost(path, tmp_path, capsys):
    (old := tmp_path / "old.html").write_text("kept")
    for arguments, message in (
        (["report", path, "-o", path], "left alone"),
        (["report", path, "-o", str(tmp_path / "no" / "page.html")], "cannot write"),
        (["report", path, "-o", str(old), "--bins", "0"], "bins"),
        (["summary", path, "--trait", "x"], "leave out --trait"),
        (["summary", str(old)], "not a result"),
    ):
        assert main(arguments) == 2
        assert message in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]
    with pytest.raises(SystemExit):
        main(["summary", path, "--level", "95"])
    assert "such as 0.95" in capsys.readouterr().err
