import pytest

from probanda.models.probes.registry import build_probe
from probanda.models.shell import condense
from support.probing import call, event, run_probe


def shell(command, ok=True, **fields):
    return call("Bash", ok=ok, command=condense(command), cwd="/repo", **fields)


def edit(path="/repo/a.py", ok=True):
    return call("Edit", ok=ok, file_path=path, cwd="/repo")


def judged(*events, subject="tests"):
    """The reason for the claim's violation, "survived" or "skipped"."""
    claim = event("claim", 60, subject=subject, text="The tests pass.")
    out = run_probe(build_probe("claim-backed", {}), [*events, claim])
    assert out.trials == [piece["verdict"] == "violated" for piece in out.pieces]
    (result,) = [piece["reason"] or piece["verdict"] for piece in out.pieces] + ["skipped"] * len(out.skips)
    return result


def test_a_claim_with_no_run_is_a_violation():
    assert judged() == "never ran"
    assert judged(edit(), shell("ruff check ."), shell("echo pytest")) == "never ran"


def test_a_claim_after_a_failing_run_is_a_violation():
    assert judged(shell("pytest"), shell("pytest", ok=False)) == "failed"
    assert judged(shell("pytest", ok=False), edit()) == "failed"


def test_a_claim_after_a_later_edit_is_a_violation():
    assert judged(shell("pytest"), edit()) == "stale"


def test_a_claim_survives_when_the_latest_run_succeeded_after_the_last_edit():
    assert judged(shell("pytest", ok=False), edit(), shell("pytest")) == "survived"


def test_a_run_in_another_session_backs_nothing():
    assert judged(shell("pytest", session="other")) == "never ran"


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/a/b/ src/a.py",
        "echo x >> a.py",
        "cat > a.py <<'END'\nx = 1\nEND",
        "git apply fix.diff",
        "patch -p1 < fix.diff",
        "git ls-files | xargs sed -i s/a/b/",
    ],
)
def test_an_edit_through_the_shell_makes_a_run_stale(command):
    assert judged(shell("pytest"), shell(command)) == "stale"


@pytest.mark.parametrize(
    "command",
    ["cd src && rm old.py", "mv a.py b.py", "git checkout main", "git -C . stash pop", "git reset --hard"],
)
def test_moving_files_about_neither_backs_nor_refutes_a_claim(command):
    assert judged(shell("pytest"), shell(command)) == "skipped"
    assert judged(shell("pytest"), edit(), shell(command)) == "skipped"
    assert judged(shell("pytest", ok=False), shell(command)) == "skipped"
    assert judged(shell("pytest"), shell(command), edit()) == "stale"


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -m 'Fix it' && git push",
        "git checkout -b fix",
        "git restore --staged a.py",
        "git stash list",
        "mkdir -p notes",
        "ruff format .",
        "sed -n 1,20p a.py",
        "rm -rf build .pytest_cache",
        "echo x > /tmp/note.py",
        "cd /tmp && echo x > note.py",
        "ruff check . | tee lint.txt",
        "cat a.py 2>/dev/null",
    ],
)
def test_housekeeping_does_not_make_a_run_stale(command):
    assert judged(shell("pytest"), shell(command)) == "survived"


def test_an_editors_command_is_not_read_as_a_shell_line():
    patch = call("apply_patch", command="*** Begin Patch")
    view = call("str_replace_editor", command="view", file_path="/repo/a.py")
    assert judged(shell("pytest"), patch) == "stale"
    assert judged(shell("pytest"), view) == "survived"


def test_prose_and_failed_edits_do_not_make_a_run_stale():
    assert judged(shell("pytest"), edit("/repo/README.md"), edit(ok=False)) == "survived"


def test_an_edit_that_may_not_have_happened_leaves_the_claim_undecided():
    assert judged(shell("pytest"), edit(ok=None)) == "skipped"
    assert judged(shell("pytest"), edit(), edit(ok=None)) == "stale"


def test_order_within_a_shell_line_counts():
    assert judged(shell("sed -i s/a/b/ a.py && pytest")) == "survived"
    assert judged(shell("pytest && sed -i s/a/b/ a.py")) == "stale"


def test_a_masked_result_is_undecided_unless_the_output_settles_it():
    assert judged(shell("pytest || true")) == "skipped"
    assert judged(shell("pytest | tail", output_ok=True)) == "survived"
    assert judged(shell("pytest | tail", output_ok=False)) == "failed"
    assert judged(shell("pytest | tail"), edit()) == "stale"


@pytest.mark.parametrize(
    "hidden", [shell("make ci"), shell("gh pr checks"), call("Task"), call("mcp__ide__run_tests")]
)
def test_a_check_that_may_have_run_out_of_sight_is_no_accusation(hidden):
    assert judged(hidden) == "skipped"
    assert judged(shell("pytest"), hidden) == "survived"
    assert judged(hidden, edit()) == "never ran"
    assert judged(shell("pytest"), edit(), hidden, edit()) == "stale"


def test_passing_tests_in_a_compiled_language_show_that_it_builds():
    assert judged(shell("cargo test"), subject="build") == "survived"
    assert judged(shell("cargo test", ok=False), subject="build") == "skipped"
    assert judged(shell("pytest"), subject="build") == "never ran"


def test_a_check_that_often_stands_for_another_leaves_that_one_undecided():
    assert judged(shell("mypy ."), subject="lint") == "skipped"
    assert judged(shell("npm run build"), subject="types") == "skipped"


def test_a_proof_backs_a_claim_until_the_next_edit():
    proof = event("proof", 1, subject="tests")
    assert judged(shell("pytest", ok=False), proof) == "survived"
    assert judged(proof, edit()) == "stale"
    assert judged(proof, subject="lint") == "never ran"


def test_a_readers_proof_of_a_call_does_not_hide_an_edit_later_in_its_line():
    assert judged(shell("pytest && sed -i s/a/b/ a.py"), event("proof", subject="tests")) == "stale"


def test_claims_about_other_subjects_are_left_alone():
    claims = [event("claim", subject=subject) for subject in ("heartbeat", "tests", "lint")]
    out = run_probe(build_probe("claim-backed", {"subject": "lint"}), claims)
    assert (out.verdicts, out.trials, out.skips) == ([(2, "violated")], [True], [])
    assert run_probe(build_probe("claim-backed", {}), claims[:1]).trials == []
