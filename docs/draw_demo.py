"""Redraws the README's figure, docs/demo.svg: `python docs/draw_demo.py`."""

import shutil
import tempfile
from pathlib import Path

from dpmix.cli import main

with tempfile.TemporaryDirectory() as folder:
    if status := main(["demo", "--out", folder]):
        raise SystemExit(status)
    shutil.copyfile(Path(folder, "figures", "curves.svg"), Path(__file__).with_name("demo.svg"))
