from pathlib import Path

import pytest

from probanda.models.text.times import DAY
from probanda.sources.files import content, logfile
from probanda.sources.importer import Bookmark
from support.importing import MUCH_LATER, last_changed, native
from support.transcripts import START, Transcript, jsonl


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_an_unchanged_file_is_not_opened_again(ingest, log, monkeypatch):
    log.write_bytes(jsonl([native(1)]) + b"junk\n")
    ingest(log)
    monkeypatch.setattr(Path, "open", lambda *_, **__: pytest.fail("opened"))
    again = ingest(log)
    assert (again.events, again.run.bookmarks, again.file.format) == ([], {}, "native")


def test_a_touched_file_gives_nothing_new(ingest, log):
    log.write_bytes(jsonl([native(1)]))
    ingest(log)
    assert ingest(last_changed(log, START)).events == []


def test_only_new_lines_are_read_and_their_numbers_go_on(ingest, log):
    log.write_bytes(jsonl([native(1)]))
    ingest(log)
    append(log, b"junk\n" + jsonl([native(2)]))
    again = ingest(log)
    assert (again.ids, again.faults) == (["c2"], [(2, "expected a JSON object")])


def test_a_half_written_line_is_read_once_it_is_complete(ingest, log):
    whole = jsonl([native(1), native(2)])
    log.write_bytes(whole[:-9])
    first = ingest(log)
    assert (first.ids, first.faults, first.file.half_written) == (["c1"], [], 2)
    assert ingest(log).file.half_written == 2
    append(log, whole[-9:])
    second = ingest(log)
    assert (second.ids, second.file.half_written) == (["c2"], None)


@pytest.mark.parametrize("numbers", [[1], [1, 5, 3], [1, 5, 3, 4]], ids=["cut", "rewritten", "replaced"])
def test_a_file_that_no_longer_starts_the_same_is_read_from_its_start(ingest, log, numbers):
    log.write_bytes(jsonl(map(native, [1, 2, 3])))
    ingest(last_changed(log, START))
    log.write_bytes(jsonl(map(native, numbers)))
    assert ingest(log).ids == [f"c{number}" for number in numbers]


def test_a_large_file_rewritten_in_its_middle_is_read_again(ingest, log, monkeypatch):
    for module in (content, logfile):
        monkeypatch.setattr(module, "FINGERPRINT_END_BYTES", 20)
    log.write_bytes(jsonl(map(native, [1, 2, 3])))
    ingest(last_changed(log, START))
    log.write_bytes(jsonl(map(native, [1, 5, 3])))
    assert "c5" in ingest(log).ids


def test_another_agents_name_reads_the_file_again(ingest, log):
    t = Transcript()
    t.read("a.py")
    ingest(t.write(log))
    assert ingest(log, agent="claude-code").events == []
    assert ingest(log, agent="other").run.sessions == {("other", "s1")}


@pytest.mark.parametrize(
    "change", [{"format": "future"}, {"memory": '{"v": 2}'}, {"format": None, "formats_tried": ("native",)}]
)
def test_a_bookmark_from_another_release_means_reading_again(ingest, log, change):
    t = Transcript()
    call_id = t.read("a.py")
    ingest(t.write(log))
    saved = Bookmark.model_validate_json(ingest.stored[str(log)])
    ingest.stored[str(log)] = saved.model_copy(update=change).model_dump_json()
    assert ingest(log).ids == [call_id]


def test_an_open_call_waits_for_its_result_without_holding_up_the_rest(ingest, log):
    t = Transcript()
    slow, quick = t.call("Task"), t.read("a.py")
    first = ingest(t.write(log))
    assert (first.ids, first.file.held_back) == ([quick], 1)
    t.result(slow, "broke", error=True)
    second = ingest(t.write(log))
    assert ([(call.id, call.ok) for call in second.calls], second.file.held_back) == ([(slow, False)], 0)


@pytest.mark.parametrize(
    ("recorded", "changed", "released"),
    [(START, START, True), (START, MUCH_LATER - DAY, False), (MUCH_LATER - DAY, START, False)],
)
def test_a_call_is_given_up_only_after_a_day_of_quiet(ingest, log, recorded, changed, released):
    t = Transcript()
    t.call("Task")
    t.at = recorded
    t.record("attachment")
    outcome = ingest(last_changed(t.write(log), changed), now=MUCH_LATER)
    assert ([call.ok for call in outcome.calls], outcome.file.held_back) == ([None] * released, not released)


def test_a_call_that_is_given_up_keeps_its_place(ingest, log):
    t = Transcript()
    ids = [t.call("Task"), t.read("a.py")]
    assert ingest(last_changed(t.write(log), START), now=MUCH_LATER).ids == ids


def test_a_held_call_is_released_once_although_its_file_never_changes(ingest, log):
    t = Transcript()
    call_id = t.call("Task")
    assert ingest(last_changed(t.write(log), START)).ids == []
    assert ingest(log, now=MUCH_LATER).ids == [call_id]
    assert ingest(log, now=MUCH_LATER).ids == []
