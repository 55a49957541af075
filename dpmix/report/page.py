"""Fills in the HTML templates. Jinja escapes every value, so users' text stays text."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import jinja2

from dpmix import __version__
from dpmix.clustering import counted
from dpmix.report import methods
from dpmix.report.figures import Exhibit, Result, exhibits
from dpmix.report.rendering import render
from dpmix.report.tables import cluster_rows, item_data
from dpmix.report.verdict import SURE, findings
from dpmix.sequences.result import SequenceResult

MOST_REASONS = 6
MOST_NOTEBOOK_ROWS = 20
# The folders of an absolute path tell the page's readers of the author's machine, not of the data.
# A folder's name may hold spaces, but none that ends a clause or starts another path.
FOLDERS = re.compile(
    r"(?<![^ (])(?:[A-Za-z]:)?[\\/](?=\S)(?:(?:(?![:;.] | [\\/'\"]| \w:)[^\\/])*[\\/])*"
)


def report_page(result: Result, title: str, drawn: Sequence[tuple[Exhibit, bytes]]) -> str:
    """`drawn` pairs each figure with its SVG."""
    source = result.sequences if isinstance(result, SequenceResult) else result.data
    reasons = result.reasons if isinstance(result, SequenceResult) else result.data.reasons
    (data, too_large), script = item_data(result), _asset("page.js")
    paragraph = methods.paragraph(result)
    figures = [
        {"number": number, **vars(exhibit), **_inline(svg)}
        for number, (exhibit, svg) in enumerate(drawn, start=1)
    ]
    return _template("page.html").render(
        title=title,
        headline=_headline(result),
        design=methods.design(result),
        version=__version__,
        n_rows=len(result.labels),
        n_used=int(result.sizes.sum()),
        notes=[FOLDERS.sub("", note) for note in source.notes],
        left_out=[
            (reason, count)
            for reason, count in Counter(filter(None, reasons)).most_common(MOST_REASONS)
            if not any(reason in note for note in source.notes)
        ],
        findings=list(findings(result)),
        figures=figures,
        clusters=cluster_rows(result),
        has_curves="curves" in data,
        sure=SURE,
        too_large=too_large,
        methods=paragraph,
        references=methods.references(paragraph),
        settings=methods.settings(result),
        # With no "<" in it, nothing in the data can end its script element.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def notebook_view(result: object) -> str | None:
    """A summary, the main figure and the table of clusters, with no script."""
    if not isinstance(result, Result):
        return None
    main = next(exhibits(result))
    return _template("notebook.html").render(
        lines=result.describe(),
        figure=main,
        svg=base64.b64encode(render(main.plot)["svg"]).decode(),
        clusters=cluster_rows(result)[:MOST_NOTEBOOK_ROWS],
        n_more=max(result.n_clusters - MOST_NOTEBOOK_ROWS, 0),
    )


def _headline(result: Result) -> str:
    noun = "sequence" if isinstance(result, SequenceResult) else "item"
    return f"{counted(int(result.sizes.sum()), noun)} in {counted(result.n_clusters, 'cluster')}"


def _inline(svg: bytes) -> dict[str, object]:
    """The element itself, less the names of its groups, which every figure repeats."""
    text = svg.decode()
    element = re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])
    points = float(element.partition('width="')[2].partition("pt")[0])
    return {"svg": element, "inches": points / 72}


def _asset(name: str) -> str:
    return (files("dpmix.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _template(name: str) -> jinja2.Template:
    return jinja2.Template(
        _asset(name),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
