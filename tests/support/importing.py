"""Runs imports as `ingest` does, keeping the bookmarks between them."""

import os
from dataclasses import dataclass

from probanda.models.text.times import DAY, HOUR
from probanda.sources.importer import Bookmark, Import
from support.transcripts import START

NOW = START + HOUR
MUCH_LATER = START + 30 * DAY


def native(number, **fields):
    event = {"type": "tool_call", "id": f"c{number}", "agent": "a", "at": START + number, "tool": "read"}
    return {**event, "ok": True, **fields}


def last_changed(path, at):
    os.utime(path, ns=(at * 1_000_000, at * 1_000_000))
    return path


@dataclass
class Outcome:
    run: Import
    events: list

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def calls(self):
        return self.of("tool_call")

    @property
    def ids(self):
        return [call.id for call in self.calls]

    @property
    def faults(self):
        return [(int(event.place.rpartition(":")[2]), event.reason) for event in self.of("unreadable")]

    @property
    def file(self):
        (report,) = self.run.files
        return report


class Importer:
    def __init__(self):
        self.stored = {}

    def __call__(self, *paths, agent=None, now=NOW, **options):
        bookmarks = {path: Bookmark.model_validate_json(text) for path, text in self.stored.items()}
        with Import(paths, agent=agent, bookmarks=bookmarks, now=now, **options) as run:
            run.read()
            events = [event.unpacked() for batch in run.batches(7) for event in batch]
        assert run.count == len(events)
        self.stored |= {path: bookmark.model_dump_json() for path, bookmark in run.bookmarks.items()}
        return Outcome(run, events)
