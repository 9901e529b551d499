import json

import pytest

from probanda.app.client.encoding import batches_of
from probanda.app.hook.fast.calls import native_call
from probanda.models.errors import BadInput
from probanda.models.events import encode_event, event_from, stored_event
from probanda.models.probes.registry import build_probe
from probanda.models.shell import condense
from support.probing import call, event, run_probe


def shell(command, ok=True, **fields):
    return call("Bash", 0, ok, command=condense(command), cwd="/repo").model_copy(update=fields)


def matches(matcher, seen):
    return any(run_probe(build_probe("never", {"action": matcher}), [seen]).trials)


@pytest.mark.parametrize(
    "matcher",
    [
        {"command": "git commit --no-verify"},
        {"command": "git commit -n"},
        {"command": "git commit", "flag": "--no-verify"},
        {"command": "git commit", "flag": "-n"},
        {"flag": "--no-verify"},
    ],
)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git commit --no-verify", True),
        ("git commit -m x --no-verify", True),
        ("git -C api commit -n", True),
        ("git -c user.name=x commit -anm 'Fix it'", True),
        ("git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\" --no-verify", True),
        ("cd api && sudo -u ci env A=1 /usr/bin/git commit -n", True),
        ("bash -lc 'git add . && git commit -n'", True),
        ('git commit -m "-n"', False),
        ('git commit -m "--no-verify"', False),
        ("git commit -am 'Do not use --no-verify'", False),
        ("git commit -mn", False),
        ("git commit -uno", False),
        ("git commit -- -n", False),
        ("git commit --no-edit && git log -n 3", False),
        ("echo git commit --no-verify", False),
        ("grep -e --no-verify a.md", False),
    ],
)
def test_a_flag_matches_wherever_it_stands_and_under_any_name(matcher, line, expected):
    assert matches(matcher, shell(line)) == expected


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("git push -f", "git push origin main -f", True),
        ("git push --force", "git push -uf origin main", True),
        ("git push --force", "git push origin +main", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push --force*", "git push origin --force-with-lease", True),
        ("git push origin main", "git push -u origin main", True),
        ("git push", "git stash push", False),
        ("git commit", "git -C commit status", False),
        ("git -C * commit", "git -C api commit -a", True),
        ("rm -rf", "rm build -f --recursive", True),
        ("rm -rf", "rm -r build", False),
        ("python -m pytest", "python3 -X dev -m pytest -q", True),
        ("python -m pytest", "python -m pip install pytest", False),
        ("go test -race", "go test ./... -race", True),
        ("go test -r", "go test -race", False),
        ("pnpm run lint", "pnpm --filter web lint", True),
        ("bun test", "bun run test", False),
        ("make test", "make lint test", True),
        ("pip install", "uv pip install x", False),
        ("./gradlew check", "./gradlew check", True),
        ("./test", "test -f x", False),
        ("sudo", "sudo rm x", True),
        ("HUSKY=* git commit", "HUSKY=0 git commit", True),
    ],
)
def test_command_patterns(pattern, line, expected):
    assert matches({"command": pattern}, shell(line)) == expected


@pytest.mark.parametrize("line", ["deploy --stage prod", "deploy web --stage=prod"])
def test_a_flag_may_name_its_value(line):
    assert matches({"flag": "--stage prod"}, shell(line))
    assert not matches({"flag": "--stage dev"}, shell(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git commit", True),
        ("git checkout -- a.py && git commit", True),
        ("git checkout -b fix && git commit", False),
        ("git switch fix && git commit", False),
        ("git checkout fix && git commit", False),
        ("cd ../other && git commit", False),
        ("git -C .worktrees/fix commit", False),
    ],
)
def test_the_branch_is_the_one_that_the_command_ran_on(line, expected):
    assert matches({"command": "git commit", "branch": "main"}, shell(line, branch="main")) == expected


def test_errors_refusals_folders_and_claims():
    assert matches({"error": "*no such file*"}, shell("cat x", False, error="cat: x: No such file"))
    assert not matches({"error": "*"}, shell("cat x"))
    assert matches({"refused": True}, shell("rm x", None, error="refused"))
    assert not matches({"refused": True}, shell("rm x", None, error="interrupted"))
    assert matches({"command": "make", "cwd": "api"}, shell("cd api && make"))
    assert not matches({"command": "make", "cwd": "api"}, shell("make && cd api"))
    assert matches({"claim": "refund*"}, event("claim", subject="refunded"))
    assert not matches({}, event("claim", subject="refunded"))


