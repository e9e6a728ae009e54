"""Runs the `sh` and `python` blocks of each page in order, in a scratch folder; a `toml` block that opens
with a file's name in a comment is saved under that name. Other blocks are only shown."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Python blocks share their names, so each run of them is one script."""
    blocks = []
    for language, code in re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text(), re.M | re.S):
        if named := re.match(r"# (\w+\.(?:toml|py))\n", code):
            blocks.append([named[1], code])
        elif language == "python" and blocks and blocks[-1][0] == "python":
            blocks[-1][1] += code
        elif language != "toml":
            blocks.append([language, code])
    return blocks


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    for folder in ("examples", "jobs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, code in examples(page):
        if "." in kind:
            (tmp_path / kind).write_text(code)
            continue
        command = ["bash", "-ec", code] if kind == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@every_page
def test_links_lead_somewhere(page):
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [(path, a) for path, a in targets if not path.exists() or (a and a not in anchors(path))] == []


def test_the_tutorial_quotes_what_the_command_prints(user):
    quoted = re.search(r"^```text\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)[1]
    assert quoted in user.output("map tree.nwk traits.csv --trait habitat")
