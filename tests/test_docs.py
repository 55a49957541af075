"""Runs the manual's examples: each page's in order, in an empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Every Python block, and every `sh` block of dpmix commands alone. A block that needs the
    reader's own files is marked `text`."""
    for language, code in re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S
    ):
        commands = (
            [shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()]
            if language == "sh"
            else []
        )
        if language == "python":
            yield code
        elif all(words[0] == "dpmix" for words in commands if words):
            yield from (f"assert run_dpmix({words[1:]!r}) == 0" for words in commands if words)


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    script = "\n".join(["from dpmix.cli import main as run_dpmix", *examples(page)])
    (tmp_path / "page.py").write_text(script, "utf-8")
    environment = os.environ | {"MPLBACKEND": "agg"}
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
