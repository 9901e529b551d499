"""What `ingest` prints, and how `--follow` is stopped."""

import re
import signal
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...models.text.wording import counted
from ..services.events.follow import follow
from ..wiring import Probanda
from .output import complain, say, text, warn

_LISTED = 5


def follow_until_stopped(
    app: Probanda, paths: Sequence[Path], agent: str | None, interval: float, *, quiet: bool
) -> Json:
    stop, first = threading.Event(), True
    app.progress = lambda what, done, total: None  # A bar would never be done. Each step gets a line.

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one ends it at once, which loses nothing either.
        threading.Thread(target=stop.set).start()  # The interrupted code may hold the event's lock.

    def on_step(reply: Json) -> None:
        nonlocal first
        if not quiet and first:
            show_import(reply)
            say(text("Following. Ctrl-C stops.", "dim"))
        elif not quiet and (reply["accepted"] or reply["rejected"]):
            say(text(f"{format_time(app.now())} ", "dim"), _counts(reply))
            _show_problems(reply)
        first = False

    def on_outage(cause: str) -> None:
        complain(f"{cause}. Trying again")

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    if not quiet:
        say(text("Reading what is there.", "dim"))
    return follow(app, paths, agent, stop=stop, interval=interval, on_step=on_step, on_outage=on_outage)


def show_import(reply: Json) -> None:
    files = reply["files"]
    formats = Counter(file["format"] for file in files if file["format"] and not file["skipped"])
    read = ", ".join(f"{count:,} {name}" for name, count in formats.most_common()) or "no"
    say(f"Read {read} {'file' if formats.total() == 1 else 'files'}: {_counts(reply)}")
    for note in reply.get("moved", {}).get("notes", ()):
        say(note)
    _show_skipped([file for file in files if file["skipped"]])
    _show_problems(reply)
    for file in [file for file in files if file["half_written"]][:_LISTED]:
        warn(
            f"{file['path']}:{file['half_written']}: the last line is unfinished, and will be "
            "read once it is complete"
        )
    if waiting := sum(file["held_back"] for file in files):
        say(
            text(
                f"{counted(waiting, 'call has', 'calls have')} no result yet, and will wait for a later run.",
                "dim",
            )
        )
    for note in reply["notes"]:
        warn(note)


def _counts(reply: Json) -> str:
    return (
        f"{counted(reply['accepted'], 'new event')} ({counted(reply['calls'], 'tool call')}), "
        f"{counted(reply['duplicates'], 'duplicate')}, {reply['rejected']:,} set aside."
    )


def _show_skipped(files: list[Json]) -> None:
    """One line for each kind of reason. Reasons that differ only in a line or column are one kind."""
    kinds = defaultdict[str, list[Json]](list)
    for file in files:
        kinds[re.sub(r"\d+", "", file["skipped"])].append(file)
    commonest = sorted(kinds.values(), key=len, reverse=True)
    for first, *others in commonest[: 2 * _LISTED]:
        more = f" and {len(others):,} more" if others else ""
        say(text(f"Skipped {first['path']}{more}: {first['skipped']}", "dim"))
    if rest := sum(map(len, commonest[2 * _LISTED :])):
        say(text(f"Skipped {rest:,} more for other reasons; --json lists every file.", "dim"))


def _show_problems(reply: Json) -> None:
    for problem in reply["problems"][:_LISTED]:
        warn(f"{problem['place']}: {problem['reason']}")
    if reply["rejected"] > _LISTED:
        warn("`probanda rejected` lists them all.")
