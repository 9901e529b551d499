import gzip
import json
import signal
import subprocess
import threading

import pytest

from probanda.app.services.events.follow import Follower, follow
from probanda.app.services.events.publish import Publication
from probanda.models.errors import Unavailable
from support.dsh_logs import DshLog
from support.importing import native
from support.rollouts import Rollout
from support.samples import SAMPLES
from support.stores import eventually
from support.transcripts import Transcript, jsonl


def calls_in(store):
    return sum(row["calls"] for row in store("tools"))


def piped(store, data, *arguments):
    process = store.spawn(*arguments, "--json", stdin=subprocess.PIPE)
    process.stdin.buffer.write(data)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_a_mixed_folder_is_sorted_out_file_by_file(embedded, tmp_path):
    folder = tmp_path / "mixed"
    folder.mkdir()
    for name in ("claude-code", "codex", "dsh"):
        (folder / f"{name}.gz").write_bytes(gzip.compress(jsonl(SAMPLES[name])))
    (folder / "notes.md").write_text("# Notes")
    said = embedded.run("ingest", folder).out
    assert "Read 1 claude-code, 1 codex, 1 dsh files" in said
    assert "(6 tool calls)" in said
    assert "notes.md: not a log: text with no JSON" in said


def test_standard_input_may_be_compressed_and_is_never_bookmarked(embedded):
    assert piped(embedded, gzip.compress(jsonl(SAMPLES["codex"])), "ingest", "-")["calls"] == 2
    reply = piped(embedded, jsonl([native(1)]) + b'{"type": "to', "ingest", "-")
    assert reply["calls"] == 1
    assert reply["problems"] == [
        {"place": "standard input:2", "reason": "the input ends in the middle of a record"}
    ]
    assert embedded.sql("SELECT count(*) FROM bookmarks") == [(0,)]


def test_an_old_unanswered_call_on_standard_input_counts(embedded):
    log = Transcript()
    log.call("Read")
    assert piped(embedded, log.to_bytes(), "report", "-")["tools"][0]["unknown"] == 1


def test_calls_without_times_count_for_failure_rates_and_for_no_time_based_probe(embedded, tmp_path):
    log = Rollout(bare=True)
    for command in ("cat a.py", "cat a.py", *["touch b"] * 6):
        log.bash(command, exit_code=2)
    kinds = "tool-failure-rate", "read-repeat", "plan-before-action", "probe-before-action"
    added = [embedded.add(kind) for kind in kinds]
    (note,) = embedded("ingest", log.write(tmp_path / "old.jsonl"))["notes"]
    assert "old.jsonl has no per-call times for 8 calls" in note
    assert note in embedded.run("report").out
    shown = [embedded("show", each) for each in added]
    assert [(len(each["evidence"]), each["rate"]["trials"]) for each in shown] == [
        (8, 8),
        (0, 0),
        (0, 0),
        (0, 0),
    ]


@pytest.mark.parametrize(("details", "support"), [(None, 1), ({"backgroundTaskId": "b1"}, 0)])
def test_the_launch_of_a_background_check_backs_no_claim(embedded, tmp_path, details, support):
    log = Transcript()
    log.tool("Bash", {"command": "pytest"}, details=details)
    log.reply("The tests pass.")
    added = embedded.add("claim-backed")
    embedded("ingest", log.write(tmp_path / "log.jsonl"))
    shown = embedded("show", added)
    assert (shown["support"], shown["refute"]) == (support, 0)


def test_what_a_checks_output_says_is_kept_when_the_call_was_interrupted(read):
    log = Transcript()
    log.tool("Bash", {"command": "pytest"}, "=== 2 failed in 1s ===", details={"interrupted": True})
    assert [(call.ok, call.output_ok) for call in read(log).calls] == [(None, False)]


def test_following_survives_partial_lines_rotation_and_truncation(embedded, tmp_path):
    path, second = tmp_path / "events.jsonl", jsonl([native(2)])
    path.write_bytes(jsonl([native(1)]) + second[:20])
    with embedded.open() as app:
        follower = Follower(app, [path], None)
        assert follower.step()["calls"] == 1
        assert follower.step() is None
        append(path, second[20:])
        path.rename(tmp_path / "events.jsonl.1")
        assert follower.step()["calls"] == 1
        path.write_bytes(jsonl([native(3), native(4)]))
        assert follower.step()["calls"] == 2
        path.write_bytes(jsonl([native(5)]))
        follower.step()
    assert (follower.total["calls"], follower.total["rejected"], calls_in(embedded)) == (5, 0, 5)


def test_a_follower_that_is_killed_and_restarted_counts_each_call_once(store, tmp_path):
    folder, log = tmp_path / "logs", DshLog()
    folder.mkdir()
    log.bash("ls")
    waiting = log.call("bash", {"command": "make"})
    path = log.write(folder / "session.jsonl")
    with store.spawn("ingest", "--follow", "--interval", "0.1", folder) as first:
        try:
            eventually(lambda: calls_in(store) == 1)
        finally:
            first.kill()
    log.result(waiting, "[exit code: 2]")
    append(path, jsonl(log.records[-1:]))
    with store.spawn("ingest", "--follow", "--interval", "0.1", "--json", folder) as second:
        try:
            eventually(lambda: calls_in(store) == 2)
            (folder / "new").mkdir()
            (folder / "new" / "events.jsonl").write_bytes(jsonl([native(1)]))
        finally:
            second.send_signal(signal.SIGTERM)
        out, err = second.communicate()
    assert (second.returncode, json.loads(out)["calls"]) == (0, 2), err
    assert {row["tool"]: (row["calls"], row["failures"]) for row in store("tools")} == {
        "bash": (2, 1),
        "read": (1, 0),
    }


def test_following_a_pipe_reads_as_it_comes_and_ends_with_it(embedded):
    embedded("tools")
    with embedded.spawn("ingest", "-f", "--interval", "0.1", "--json", "-", stdin=subprocess.PIPE) as process:
        print(json.dumps(native(1)), file=process.stdin, flush=True)
        eventually(lambda: calls_in(embedded) == 1)
        out, err = process.communicate(json.dumps(native(2)))
    assert (json.loads(out)["calls"], json.loads(out)["duplicates"]) == (2, 0), err


def test_following_outlasts_an_outage_and_loses_nothing(embedded, monkeypatch):
    path, stop, outages = embedded.write([native(1)]), threading.Event(), []

    def unreachable(*_):
        raise Unavailable("the disk is full")

    def mend(cause):
        outages.append(cause)
        patch.undo()

    with embedded.open() as app, monkeypatch.context() as patch:
        patch.setattr(Publication, "send_packed", unreachable)
        total = follow(
            app, [path], None, stop=stop, interval=0.01, on_step=lambda _: stop.set(), on_outage=mend
        )
    assert (outages, total["calls"]) == (["the disk is full"], 1)


def test_following_finds_every_file_that_was_rotated_away_during_an_outage(embedded, tmp_path, monkeypatch):
    def unreachable(*_):
        raise Unavailable("the disk is full")

    path = tmp_path / "events.jsonl"
    with embedded.open() as app:
        path.touch()
        follower = Follower(app, [path], None)
        with monkeypatch.context() as patch:
            patch.setattr(Publication, "send_packed", unreachable)
            for number in (1, 2):
                path.write_bytes(jsonl([native(number)]))
                with pytest.raises(Unavailable):
                    follower.step()
                path.rename(tmp_path / f"events.jsonl.{number}")
        path.write_bytes(jsonl([native(3)]))
        assert follower.step()["calls"] == 3
