import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models import limits
from probanda.models.shell import classify_command, condense, exit_is_failure, parse
from probanda.models.shell.judge import judge
from probanda.models.shell.scanner import scan
from support.places import SHARED

CORPUS = SHARED / "corpus"


@pytest.mark.parametrize(
    "command",
    [
        "npm test 2>&1 | tail -5 || true",
        "cd 'my app' && sudo rm -rf build/*.o; (ls $HOME) > out",
        "grep token a.py",
    ],
)
def test_a_line_without_free_text_stays_as_it_is(command):
    assert condense(command) == command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git commit -am wip", "git commit -am …"),
        ("git commit --message=wip -mwip2", "git commit --message=… -m…"),
        (
            "git commit -m \"$(cat <<'EOF'\nA plan\nEOF\n)\" && git push",
            "git commit -m $(cat <<…) && git push",
        ),
        ("cat > a.py <<EOF\nx = 1\nEOF\npython a.py", "cat > a.py <<…; python a.py"),
        ("bash -lc 'uv run python -c pass'", "uv run python -c …"),
        ("sed -i s/old/new/ a.py", "sed -i … a.py"),
        ("NODE_ENV=test API_KEY=abc npm test # why", "NODE_ENV=… API_KEY=*** npm test"),
        ("curl https://app:pw@host/a?q=1", "curl https://app:***@host/a?…"),
        ("*** Begin Patch\n*** Add File: a.py\n+code\n*** End Patch", "apply_patch a.py <<…"),
        ("tell 今天的计划", "tell …"),
        ("ls '\x1b[2J'", "ls …"),
    ],
)
def test_free_text_is_dropped(command, expected):
    assert condense(command) == expected


@pytest.mark.parametrize(
    "command",
    [
        "echo hunter2 | docker login --password-stdin",
        "docker login -u app -p hunter2",
        "docker run -e DB=hunter2 image",
        "export db=hunter2",
        "tool --token hunter2",
        "tool --token -hunter2",
        "tool --client-secret=hunter2",
        "tool <<< hunter2",
        "curl -u app:hunter2 host",
        "curl -su app:hunter2 host",
        "curl -H 'X-Custom: hunter2' host",
        "curl -d pw=hunter2 host",
        "git clone https://app:hunter2@host/repo",
        "mysql -phunter2",
        "mysql -phunt",
        "sshpass -p hunter2 ssh host",
        "redis-cli -a hunter2",
        "aws configure set aws_secret_access_key hunter2",
        "ssh host 'TOKEN=hunter2 run'",
        "$env:KEY = 'hunter2'",
        "$env:KEY='hunter2'",
        "$pw='hunter2'",
        "Set-Content a.txt hunter2",
        "Connect-Thing -Password hunter2",
        "apply_patch '*** Begin Patch\n*** Add File: a\n+hunter2\n*** End Patch'",
    ],
)
def test_no_secret_is_logged(command):
    assert "hunt" not in condense(command)


def check_logged_form(command):
    logged = condense(command)
    assert len(logged) <= limits.MAX_COMMAND_CHARS
    assert logged.isprintable()
    assert condense(logged) == logged
    assert classify_command(logged, "/r") == classify_command(command, "/r")


PIECES = [
    *shlex.split(
        "cat rm cd sed -n 1,2p -i git commit -m echo sudo env bash -c eval python xargs curl -d --token"
    ),
    *shlex.split(
        "Get-Content Set-Content -Value apply_patch if do a b/c.py A= = EOF 2 http://a:b@c?d é C: $x"
    ),
    *"'\"`\\(){}[]<>|&;#$*@…\n\r\0",
    *["&&", "$(", "<<", "<(", "2>&1", "'a b'", "${x}", "@'\n", "\n'@"],
]
LINES = st.lists(
    st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])).map("".join), max_size=30
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(LINES.map("".join) | st.text())
def test_any_text_has_a_stable_logged_form_with_the_same_act(command):
    check_logged_form(command)
    assert all(part.operator for part in parse(command)[:-1])
    assert exit_is_failure(command, 2)


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("ls some/folder; " * 1000 + "rm a", "mutating"),
        ("ls some/folder; " * 1000 + "make > out", "mutating"),
        ("cat " + "some/file.py " * 1000, "read"),
        ("cat > a <<EOF\n" + "line\n" * 100_000 + "EOF", "mutating"),
        ("$(" * 50_000, "neutral"),
        ("eval " * 100 + "ls", "neutral"),
        ("a;" * 50_000, "neutral"),
    ],
    ids=lambda value: value[:12],
)
def test_a_line_past_the_limits_is_cut_and_keeps_its_role(command, role):
    check_logged_form(command)
    assert classify_command(command, "/r").role == role


def commands_in(value):
    if isinstance(value, list):
        for item in value:
            yield from commands_in(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("command", "cmd") and isinstance(item, str | list):
                yield item if isinstance(item, str) else shlex.join(map(str, item))
            else:
                yield from commands_in(loaded(item) if key == "arguments" and isinstance(item, str) else item)


def loaded(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the recorded logs")
def test_condensing_loses_nothing_that_the_rules_need_of_recorded_commands():
    records = (line for path in CORPUS.rglob("*.jsonl") for line in path.read_bytes().splitlines())
    commands = {
        found
        for line in records
        if b"command" in line or b"cmd" in line
        for found in commands_in(loaded(line))
    }
    assert len(commands) > 500
    for command in commands:
        check_logged_form(command)
        assert classify_command(command, "/r") == judge(scan(command), "/r", {})
        assert exit_is_failure(condense(command), 1) == exit_is_failure(command, 1)
