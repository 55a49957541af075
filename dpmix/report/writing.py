"""Writes the page and the figure files."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from dpmix.clustering import Clustering
from dpmix.errors import InputError, check_choice

PAGE, FIGURES = "report.html", "figures"


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing matplotlib and drawing make many objects and little garbage. Searching them for
    it again and again takes a tenth of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@_collector_paused()
def write_report(
    result: Clustering,
    folder: str | PathLike[str],
    *,
    title: str = "",
    formats: Iterable[str] = (),
) -> Path:
    """Write report.html, and each figure as figures/NAME.svg. Returns the path of the page.

    `formats` adds "pdf" or "png" files of the figures. Files of the same names are replaced.
    """
    from dpmix.report.figures import Result, exhibits
    from dpmix.report.page import report_page
    from dpmix.report.rendering import FORMATS, render

    if not isinstance(result, Result):
        raise InputError(f"a report shows the result of a fit, not a {type(result).__name__}")
    asked = [formats] if isinstance(formats, str) else formats
    kinds = dict.fromkeys(["svg", *(check_choice("a format", name, FORMATS) for name in asked)])
    drawn = [(exhibit, render(exhibit.plot, kinds)) for exhibit in exhibits(result)]
    page = report_page(result, title, [(exhibit, files["svg"]) for exhibit, files in drawn])

    root = Path(folder)
    (root / FIGURES).mkdir(parents=True, exist_ok=True)
    for exhibit, files in drawn:
        for kind, content in files.items():
            (root / FIGURES / f"{exhibit.name}.{kind}").write_bytes(content)
    (root / PAGE).write_bytes(page.encode(errors="replace"))
    return root / PAGE
