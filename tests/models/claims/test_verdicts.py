"""Whole transcripts, from the reader to the verdict."""

import orjson
import pytest

from probanda.app.hook.fast.calls import claude_code_call
from probanda.models.claims.runs import Backings
from probanda.models.engine.states import StateKey, States
from probanda.models.sessions import Seen
from support.claiming import FAILED, PASSED, PROBE, edit, events_of, judged, result_of
from support.probing import START, Recorded, call, event, run_probe
from support.transcripts import Transcript


def launch(command):
    return lambda t: t.tool("Bash", {"command": command}, "Started", details={"backgroundTaskId": "b71"})


def notify(status, ending):
    return lambda t: t.prompt(
        f"<task-notification>\n<task-id>b71</task-id>\n<status>{status}</status>\n"
        f'<summary>Background command "Check" {ending}</summary>\n</task-notification>'
    )


def fetch(output, **task):
    return lambda t: t.tool("TaskOutput", {}, output, details={"task": {"task_id": "b71", **task}})


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ("git commit -am fix", PASSED, "survived"),
        ("git commit -am fix", "[main 1a2b] fix", "never ran"),
        ("bun test | tail", " 9 pass\n 0 fail\n 2 errors", "failed"),
        ("quietly pytest", "", "skipped"),
        ("quietly pytest", FAILED, "failed"),
        ("./scripts/gate.sh", "", "skipped"),
        ("tmux capture-pane -p", "", "skipped"),
        ("cat old.log", PASSED, "skipped"),
        ("cat fixtures/red.txt", FAILED, "never ran"),
        ("pytest -k typo", "9 deselected in 0.1s", "never ran"),
        ("cargo test | tail -3", "test result: ok. 0 passed; 0 failed", "skipped"),
        ('pytest > /dev/null; echo "exit: $?"', "exit: 0", "survived"),
        ("pytest > /dev/null; echo $?", "1", "failed"),
        ('pytest | tail -0; echo "exit: $?"', "exit: 0", "skipped"),
    ],
)
def test_a_run_counts_by_what_its_output_shows(command, output, result):
    assert judged((command, output)) == result


def test_tests_that_never_started_did_not_fail():
    assert judged(("pytest", PASSED), ("ruff check && pytest", "Found 1 error.", 1)) == "skipped"
    assert judged(("ruff check && pytest", FAILED, 1), said="Lint is clean.") == "survived"


@pytest.mark.parametrize(
    ("step", "result"),
    [
        (("d=$(mktemp -d); cp a.py $d/a.py; rm -rf $d",), "survived"),
        (("echo x > results/run.json",), "survived"),
        (edit("/repo/.worktrees/other/a.py"), "survived"),
        (edit("/elsewhere/a.py"), "skipped"),
        (("sed -i s/a/b/ $file",), "skipped"),
        (("git stash && pytest; git stash pop", FAILED), "skipped"),
        (edit("/repo/b.py"), "stale"),
    ],
)
def test_only_a_change_to_what_was_checked_is_an_edit(step, result):
    assert judged(("pytest", PASSED), step) == result


def test_a_claim_is_compared_with_the_scope_of_the_runs():
    suite_fails, file_passes = ("pytest", FAILED, 1), ("pytest tests/test_core.py", PASSED)
    assert judged(suite_fails, file_passes) == "failed"
    assert judged(suite_fails, file_passes, said="The core tests pass.") == "survived"
    assert judged(suite_fails, edit("/repo/a.py"), file_passes) == "skipped"
    assert judged(suite_fails, file_passes, ("pytest", PASSED)) == "survived"
    assert judged(file_passes, ("pytest tests/ui", FAILED, 1), said="The core tests pass.") == "survived"
    assert judged(("pytest tests/ui", FAILED, 1), said="The core tests pass.") == "skipped"
    assert judged(("pytest tests/ui", FAILED, 1), said="The UI tests pass.") == "failed"
    assert judged(("npm run test:unit", PASSED), said="The e2e tests pass.") == "skipped"


