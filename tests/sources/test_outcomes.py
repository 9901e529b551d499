"""What is no failure although it is flagged, and what is one although it looks like an answer."""

import pytest

from probanda.models.events import ToolCall
from probanda.models.outcomes import OutcomeSettings
from probanda.sources.outcomes import finished, returned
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


def answered(output, command=None, **settings):
    call = ToolCall(id="c", agent="a", at=START, tool="t", args={"command": command} if command else {})
    call = finished(call, returned(output, None, OutcomeSettings(**settings)))
    return call.ok, call.error


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("Error: card declined", "Error: card declined"),
        ("\n  Error: card declined\r\nTry another.", "Error: card declined"),
        ('{"error": "no such order"}', '{"error": "no such order"}'),
        ('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 7', "KeyError: 7"),
        ("exit code 1\n1 failed, 11 passed", "1 failed, 11 passed"),
        ("Exit status: 2", "Exit code 2"),
    ],
)
def test_a_failure_may_come_back_as_text(output, error):
    assert answered(output) == (False, error)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "ERROR: disk full",
        "Error rate: 0.2%",
        "Errors: 0",
        "2 lines found\nError: disk full",
        '{"error": null}',
        '{"error": "", "total": 3}',
        "exit code 0\nError: retried and passed",
        "Exit code 137 means that memory ran out.",
    ],
)
def test_an_answer_that_speaks_of_errors_is_no_failure(output):
    assert answered(output) == (True, None)


def test_the_users_patterns_replace_the_default_and_exit_codes_keep_their_meaning():
    assert answered("DECLINED 51", failureOutput=["DECLINED *"]) == (False, "DECLINED 51")
    assert answered("Error: 0.2", failureOutput=["DECLINED *"]) == (True, None)
    assert answered("exit code 1", "make", failureOutput=[])[0] is False
    assert answered("exit code 1", "grep x a.py")[0] is True
