"""What commands print: plain messages and progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console

Item = TypeVar("Item")

# Without markup, a file called "[red].jpg" prints as itself.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    """One line, with control characters spelt out so that they cannot drive the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def say(message: object) -> None:
    console.print(printable(message))


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a progress bar, which is drawn only on a terminal."""
    if not console.is_terminal:
        yield from items
        return
    from rich import progress

    yield from progress.track(items, description, total=total, console=console, transient=True)
