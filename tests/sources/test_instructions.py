"""The rules in force, from each harness's record of its instructions."""

import pytest

from probanda.models.rules.block import Rule, edit_rules
from probanda.models.rules.legacy import OLD_BEGIN, OLD_END
from probanda.models.stats.effect import digest_of
from support.dsh_logs import DshLog, text
from support.importing import Importer
from support.rollouts import Rollout
from support.transcripts import Transcript, jsonl


def holding(*names):
    return edit_rules("PRIVATE notes\n", [Rule(name, f"Obey {name}.") for name in names])


def in_force(outcome):
    starts = outcome.of("session_start")
    return [start.rules and [rule.hypothesis for rule in start.rules] for start in starts]


def attach(transcript, kind, **fields):
    transcript.record("attachment", attachment={"type": kind, **fields})


def changing_transcript():
    log = Transcript()
    log.prompt()
    files = [{"path": "/a", "content": holding("a")}, {"path": "/b", "content": holding("b")}]
    attach(log, "instructions", files=files)
    attach(log, "session_context")
    attach(log, "nested_memory", path="/s/CLAUDE.md", content={"content": "No rule."})
    attach(log, "nested_memory", path="/t/CLAUDE.md", content={"content": holding("t")})
    attach(log, "hook_additional_context", hookName="tool.call", content=[f"Contents of /u:\n{holding('u')}"])
    attach(
        log,
        "instructions",
        changed=True,
        files=[{"path": "/a", "content": holding("c")}],
        removed=["/t/CLAUDE.md"],
    )
    log.compact()
    attach(log, "session_context")
    return log


def test_claude_code_records_all_files_and_then_what_changes(read):
    outcome = read(changing_transcript())
    assert in_force(outcome) == [["a", "b"], ["a", "b", "t"], ["a", "b", "t", "u"], ["b", "u", "c"], []]
    assert outcome.of("session_start")[0].rules[0].digest == digest_of("Obey a.")


def test_a_log_that_is_read_line_by_line_gives_the_same_records(read, tmp_path):
    records, importer, file = changing_transcript().records, Importer(), tmp_path / "growing.jsonl"
    found = []
    for count in range(1, len(records) + 1):
        file.write_bytes(jsonl(records[:count]))
        found += importer(file).of("session_start")
    assert found == read(records).of("session_start")


def test_a_log_without_such_records_says_nothing_of_rules(read):
    claude, codex, dsh = Transcript(), Rollout(), DshLog(shape="later 0")
    claude.bash("ls")
    codex.bash("ls")
    dsh.reply("Done.")
    assert [in_force(read(log.records)) for log in (claude, codex, dsh)] == [[], [], []]


def test_codex_has_the_rules_that_its_budget_left(read):
    log, whole = Rollout(), holding("a", "b")
    log.record("world_state", full=True, state={"agents_md": {"text": whole.partition("Obey b")[0]}})
    log.record("world_state", full=False, state={"agents_md": {"directory": "/elsewhere"}})
    log.record("world_state", full=False, state={"agents_md": {"text": whole}})
    log.record("world_state", full=False, state={"agents_md": {"text": None}})
    log.record("world_state", full=True, state={"agents_md": {}})
    assert in_force(read(log.records)) == [["a"], ["a", "b"], [], []]


def test_dsh_records_a_baseline_and_its_changes_or_else_had_no_file(read):
    log, bare = DshLog(), DshLog("d2")
    for number, (said, source) in enumerate(
        [
            (
                f"Instructions from: a\n{holding('a')}\nAdditional instructions from: b\n{holding('b')}",
                {"baseline": True},
            ),
            (f"Updated instructions from: a\n{holding('c')}", {}),
            ("Instructions removed: b", {"changes": [{"action": "remove", "path": "b"}]}),
        ]
    ):
        log.record(
            "user/message",
            id=f"i{number}",
            content=text(said),
            source={"kind": "agent-instructions", **source},
        )
    for each in (log, bare, bare):
        each.reply("Done.")
    assert in_force(read(log.records)) == [["a", "b"], ["b", "c"], ["c"]]
    assert in_force(read(bare.records)) == [[]]


@pytest.mark.parametrize(
    "content",
    [f"{OLD_BEGIN}\nLook first.\n{OLD_END}\n", holding(*map(str, range(1001)))],
    ids=["old block", "too many"],
)
def test_rules_that_cannot_be_listed_are_not_known(read, content):
    log = Transcript()
    attach(log, "instructions", files=[{"path": "/a", "content": content}])
    assert in_force(read(log)) == [None]
