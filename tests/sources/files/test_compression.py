import gzip
import tracemalloc

import pytest

from probanda.models import limits
from probanda.sources.files.decompress import zstd
from support.importing import Importer, native
from support.transcripts import jsonl

FIRST, SECOND = jsonl([native(1)]), jsonl([native(2)])


@pytest.fixture(params=[gzip.compress, zstd.compress], ids=["gzip", "zstd"])
def pack(request):
    return request.param


def test_a_cut_at_any_byte_of_a_chain_of_frames_changes_nothing(pack, log):
    whole = pack(FIRST + SECOND[:9]) + pack(b"") + pack(SECOND[9:])
    for cut in range(len(whole)):
        ingest = Importer()
        log.write_bytes(whole[:cut])
        before = ingest(log)
        log.write_bytes(whole)
        after = ingest(log)
        assert (before.ids + after.ids, before.faults + after.faults) == (["c1", "c2"], []), cut


def test_an_unfinished_frame_is_reported(pack, read):
    outcome = read(pack(FIRST) + pack(SECOND)[:6])
    assert (outcome.ids, outcome.file.half_written) == (["c1"], 2)


def test_damage_is_named_and_what_came_before_it_is_kept(pack, read):
    outcome = read(pack(FIRST) + b"no frame at all" + pack(SECOND))
    ((line, reason),) = outcome.faults
    assert (outcome.ids, line) == (["c1"], 2)
    assert reason.startswith("damaged")


@pytest.mark.parametrize("filling", [b"x", b"\n"])
def test_a_bomb_is_refused_whole_in_little_memory(pack, read, filling):
    bomb = pack(FIRST) + pack(filling * 2**22) * 1024
    tracemalloc.start()
    outcome = read(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.events == []
    assert "compression bomb" in outcome.file.skipped
    assert peak < 16 * 2**20


def test_a_flood_of_bad_lines_is_not_listed_one_by_one(pack, read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BAD_LINES_IN_A_ROW", 2)
    outcome = read(pack(FIRST + b"x\n" * 9 + SECOND + b"x\n"))
    assert (outcome.ids, [line for line, _ in outcome.faults]) == (["c1", "c2"], [2, 3, 4, 12])
    assert "in a row" in outcome.faults[2][1]