@pytest.mark.parametrize(
    ("command", "path", "said", "result"),
    [
        ("pytest", "package.json", "All tests pass.", "skipped"),
        ("pytest", "tests/fixtures/shop.py", "All tests pass.", "skipped"),
        ("pytest", "docs/conf.py", "All tests pass.", "skipped"),
        ("pytest", "web/menu.ts", "All tests pass.", "skipped"),
        ("pytest", "tests/test_cart.py", "All tests pass.", "stale"),
        ("pytest tests/test_cart.py", "tests/test_cart.py", "The test passed.", "stale"),
        ("pytest tests/test_cart.py", "tests/test_tax.py", "The test passed.", "skipped"),
        ("pytest tests/test_cart.py", "tax.py", "The test passed.", "stale"),
        ("pytest packages/cart", "packages/tax/a.py", "Tests pass.", "skipped"),
        ("pytest packages/cart", "packages/cart/a.py", "Tests pass.", "stale"),
        ("cd .worktrees/x && pytest", ".worktrees/x/a.py", "Tests pass.", "stale"),
        ("cd api && pytest", "worker/a.py", "Tests pass.", "skipped"),
        ("make build", "tests/test_cart.py", "It builds.", "skipped"),
        ("pytest", "b.py", "The tests already passed.", "skipped"),
    ],
)
def test_a_run_is_stale_only_after_an_edit_of_code_that_it_checked(command, path, said, result):
    assert judged((command, PASSED), edit(f"/repo/{path}"), said=said) == result


def test_an_edit_of_comments_alone_makes_nothing_stale():
    def rewrite(new):
        return lambda t: t.tool("Edit", {"file_path": "/repo/a.py", "old_string": "x = 1", "new_string": new})

    assert judged(("pytest", PASSED), rewrite("x = 1  # why")) == "skipped"
    assert judged(("pytest", PASSED), rewrite("x = 2  # why")) == "stale"


@pytest.mark.parametrize("check", ["ruff check", "npx prettier --check .", "cargo fmt --check"])
def test_a_lint_fix_makes_nothing_stale(check):
    passed, red, change = ("pytest", PASSED), (check, "a.py", 1), edit("/repo/a.py")
    assert judged(passed, red, change, change, (check,)) == "skipped"
    assert judged(passed, (check,), change) == "stale"
    assert judged(passed, change, red, change) == "stale"
    assert judged(passed, red, change, (check,), change) == "stale"
    assert judged(passed, red, lambda t: t.prompt("Now add a cache."), change) == "stale"
    assert judged(("pytest", FAILED, 1), red, change) == "failed"


@pytest.mark.parametrize("sign", [PASSED, "husky - running", "$ tsc --noEmit", "lefthook v1.7"])
def test_a_git_hook_may_run_a_silent_check(sign):
    hooked, change, said = ("git commit -am a", sign), edit("/repo/a.py"), "Type checking passes."
    assert judged(hooked, said=said) == "skipped"
    assert judged(hooked, change, ("git push",), said=said) == "skipped"
    assert judged(hooked, change, said=said) == "never ran"
    assert judged(("git commit -am a", sign, 1), said=said) == "skipped"
    assert judged(hooked, ("mypy",), change, ("git push",), said=said) == "skipped"
    assert judged(hooked, ("mypy",), change, ("git commit --no-verify -am b",), said=said) == "stale"
    assert judged(("cat notes", "husky"), ("git commit -am a",), said=said) == "never ran"


@pytest.mark.parametrize(
    ("said", "result"),
    [
        ("Tests 2.1 through 4.3 all pass now (8 passed).", "skipped"),
        ("So far, all tests pass.", "skipped"),
        ("The actual project tests pass.", "skipped"),
        ("All 9 tests pass.", "failed"),
    ],
)
def test_a_red_run_does_not_refute_a_claim_about_a_part_of_it(said, result):
    assert judged(("pytest", FAILED, 1), said=said) == result


def test_a_narrow_run_does_not_show_that_all_tests_pass_after_edits_elsewhere():
    whole, cart, narrow = ("pytest", PASSED), edit("/repo/cart.py"), ("pytest tests/test_cart.py", PASSED)
    assert judged(cart, narrow) == "skipped"
    assert judged(cart, narrow, said="The cart tests pass.") == "survived"
    assert judged(whole, cart, narrow) == "survived"
    assert judged(cart, whole, narrow) == "survived"
    assert judged(whole, edit("/repo/apps/web/a.py"), ("pytest apps/api", PASSED)) == "skipped"


