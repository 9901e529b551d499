"""What is no failure although it is flagged, and what is one although it looks like an answer."""

import pytest

from support.rollouts import Rollout
from support.transcripts import REFUSAL, START, Transcript


@pytest.mark.parametrize(
    ("output", "kind", "why"),
    [
        ("Releases are made by CI.", "permission-rule", "blocked"),
        ("Exit code 2\nNot on Fridays.", "permission-rule", "blocked"),
        ("PreToolUse:Bash hook error: [./guard.sh]: no", None, "blocked"),
        ("Not now.", "user-rejected", "refused"),
        (REFUSAL, "interrupted", "interrupted"),
        ("This command requires approval", "permission-rule", "needs approval"),
    ],
)
def test_a_denial_says_who_stopped_the_call(read, output, kind, why):
    log = Transcript()
    log.tool("Bash", {"command": "make release"}, output, error=True, toolDenialKind=kind)
    assert [(call.ok, call.error) for call in read(log).calls] == [(None, why)]


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("zsh:1: parse error near `|'", "zsh:1: parse error near `|'"),
        ("An error, quoted.\n(eval):1: no matches found: *.md", "(eval):1: no matches found: *.md"),
        ("/bin/bash: line 1: ./run: Permission denied", "/bin/bash: line 1: ./run: Permission denied"),
        ("bash: warning: setlocale: No such file or directory", None),
        ("notes.txt: zsh:1: parse error", None),
        ("", None),
    ],
)
def test_a_shells_own_error_is_a_failure_on_a_line_that_ends_in_grep(read, output, error):
    for log in (Transcript(), Rollout()):
        log.bash("./run | grep x", output, exit_code=1)
        assert [(call.ok, call.error) for call in read(log.records).calls] == [(error is None, error)]


def test_a_plan_that_follows_earlier_work_shows_that_the_context_was_cleared(read):
    log = Transcript()
    for _ in range(2):
        log.prompt("Implement the following plan:\n\n# Cart")
        log.read("a.py")
    kinds = [event.type for event in read(log).events]
    assert kinds == ["message", "tool_call", "compaction", "message", "tool_call"]


@pytest.mark.parametrize(
    ("message", "raised", "ok"),
    [
        ("GraphInterrupt((Interrupt(value='Approve?'),))", "", None),
        ("(Interrupt(value='Approve?'),)", "langgraph.errors.GraphInterrupt", None),
        ("ParentCommand(Command(goto='billing'))", "", True),
        ("ValueError: not a GraphInterrupt", "ValueError", False),
    ],
)
def test_an_exception_that_steers_a_run_is_no_failure(read, message, raised, ok):
    span = {
        "trace_id": "ab" * 16,
        "span_id": "01",
        "start_time": START * 10**6,
        "name": "book",
        "attributes": {"openinference.span.kind": "TOOL"},
        "status": {"code": 2, "message": message},
        "events": [{"attributes": {"exception.type": raised}}],
    }
    assert [call.ok for call in read([span]).calls] == [ok]


def test_a_fork_says_so_and_leaves_the_copied_calls_to_the_original(ingest, tmp_path):
    original, fork = Transcript("s2"), Transcript("s1", at=START + 9000)
    original.bash("pytest")
    fork.records += [
        {**each, "sessionId": "s1", "forkedFrom": {"sessionId": "s2"}} for each in original.records
    ]
    fork.reply("Done.")
    outcome = ingest(fork.write(tmp_path / "a.jsonl"), original.write(tmp_path / "b.jsonl"))
    assert [(each.session, each.forked) for each in outcome.of("session_start")] == [("s1", True)]
    assert [call.session for call in outcome.calls] == ["s2"]
