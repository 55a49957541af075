"""The look of every figure, and how users' text and numbers go into one."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import fontManager
from matplotlib.ticker import Formatter, MaxNLocator

from dpmix.arrays import Floats
from dpmix.report.palette import FAINT, INK, MUTED

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

TICK_POINTS = 7
LINE = 1.3 * TICK_POINTS / 72
"""The height of a tick label, in inches like every length here."""
CJK_FONTS = ("Noto Sans CJK KR", "Noto Sans CJK JP", "Malgun Gothic", "Arial Unicode MS")


@cache
def style() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        "font.family": ["sans-serif", *[name for name in CJK_FONTS if name in installed][:1]],
        "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "sans-serif"],
        "font.size": 8,
        "text.color": INK,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.edgecolor": MUTED,
        "axes.labelcolor": INK,
        "axes.labelsize": 8,
        "axes.linewidth": 0.6,
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlelocation": "left",
        "axes.titlepad": 4,
        "axes.titlesize": 8,
        "axes.titley": 1.0,  # placing a title by itself measures every tick label
        "grid.color": FAINT,
        "legend.fontsize": TICK_POINTS,
        "legend.frameon": False,
    } | {
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": MUTED,
            "labelcolor": INK,
            "labelsize": TICK_POINTS,
            "major.pad": 2,
            "major.size": 2.5,
            "major.width": 0.6,
        }.items()
    }


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with mpl.rc_context(style()):
            return draw(*args, **kwargs)

    return in_style


def text_width(text: str) -> float:
    """A generous guess at a tick label's width. Measuring is slow, and the reader's font may
    differ from ours."""

    def ems(character: str) -> float:
        if character in "MWmw%@…" or unicodedata.east_asian_width(character) in "WF":
            return 1.0
        return 0.75 if character.isupper() else 0.4 if character in " .,:ijlt" else 0.64

    return sum(map(ems, text)) * TICK_POINTS / 72


def widest(texts: Iterable[str]) -> float:
    return max(map(text_width, texts), default=0.0)


def fitted(text: str, room: float) -> str:
    """Printable text, less its middle if it is too wide: names tend to differ at their ends."""
    text = "".join(character if character.isprintable() else " " for character in text)
    short, kept = text, min(len(text) // 2, 60)
    while text_width(short) > room and kept > 0:
        short, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
    return short


def spaced(places: Floats, needs: Floats | float) -> list[int]:
    """Which of the labels at these rising places to keep, so that none touches the last."""
    halves, kept, free = np.broadcast_to(needs, len(places)) / 2, [], -np.inf
    for number, (place, half) in enumerate(zip(places.tolist(), halves.tolist(), strict=True)):
        if place - half >= free - 1e-9:
            kept.append(number)
            free = place + half
    return kept


def number_labels(values: Sequence[float] | Floats) -> list[str]:
    """As short as will tell the values apart, with no offset or exponent in a corner."""
    numbers = np.asarray(values, dtype=float)
    size = np.abs(numbers).max(initial=0)
    step = np.ptp(numbers) / len(numbers) if len(numbers) > 1 else size
    for digits in range(1, 16):
        rounded = [float(f"{x:.{digits}g}") * (abs(x) > 1e-6 * step) + 0.0 for x in numbers]
        if np.abs(rounded - numbers).max(initial=0) <= 1e-3 * step:
            break
    form = ",.15g" if size < 1e7 else f".{digits}g"
    return [format(x, form).replace("-", "−") for x in rounded]


class Numbers(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        return number_labels(values)


def _locator(most: int, whole: bool) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)


def round_numbers(low: float, high: float, most: int, whole: bool = False) -> Floats:
    """Round numbers within a range, at most `most` steps across it."""
    values, slack = np.array(_locator(most, whole).tick_values(low, high)), 1e-9 * (high - low)
    return values[(values >= low - slack) & (values <= high + slack)]


def number_axis(axis: Axis, most: int = 5, whole: bool = False) -> None:
    axis.set_major_locator(_locator(most, whole))
    axis.set_major_formatter(Numbers())


def number_margin(*ranges: tuple[float, float]) -> float:
    """The room that the labels of a vertical number axis need, over any of these ranges."""
    labels = [label for limits in ranges for label in number_labels(round_numbers(*limits, 6))]
    return widest(labels) + 0.1


def padded(values: Floats, share: float = 0.06) -> tuple[float, float]:
    """The range of the values with a margin; never a single point."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    size = max(abs(low), abs(high))
    margin = share * (high - low) if high - low > 1e-12 * size else 0.05 * size or 1.0
    return low - margin, high + margin