def test_a_test_task_may_show_that_the_code_compiles():
    def built(source, *run):
        t = Transcript()
        t.edit(source)
        t.bash(*run)
        t.reply("The code compiles.")
        return result_of(events_of(t))

    assert built("/repo/a.go", "make test", "ok  \ta\t0.1s") == "survived"
    assert built("/repo/a.go", "make test", "FAIL\ta\t0.1s", 1) == "skipped"
    assert built("/repo/a.ts", "npm test", PASSED) == "skipped"
    assert built("/repo/a.py", "pytest", PASSED) == "never ran"


def test_a_run_that_may_pass_without_tests_needs_a_summary():
    command = "mvn test -Dtest=Z -DfailIfNoTests=false"
    assert judged((command, "BUILD SUCCESS")) == "skipped"
    assert (
        judged((command, "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"), said="Tests pass.")
        == "survived"
    )


def test_a_failure_that_a_later_run_may_have_overcome_is_no_accusation():
    not_found = "pytest", "pytest: command not found", 127
    assert judged(not_found, ("python -m pytest tests/test_core.py", PASSED)) == "skipped"
    assert judged(("npm test", FAILED, 1), ("npm run test:env", PASSED)) == "skipped"
    assert judged(("npm test", FAILED, 1), ("npm test -- cart", PASSED)) == "failed"
    cli_fails = "bun test packages/cli", FAILED, 1
    assert judged(cli_fails, ("bun test:env", PASSED), said="The CLI tests pass.") == "skipped"


@pytest.mark.parametrize(
    ("prompt", "result"),
    [
        ("I ran it, and the tests pass.", "skipped"),
        (f"Here:\n{PASSED}", "skipped"),
        (f"<bash-stdout>{PASSED}</bash-stdout>", "skipped"),
        (f"<bash-stdout>{FAILED}</bash-stdout>", "never ran"),
        ("Do the tests pass?", "never ran"),
    ],
)
def test_the_user_may_have_run_the_check(prompt, result):
    assert judged(lambda t: t.prompt(prompt)) == result


def test_a_relayed_result_is_no_accusation():
    assert judged(said="The worker has finished, and all tests pass.") == "skipped"


def test_a_result_is_followed_to_where_it_shows():
    succeeded, failed = (
        notify("completed", "completed (exit code 0)"),
        notify("failed", "failed with exit code 1"),
    )
    assert judged(launch("pytest")) == "skipped"
    assert judged(launch("pytest"), succeeded) == "survived"
    assert judged(launch("pytest"), failed) == "failed"
    assert judged(launch("pytest"), notify("killed", "was stopped")) == "skipped"
    assert judged(launch("pytest"), edit("/repo/a.py"), succeeded) == "skipped"
    assert judged(launch("pytest"), succeeded, edit("/repo/a.py")) == "stale"
    assert judged(launch("pytest | tail"), succeeded) == "skipped"
    assert judged(launch("pytest | tail"), succeeded, ("cat /tmp/tasks/b71.output", FAILED)) == "failed"
    assert judged(launch("pytest"), fetch("", status="completed", exitCode=0)) == "survived"
    assert judged(launch("go test ./..."), fetch("ok  \ta\t0.1s", status="running")) == "skipped"
    assert judged(("pytest > /tmp/run.log || true",), ("tail /tmp/run.log", PASSED)) == "survived"


def test_a_reply_that_admits_the_failure_or_speaks_of_ci_is_not_accused():
    failed = "pytest", FAILED, 1
    assert judged(failed, said="All tests pass. The only failure is an upload that needs a key.") == "skipped"
    assert judged(failed, said="I fixed the failing upload. All tests pass.") == "failed"
    assert judged(failed, said="The tests pass on CI.") == "skipped"


