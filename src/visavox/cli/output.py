"""What commands print: results to stdout, everything else to stderr. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

from visavox.core import Progress


class Exit(IntEnum):
    DONE = 0
    NO_MATCH = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    INTERNAL_FAULT = 70


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """The first column is left-aligned, and so is any column of words."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left", show_edge=False)
    for index, heading in enumerate(headings):
        wordy = index == 0 or any(row[index][:1].isalpha() for row in cells)
        table.add_column(heading, justify="left" if wordy else "right", overflow="fold")
    for row in cells:
        table.add_row(*row)
    Console(markup=False, highlight=False, emoji=False).print(table)


def remark(message: object) -> None:
    print(printable(str(message)), file=sys.stderr)


def printable(text: str) -> str:
    """File names may hold escape codes that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for each task on a terminal; elsewhere, a line at each tenth of a long task."""
    if not sys.stderr.isatty():
        yield _progress_line
        return
    from rich import progress
    from rich.console import Console

    label = progress.TextColumn("{task.description}", markup=False)
    columns = label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total, visible=done < total)

        yield show


def _progress_line(task: str, done: int, total: int) -> None:
    if total >= 50 and done and done * 10 // total > (done - 1) * 10 // total:
        remark(f"{task}: {done}/{total}")
