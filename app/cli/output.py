"""Printing. Users' text is never read as markup, and cannot send a terminal its control codes."""

import io
import os
import re
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, TypeVar

import orjson
from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ...models.text.json import all_storable, storable

if TYPE_CHECKING:
    from ...streams import builder
    from ..wiring import Probanda

Data = TypeVar("Data")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_options = {"json": False}


def use_json(wanted: bool) -> None:
    """For `--json` before the command's name."""
    _options["json"] = wanted


def wants_json(flag: bool) -> bool:
    return flag or _options["json"]


def text(value: object, style: str = "") -> Text:
    shown = "-" if value is None else f"{value:,}" if type(value) is int else storable(str(value))
    return Text(_CONTROLS.sub(lambda control: ascii(control[0])[1:-1], shown), style=style)


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # An ASCII locale must not stop a report.
    return Console(
        stderr=stderr, highlight=False, width=None if stream.isatty() or "COLUMNS" in os.environ else 120
    )


def say(*parts: object, indent: int = 0) -> None:
    """One paragraph. An indented one is wrapped; any other is left whole, so that it can be copied."""
    line = Text.assemble(*(part if isinstance(part, Text) else text(part) for part in parts))
    console = _console()
    if indent and console.is_terminal:
        console.print(Padding(line, (0, 0, 0, indent), expand=False))
    else:
        console.print(Text(" " * indent) + line, soft_wrap=True)


def warn(message: str, indent: int = 0) -> None:
    say(text(message, "yellow"), indent=indent)


def caution(warnings: Iterable[str]) -> None:
    """On standard error, so that they are seen beside --json too."""
    for warning in warnings:
        _console(stderr=True).print(text(f"warning: {warning}", "yellow"), soft_wrap=True)


def complain(message: str) -> None:
    _console(stderr=True).print(text("error: ", "bold red") + text(message), soft_wrap=True)


def table(headings: str, rows: Iterable[Iterable[object]]) -> None:
    """`headings` has a `|` between columns, and a `>` before those of numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings.split("|"):
        right = heading.startswith(">")
        grid.add_column(text(heading.lstrip(">")), justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    _console().print(grid)


def emit(as_json: bool, data: Data, render: Callable[[Data], None]) -> None:
    if wants_json(as_json):
        sys.stdout.buffer.write(_encoded(data) + b"\n")
        sys.stdout.buffer.flush()
    else:
        render(data)


def _encoded(data: Any) -> bytes:
    try:
        return orjson.dumps(data)
    except TypeError:  # A file's name need not be text.
        return orjson.dumps(all_storable(data))


@contextmanager
def progress_bar() -> Generator["builder.Progress"]:
    """On standard error. With no terminal, long work gets a line every ten seconds."""
    console = _console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    task, last_line_at = bar.add_task(""), [bar.get_time()]

    def advance(what: str, done: int, total: int) -> None:
        bar.update(task, description=what, completed=done, total=max(total, 1))
        if console.is_terminal:
            bar.start()
        elif bar.get_time() - last_line_at[0] > 10:
            last_line_at[0] = bar.get_time()
            console.print(text(f"{what}: {min(1, done / max(total, 1)):.0%}"))

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()


@contextmanager
def opened(*, prepared: bool = True) -> Generator["Probanda"]:
    """Print after leaving it, so that output does not run into the progress bar."""
    from ..hook.relay.catch_up import (
        catch_up,
        hand_over_notices,
    )  # Only a command with a store pays for these.
    from ..settings import Settings
    from ..wiring import Probanda

    with (
        progress_bar() as progress,
        closing(Probanda.wired(Settings.from_environment(), progress=progress)) as app,
    ):
        if prepared:
            app.prepare()
            caution([*app.upgrade(), *catch_up()])
        yield app
        if prepared:
            hand_over_notices(app)
    if app.upgraded and app.upgraded["hypotheses"]:
        from .replay_output import show_kept

        with redirect_stdout(sys.stderr):  # Standard output is the command's own.
            show_kept(app.upgraded)
