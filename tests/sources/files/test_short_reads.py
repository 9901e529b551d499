"""Input that arrives through a pipe or a socket, split at any byte, reads as the whole file does."""

import array
import asyncio
import fcntl
import gzip
import json
import os
import termios
import threading
import time
from contextlib import closing, contextmanager

import pytest
from fastapi import Request

from probanda.app.config import load_config
from probanda.app.http.bodies import read_body
from probanda.app.settings import Settings
from probanda.sources.experiment_logs import read_studies
from probanda.sources.files.find import Candidate
from probanda.sources.files.pipe import Pipe
from probanda.sources.formats import READERS
from probanda.sources.importer import Import
from support import plugin_files, samples
from support.importing import NOW, Importer
from support.transcripts import jsonl

LOGS = {name: jsonl(records) for name, records in (samples.SAMPLES | plugin_files.SAMPLES).items()}
LOGS["self-test, as the plugin writes it"] = json.dumps(
    plugin_files.SAMPLES["dsh-self-test"][0], indent=2, ensure_ascii=False
).encode()
LOGS["gzip"] = gzip.compress(LOGS["heartbeat-log"], mtime=0)

_TABLE = "commit\tval_bpb\tstatus\tdescription\r\na\t1.25\tkeep\tcafé 🙂\r\nb\t0\tcrash\tdeep\r\n"
_CONFIG = {"type": "config", "name": "größe", "metricName": "kb", "bestDirection": "lower"}
_RUNS = [{"metric": 12.5 - n, "status": "keep", "description": "é"} for n in range(5)]
EXPERIMENT_LOGS = {
    "table": _TABLE.encode("utf-8-sig"),
    "table in utf-16": _TABLE.encode("utf-16"),
    "pi": jsonl([_CONFIG, {"metric": 12.5, "status": "keep", "description": "é", "timestamp": NOW}]),
    "dsh": jsonl([{"metricName": "loss", "value": 3, "kept": True, "idea": "缓存"}]),
}


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    return path


def _unread(pipe):
    fcntl.ioctl(pipe, termios.FIONREAD, count := array.array("i", [0]))
    return count[0]


@contextmanager
def trickling(fifo, pieces):
    """Each piece is written only once the reader has taken the one before, so no read can join two."""

    def write():
        with fifo.open("wb", buffering=0) as pipe:
            for piece in pieces:
                pipe.write(piece)
                while _unread(pipe):
                    time.sleep(0)

    (writer := threading.Thread(target=write, daemon=True)).start()
    yield
    writer.join(90)


def splits(whole):
    yield from ((whole[:cut], whole[cut:]) for cut in range(1, len(whole)))
    yield [bytes([byte]) for byte in whole]


def test_every_reader_has_a_sample():
    assert set(READERS) <= set(LOGS)


@pytest.mark.parametrize("name", LOGS)
def test_a_followed_pipe_that_is_read_after_every_byte_gives_what_the_file_gives(name, fifo, log):
    log.write_bytes(whole := LOGS[name])
    expected, found = Importer()(log), []
    assert expected.faults == []

    def read_on():
        with Import([Candidate.of_pipe(pipe)], agent=None, bookmarks={}, now=NOW) as run:
            run.read()
            found.extend(
                [*(event.unpacked() for batch in run.batches(100) for event in batch), *run.belongings]
            )
        pipe.bookmark = run.bookmarks.get(pipe.name, pipe.bookmark)

    with closing(Pipe(fifo)) as pipe:
        with fifo.open("wb", buffering=0) as writer:
            for size, byte in enumerate(whole, 1):
                writer.write(bytes([byte]))
                while pipe.status().st_size < size:
                    time.sleep(0)
                    pipe.fill(to_end=False)
                read_on()
        pipe.fill(to_end=True)
        read_on()
    assert found == expected.events + expected.run.belongings != []


@pytest.mark.parametrize("name", EXPERIMENT_LOGS)
def test_an_experiment_log_that_comes_in_short_reads(name, fifo, log):
    def read(path):
        warnings = []
        return read_studies(path, "a", 0, None, warnings), warnings

    log.write_bytes(EXPERIMENT_LOGS[name])
    expected = [(_, results)], warnings = read(log)
    assert (results[0].kept, warnings) == (True, [])
    for pieces in splits(EXPERIMENT_LOGS[name]):
        with trickling(fifo, pieces):
            assert read(fifo) == expected, len(pieces[0])


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        (_TABLE.encode() + b"c\t1.2\tkeep\tc\n", "d\t1.15\tdiscard\té\ne\t1.125\tkeep\te\n".encode()),
        (jsonl([_CONFIG, *_RUNS[:3]]), jsonl(_RUNS[3:])),
    ],
    ids=["table", "json lines"],
)
def test_an_experiment_log_that_grows_past_its_first_three_runs_counts_each_once(start, rest, log):
    def runs(content):
        log.write_bytes(content)
        [(study, results)] = read_studies(log, "a", 0, None, [])
        return {(study.id, each.id, each.index, each.status, each.value) for each in results}

    expected = runs(start + rest)
    assert len(expected) == 5
    for cut in range(len(rest)):
        assert runs(start + rest[:cut]) | runs(start + rest) == expected, cut


@pytest.mark.parametrize("packing", ["identity", "gzip"])
def test_a_requests_body_that_comes_in_short_reads(packing):
    async def read(pieces):
        async def receive():
            return {"type": "http.request", "body": pieces.pop(0), "more_body": bool(pieces)}

        scope = {"type": "http", "headers": [(b"content-encoding", packing.encode())]}
        return await read_body(Request(scope, receive))

    body = LOGS["native"]
    for pieces in splits(gzip.compress(body) if packing == "gzip" else body):
        assert asyncio.run(read(list(pieces))) == body


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_that_comes_in_short_reads(encoding, fifo, tmp_path):
    for pieces in splits('[reflection]\r\ntag = "反思 🙂"\r\nhour = 12\r\n'.encode(encoding)):
        with trickling(fifo, pieces):
            reflection = load_config(Settings(tmp_path, fifo)).reflection
        assert (reflection.tag, reflection.hour) == ("反思 🙂", 12)
