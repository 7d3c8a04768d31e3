"""A bar for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tqdm import tqdm

PATIENCE_SECONDS = 1.0


@contextmanager
def progress_bar(name: str, unit: str, wanted: bool | None) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function that takes how much of how much is done.

    Unless it is `wanted` or refused, the bar appears after a while, and only in a terminal or a notebook.
    """
    due, bar = time.monotonic() + (0 if wanted else PATIENCE_SECONDS), None

    def show(done: int, total: int | None) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due and (is_watched() if wanted is None else wanted):
            bar = stack.enter_context(tqdm(desc=name, unit=unit, initial=done, total=total, leave=False))
        if bar is not None:
            bar.total = total
            bar.update(done - bar.n)

    with ExitStack() as stack:
        yield show


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
