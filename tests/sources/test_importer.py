import os
import random

import pytest

from probanda.models import limits
from probanda.models.errors import BadInput
from probanda.sources.files import merge
from support.importing import MUCH_LATER, Importer, last_changed, native
from support.transcripts import START, Transcript, jsonl


@pytest.fixture(params=["in memory", "on disk"])
def _either_spool(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(merge, "EVENTS_IN_MEMORY", 1)


either_spool = pytest.mark.usefixtures("_either_spool")


@either_spool
def test_files_merge_in_time_order_and_each_keeps_its_own_order(ingest, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(jsonl(map(native, (1, 5, 2, 7))))
    (tmp_path / "b.jsonl").write_bytes(jsonl(map(native, (3, 6))))
    assert ingest(tmp_path).ids == ["c1", "c3", "c5", "c2", "c6", "c7"]


@either_spool
def test_native_repeats_are_left_for_the_log_to_judge(read):
    assert [call.tool for call in read([native(1), native(1, tool="edit")]).calls] == ["read", "edit"]


def test_the_agent_only_fills_a_missing_one(read):
    outcome = read([native(1), native(2, agent=None)], agent="b")
    assert ([call.agent for call in outcome.calls], outcome.run.sessions) == (["a", "b"], set())


def test_native_commands_are_masked(read):
    (call,) = read([native(1, args={"command": "deploy --password hunter2secret"})]).calls
    assert call.args["command"].startswith("deploy")
    assert "hunter2" not in call.args["command"]


@either_spool
def test_a_subagents_own_file_wins_over_its_mirror(ingest, tmp_path):
    child, parent = Transcript(subagent="x"), Transcript()
    lines = {"file": {"startLine": 1, "numLines": 5, "totalLines": 9}}
    child.tool("Read", {"file_path": "a.py"}, details=lines)
    parent.mirror(child)
    parent.write(tmp_path / "a.jsonl")
    child.write(tmp_path / "b.jsonl")
    outcome = ingest(tmp_path)
    assert ([call.args["limit"] for call in outcome.calls], outcome.run.duplicates) == ([5], 1)


@either_spool
@pytest.mark.parametrize("name", ["a.jsonl", "z.jsonl"])
def test_an_answered_call_wins_over_its_unanswered_duplicate(ingest, tmp_path, name):
    cut_off, resumed = Transcript("s1"), Transcript("s2")
    cut_off.call("Read", call_id="c")
    resumed.result(resumed.call("Read", call_id="c"))
    last_changed(cut_off.write(tmp_path / name), START)
    resumed.write(tmp_path / "m.jsonl")
    assert [(call.session, call.ok) for call in ingest(tmp_path, now=MUCH_LATER).calls] == [("s2", True)]


def test_the_order_is_the_same_wherever_the_spool_spills(tmp_path, monkeypatch):
    rng = random.Random(1)
    for name in "abcd":
        t = Transcript(name)
        for _ in range(30):
            t.wait(rng.randrange(-3, 3) * 1000)
            t.result(t.call("Bash", {"command": "pytest"}, call_id=f"c{rng.randrange(60)}"))
        t.write(tmp_path / f"{name}.jsonl")
    expected = Importer()(tmp_path)
    assert expected.run.duplicates > 0
    for threshold in (1, 13, 90):
        monkeypatch.setattr(merge, "EVENTS_IN_MEMORY", threshold)
        assert Importer()(tmp_path).events == expected.events


def test_an_open_call_holds_up_only_so_many_events(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_QUEUED_EVENTS", 2)
    t = Transcript()
    slow = t.call("Task")
    quick = [t.read("a.py") for _ in range(3)]
    t.result(slow)
    assert read(t).ids == [*quick, slow]


def test_past_the_limit_of_open_calls_the_oldest_is_given_up(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OPEN_CALLS", 2)
    t = Transcript()
    oldest, *_ = [t.call("Task") for _ in range(3)]
    outcome = read(t)
    assert ([(call.id, call.ok) for call in outcome.calls], outcome.file.held_back) == ([(oldest, None)], 2)


def test_each_file_is_read_once_despite_links_and_loops(ingest, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.jsonl").write_bytes(jsonl([native(1)]))
    (tmp_path / "sub" / "up").symlink_to(tmp_path)
    (tmp_path / "link.jsonl").symlink_to("sub/a.jsonl")
    (tmp_path / "self").symlink_to("self")
    (tmp_path / "dangling").symlink_to("gone")
    os.mkfifo(tmp_path / "pipe")
    outcome = ingest(tmp_path, tmp_path / "sub" / ".." / "link.jsonl")
    assert outcome.ids == ["c1"]
    assert list(ingest.stored) == [str(tmp_path / "sub" / "a.jsonl")]
    assert sum(file.skipped is not None for file in outcome.run.files) == 3


def test_a_file_name_need_not_be_valid_text(ingest, tmp_path):
    try:
        (tmp_path / os.fsdecode(b"\xff.jsonl")).write_bytes(jsonl([native(1)]) + b"junk\n")
    except OSError:
        pytest.skip("this file system refuses such names")
    assert ingest(tmp_path).of("unreadable")[0].place.endswith("\\udcff.jsonl:2")
    assert ingest(tmp_path).events == []


def test_a_missing_path_is_refused_by_name(ingest, tmp_path):
    with pytest.raises(BadInput, match="nowhere: no such file"):
        ingest(tmp_path, tmp_path / "nowhere")


@pytest.mark.parametrize("agent", ["", "a" * 201])
def test_an_unusable_agent_name_is_refused(ingest, tmp_path, agent):
    with pytest.raises(BadInput, match="1 to 200 characters"):
        ingest(tmp_path, agent=agent)


def test_progress_rises_to_the_total_within_a_file_too(ingest, log):
    log.write_bytes(jsonl(map(native, range(8000))))
    size, seen = log.stat().st_size, []
    ingest(log, on_progress=lambda done, total: seen.append((done, total)))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == ((0, size), (size, size))
    assert any(0 < done < size for done, _ in seen)
