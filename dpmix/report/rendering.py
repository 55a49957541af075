"""Turns a plot into the bytes of a file, with no window and whatever the user's settings."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from dpmix.report.plots.style import style

FORMATS: dict[str, dict[str, Any]] = {  # no dates, so that equal results give equal files
    "svg": {"metadata": dict.fromkeys(("Creator", "Date", "Format", "Type"))},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"dpi": 300},
}
FOR_FILES = {
    "pdf.fonttype": 42,  # text stays text, which journals ask for
    "svg.fonttype": "none",
    "svg.hashsalt": "dpmix",
    "image.composite_image": False,
}


def render(plot: Callable[[Figure], object], formats: Iterable[str] = ("svg",)) -> dict[str, bytes]:
    files = {}
    with _own_settings():
        figure = Figure()
        plot(figure)
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            if not axis.get_label_text():  # placing even an empty label measures every tick
                axis.set_label_coords(0, 0)
        for name in formats:
            figure.savefig(file := io.BytesIO(), format=name, **FORMATS[name])
            files[name] = file.getvalue()
    return files


@contextmanager
def _own_settings() -> Iterator[None]:
    defaults = mpl.rcParamsDefault
    changed = [key for key in defaults if key != "backend" and mpl.rcParams[key] != defaults[key]]
    settings: Any = {key: defaults[key] for key in changed} | style() | FOR_FILES
    with mpl.rc_context(settings), warnings.catch_warnings():
        # An SVG holds the text itself, and the reader's machine finds the glyphs.
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not"
        )
        yield
