"""What commands print: plain messages and progress bars, on standard error."""

import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


_JOINERS = "\u200c\u200d"  # Invisible, but part of Persian and Indic spelling.


def printable(text: object) -> str:
    """One line, with control characters spelt out so that they cannot drive the terminal."""
    return "".join(c if _is_harmless(c) else ascii(c)[1:-1] for c in str(text))


def say(message: object) -> None:
    _console().print(printable(message))


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Yield a function that advances the bar by one. The bar is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=_console(), transient=True) as bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda: bar.advance(task)


def track[Item](
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    with progress_bar(description, total) as advance:
        for item in items:
            yield item
            advance()


@cache
def _console() -> Console:
    from rich.console import Console  # Slow to import, and most photos are cleaned in silence.

    # Without markup, a file called "[red].jpg" prints as itself.
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _is_harmless(character: str) -> bool:
    return (
        character.isprintable() or character in _JOINERS or unicodedata.category(character) == "Zs"
    )
