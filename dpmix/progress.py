"""A progress bar on standard error that only long runs show."""

import sys
import time
from typing import Any

DELAY_SECONDS = 1.5


class Progress:
    """`show` None means: only to a person, at a terminal or in a notebook."""

    def __init__(self, show: bool | None, unit: str) -> None:
        watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._due = time.monotonic() + DELAY_SECONDS if show or (show is None and watched) else None
        self._unit = unit
        self._bar: Any = None

    def update(self, done: int, total: int, phase: str) -> None:
        if self._due is None or time.monotonic() < self._due:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(desc=phase, total=total, initial=done, unit=self._unit, leave=False)
        self._bar.total = total
        self._bar.set_description(phase, refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
