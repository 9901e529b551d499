import gzip
import sys

import pytest

from probanda.sources.files import parallel
from probanda.sources.files.logfile import LogFile
from probanda.sources.formats import READERS
from probanda.sources.native import NativeReader
from support.importing import Importer, native
from support.transcripts import Transcript, jsonl


@pytest.fixture
def folder(tmp_path):
    for number in range(4):
        session = Transcript(f"s{number}")
        session.prompt()
        session.bash("pytest --token hunter2secret | tail", "3 passed in 0.1s")
        session.reply("All tests pass.")
        session.call("Read", {"file_path": "/repo/a.py"})
        session.write(tmp_path / f"s{number}.jsonl")
    (tmp_path / "duplicate.jsonl.gz").write_bytes(gzip.compress(session.to_bytes()))
    (tmp_path / "native.jsonl").write_bytes(jsonl([native(1)]) + b"{broken}\n" + jsonl([native(2)]))
    (tmp_path / "notes.txt").write_text("No log.")
    (tmp_path / "empty.jsonl").touch()
    return tmp_path


@pytest.fixture
def read_here(monkeypatch):
    """Makes every import a large one, and collects the names of the files that this process reads."""
    names, read = [], LogFile.read

    def noting(log, on_read):
        names.append(log._file.path.name)
        return read(log, on_read)

    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(LogFile, "read", noting)
    return names


@pytest.fixture
def both_ways(monkeypatch, read_here):
    """Imports alone and with processes, and gives the files that were left to this process."""
    alone, together = Importer(), Importer()

    def compare(folder, **options):
        expected = alone(folder, **options)
        read_here.clear()
        with monkeypatch.context() as patch:
            patch.setattr(parallel, "BYTES_PER_PROCESS", 1)
            patch.setattr(parallel, "_BATCH_BYTES", 3000)
            outcome = together(folder, **options)
        assert outcome.events == expected.events != []
        assert (outcome.run.files, outcome.run.duplicates) == (expected.run.files, expected.run.duplicates)
        assert together.stored == alone.stored
        return set(read_here)

    return compare


def test_processes_read_what_one_would_and_go_on_from_bookmarks(both_ways, folder):
    assert both_ways(folder) == {"empty.jsonl"}
    with (folder / "native.jsonl").open("ab") as file:
        file.write(jsonl([native(3)]))
    assert "native.jsonl" not in both_ways(folder)


def test_a_small_import_starts_no_process(read_here, folder):
    assert len(Importer()(folder).run.files) == len(read_here)


def test_a_file_with_too_many_events_is_not_held_in_memory(both_ways, folder):
    (folder / "z.jsonl").write_bytes(jsonl(map(native, range(parallel.MAX_BATCH_EVENTS + 1))))
    assert both_ways(folder) == {"empty.jsonl", "z.jsonl"}


def test_a_file_that_fails_midway_keeps_its_earlier_events(both_ways, folder):
    text = (jsonl([native(7)]) + b"\n" * 100_000).decode()
    (folder / "z.jsonl").write_bytes(text.encode("utf-32") + b"\xff" * 4)
    assert both_ways(folder) == {"empty.jsonl", "z.jsonl"}


def test_a_reader_of_the_callers_own_is_used(both_ways, folder):
    class Deaf(NativeReader):
        def read(self, record):
            return ()

    assert both_ways(folder, readers={**READERS, "native": Deaf}) == {"empty.jsonl", "native.jsonl"}


def test_nothing_is_lost_when_the_processes_fail(both_ways, folder, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    assert both_ways(folder) == {path.name for path in folder.iterdir()}
