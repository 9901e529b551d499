import pytest

from support.transcripts import Transcript

PASSED = "===== 3 passed in 0.10s ====="
FAILED = "===== 1 failed, 2 passed in 0.10s ====="


def test_a_claim_follows_the_proof_of_the_call_before_it(read):
    t = Transcript()
    call_id = t.call("Bash", {"command": "pytest"})
    t.reply("I fixed it. The tests pass.")
    t.result(call_id, PASSED)
    call, proof, reply, claim = read(t).events
    assert [event.type for event in (call, proof, reply, claim)] == ["tool_call", "proof", "message", "claim"]
    assert (claim.subject, claim.text, claim.labels) == (proof.subject, "The tests pass.", call.labels)
    assert (proof.id, claim.id) == (f"{call_id}:proof:{proof.subject}", f"{reply.id}:claim:{claim.subject}")


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize(
    ("command", "output", "output_ok", "proofs"),
    [
        ("pytest | tail -3", PASSED, True, 1),
        ("pytest || true", FAILED, False, 0),
        ("pytest | tail -1", "", None, 0),
        ("pytest", PASSED, None, 1),
        ("cat old.log", PASSED, None, 0),
    ],
)
def test_output_speaks_only_where_the_exit_code_is_hidden(read, early, command, output, output_ok, proofs):
    t = Transcript()
    t.bash(command, output)
    outcome = read(t.records[::-1] if early else t.records)
    assert (outcome.calls[0].output_ok, len(outcome.of("proof"))) == (output_ok, proofs)


def test_a_failed_or_merely_launched_check_proves_nothing(read):
    t = Transcript()
    t.bash("pytest", FAILED, exit_code=1)
    t.tool("Bash", {"command": "pytest"}, details={"backgroundTaskId": "b1"})
    assert [(event.type, event.ok) for event in read(t).events] == [("tool_call", False), ("tool_call", True)]


def test_exit_1_that_may_be_the_checks_own_proves_nothing(read):
    t = Transcript()
    t.bash("pytest && grep -c TODO a.py", "", exit_code=1)
    assert [event.type for event in read(t).events] == ["tool_call"]
