"""Imports run one way."""

import re
from pathlib import Path

import dpmix

LAYERS = {
    "_kernels": 1,
    "reference": 1,
    "em": 2,
    "timecourse": 3,
    "sequences": 3,
    "io": 4,
    "report": 5,
}
LAYERS |= {"plot": 6, "sklearn": 6, "cli": 6, "__main__": 7}


def test_no_module_imports_from_its_own_level_or_a_later_layer():
    root, wrong = Path(dpmix.__file__).parent, []
    for path in root.rglob("*.py*"):
        if path.suffix in (".py", ".pyx"):
            own = path.relative_to(root).with_suffix("").parts[0]
            for other in re.findall(r"^from dpmix\.(\w+)", path.read_text("utf-8"), re.M):
                if other != own and LAYERS.get(other, -1) >= LAYERS.get(own, 0):
                    wrong.append((path.name, other))
    assert wrong == []