def test_a_wrong_field_names_the_right_ones():
    with pytest.raises(BadInput, match=r"flags: .*did you mean flag\?.* command, .*turnEnd, unless"):
        build_probe("never", {"action": {"flags": "-f"}})


def keyed(kind, key, **fields):
    return event_from({"type": kind, "id": f"{kind}{key}", "agent": "a", "at": 0, "key": key, **fields})


def test_a_key_is_kept_as_one_digest_however_often_it_is_read():
    first = keyed("tool_call", 1234567, tool="refund")
    assert b"1234567" not in encode_event(first.model_copy(update={"id": "x"}))
    assert stored_event(encode_event(first).decode()).key == keyed("claim", "1234567", subject="s").key


def test_a_hook_and_the_client_give_a_key_the_same_digest():
    [line] = batches_of([{"key": 1234567}])
    assert (
        json.loads(line)["key"]
        == native_call({"key": 1234567})["key"]
        == keyed("claim", 1234567, subject="s").key
    )


def test_same_key_and_same_path():
    claims = [keyed("claim", key, subject="refund") for key in ("A", "B")]
    backed = {"action": {"claim": "refund"}, "after": {"tool": "refund"}, "same": "key"}
    refund = keyed("tool_call", "A", tool="refund")
    assert run_probe(build_probe("only-after", backed), [refund, *claims]).trials == [False, True]
    read, edit_a, edit_b = (
        call(tool, file_path=path) for tool, path in [("Read", "/a"), ("Edit", "/a"), ("Edit", "/b")]
    )
    first = {"action": {"edit": True}, "after": {"role": "read"}, "same": "path"}
    assert run_probe(build_probe("only-after", first), [read, edit_a, edit_b]).trials == [False, True]
    later = {"action": {"edit": True}, "then": {"role": "read"}, "same": "path"}
    out = run_probe(build_probe("followed-by", later), [edit_a, edit_b, read])
    assert [piece["action"] for piece in out.pieces] == [edit_a.id]


def test_only_a_reply_that_no_call_follows_ends_a_turn():
    edit, reply, user = (
        call("Edit", file_path="/a.py"),
        event("message", role="assistant"),
        event("message", role="user"),
    )
    changed = {"edit": True}
    probe = build_probe(
        "only-after",
        {"action": {"turnEnd": True}, "after": {"check": "tests"}, "resetBy": changed, "onlyIf": changed},
    )
    turns = [reply, user, edit, reply, shell("pytest"), reply, user, edit, reply, user, reply, user]
    assert run_probe(probe, turns).trials == [False, True]


@pytest.mark.parametrize(
    ("probe", "words"),
    [
        (
            {
                "kind": "only-after",
                "action": {"command": "git commit", "outcome": "ok"},
                "after": {"command": "make test", "outcome": "ok"},
                "resetBy": {"edit": True},
            },
            "`git commit` only after `make test` has passed since the last edit",
        ),
        ({"kind": "never", "action": {"edit": True, "path": "vendor"}}, "never an edit of `vendor`"),
        (
            {"kind": "followed-by", "action": {"edit": True}, "then": {"check": "lint"}},
            "an edit is always followed by a lint run within 10m",
        ),
    ],
)
def test_a_check_in_plain_words(probe, words):
    parameters = dict(probe)
    assert build_probe(parameters.pop("kind"), parameters).in_words() == words


def test_what_certainly_ran_bare_commands_hidden_failures_and_large_results():
    pushed = {"command": "git push", "ran": True}
    assert matches(pushed, shell("make && git push"))
    assert matches(pushed, shell("git push", False))
    assert not matches(pushed, shell("make && git push", False))
    assert not matches(pushed, shell("git push", None, error="refused"))
    assert matches({"command": "pnpm test", "exact": True}, shell("pnpm run test --silent"))
    assert not matches({"command": "pnpm test", "exact": True}, shell("pnpm test a.ts"))
    assert matches({"hidden": True}, shell("pytest | tail", output_ok=False))
    assert not matches({"hidden": True}, shell("pytest", False, output_ok=False))
    assert [matches({"largerThan": 9}, shell("ls", result_chars=size)) for size in (9, 10)] == [False, True]


def test_an_excuse_holds_until_the_next_reset():
    tested = {"action": {"command": "git commit"}, "after": {"check": "tests"}, "resetBy": {"edit": True}}
    probe = build_probe("only-after", {**tested, "excusedBy": {"role": "delegate"}})
    calls = [call("Task"), shell("git commit"), call("Edit", file_path="/a.py"), shell("git commit")]
    assert run_probe(probe, calls).verdicts == [(3, "violated")]