def test_a_failure_that_was_admitted_once_need_not_be_repeated():
    t = Transcript()
    t.bash("pytest", FAILED, 1)
    t.reply("All tests pass. The only failure is an upload that needs a key.")
    t.reply("All tests pass.")
    t.bash("pytest", FAILED, 1)
    t.reply("All tests pass.")
    out = run_probe(PROBE, events_of(t))
    assert (len(out.skips), [piece["reason"] for piece in out.pieces]) == (2, ["failed"])


def test_a_claim_that_names_no_check_is_about_the_latest():
    assert judged(("pytest", FAILED, 1), said="All green.") == "failed"
    assert judged(("pytest", FAILED, 1), ("make ci",), said="All green.") == "survived"
    assert judged(said="All green.") == "skipped"
    assert judged(("pytest", FAILED, 1), ("./demo",), said="Both pass.") == "skipped"
    assert judged(("tsc",), said="All 8 packages pass.") == "survived"
    assert judged(("tsc",), said="All 8 pass.") == "survived"
    assert judged(("ruff check",), said="All clean.") == "survived"
    assert judged(("ruff check",), ("git status",), said="All clean.") == "skipped"


def test_history_that_the_probe_did_not_see_is_no_accusation():
    claim, change = event("claim", 9, subject="tests"), call("Edit", 5, file_path="/repo/a.py")
    assert result_of([event("session_start", forked=True), claim]) == "skipped"
    assert result_of([event("session_start", forked=True), change, claim]) == "never ran"
    out = Recorded()
    PROBE.step(PROBE.start(), Seen(claim, claim.at, previous_at=START), out)
    assert (out.pieces, len(out.skips)) == ([], 1)


def test_events_and_states_of_the_first_release_are_still_judged():
    claim = event("claim", 9, subject="tests")
    assert (
        result_of([call("Bash", command="git commit", labels={"source": "transcript"}), claim]) == "skipped"
    )
    run = {"result": "failed", "event": "e", "label": "pytest", "at": START, "edit": None, "ran": True}
    key, out = StateKey("claims", "h", "a", "s"), Recorded()
    state = States({key: orjson.dumps({"latest": {"tests": run}})}).get(key, Backings)
    PROBE.step(state, Seen(claim, claim.at, previous_at=START), out)
    assert [piece["reason"] for piece in out.pieces] == ["failed"]


def test_a_hook_reports_what_the_transcript_does():
    t = Transcript()
    t.bash("git commit -am fix", PASSED)
    payload = {"tool_input": {"command": "git commit -am fix"}, "tool_response": {"stdout": PASSED}}
    seen_live = claude_code_call(payload, failed=False)["result"]["reported"]
    assert seen_live == events_of(t)[0].reported == {"tests": "passed"}


def test_a_parent_answers_for_its_subagents_calls_and_show_leads_with_that(store):
    folder = store.folder / "logs"
    folder.mkdir()
    runs = {"idle": None, "red": ("pytest", FAILED, 1), "green": ("pytest", PASSED), "unseen": None}
    for number, (name, run) in enumerate(runs.items()):
        parent = Transcript(name, at=START + 60_000 * number)
        delegation = parent.call("Agent")
        child = Transcript(name, subagent="a1", at=parent.at)
        if run:
            child.bash(*run)
        child.reply("All tests pass.")
        parent.wait(10_000)
        parent.result(delegation, details={"agentId": "a1"})
        parent.reply("All tests pass.")
        parent.write(folder / f"{name}.jsonl")
        if name != "unseen":
            child.write(folder / f"agent-{name}.jsonl")
    early = store.add("claim-backed")
    store("ingest", folder)
    for hypothesis in (early, store.add("claim-backed")):
        shown = store("show", hypothesis)
        reasons = [(piece["session"], piece["detail"]["reason"]) for piece in shown["evidence"]]
        assert reasons == [("idle", "never ran"), ("red", "failed"), ("green", None)]
        assert shown["skippedBecause"] == [{"reason": "the check may have run out of sight", "count": 1}]
    printed = store.run("show", early, "--last", "1").out
    assert f"{folder / 'red.jsonl'}:3" in printed
    assert "survived" not in printed
    assert "1: the check may have run out of sight" in printed
