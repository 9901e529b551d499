import time

import pytest

from probanda.app.services.notices import broken_checks, inbox
from support.hooks import free_port, serving
from support.probing import call
from support.stores import Store, eventually

CHECK = """
id = "no-force"
statement = "I never force a push"
prediction = "No push has --force"
since = "all"
ruleLine = { file = "/repo/AGENTS.md", line = 4, text = "Never force-push." }
probe = { kind = "never", action = { command = "git push --force" } }
"""
TOLD = (
    'This session broke the check of the rule "Never force-push." ("AGENTS.md", line 4). '
    'What happened: "`git push origin main -f` ran".'
)


def keep_check(store):
    (path := store.folder / "checks.toml").write_text(CHECK)
    store("add", "--file", path)


def shell(hooks, command, session="s1"):
    return hooks.call(f"c{time.time_ns()}", "Bash", {"command": command}, session_id=session)


def break_it_and_listen(hooks):
    hooks.send("SessionStart")
    eventually(lambda: [*hooks.store.home.glob("hooks/*/keywords.json")], what="the keywords")
    heard = shell(hooks, "git push origin main -f")
    if not heard:  # On a busy machine the hook does not wait long enough.
        eventually(hooks.ready, what="a prepared notice")
    assert shell(hooks, "ls", "other") == ""
    return heard + shell(hooks, "ls")


def test_only_the_session_that_broke_a_check_is_told_and_only_once(hooks):
    keep_check(hooks.store)
    assert break_it_and_listen(hooks).count(TOLD) == 1
    assert shell(hooks, "git push -f") == ""
    hooks.asleep()
    hooks.store("replay")
    assert hooks.send("SessionStart") == ""
    assert [each["kind"] for each in hooks.store("notices", "--agent", "claude-code")] == ["broken"]


def test_it_is_told_through_a_server_too(hooks, tmp_path):
    keep_check(central := Store(tmp_path / "central"))
    with serving(central, port := free_port()):
        hooks.store.environment["PROBANDA_URL"] = f"http://127.0.0.1:{port}"
        assert break_it_and_listen(hooks).count(TOLD) == 1


@pytest.mark.parametrize(
    ("source", "age", "live", "told"),
    [
        ("hook", 0, "", 1),
        ("transcript", 0, "", 0),
        ("hook", 60_000, "", 0),
        ("hook", 0, "notifyOnBroken=false", 0),
    ],
)
def test_history_raises_no_notice_and_neither_does_a_switch_that_is_off(embedded, source, age, live, told):
    embedded.configure(f"[live]\n{live}")
    keep_check(embedded)
    when = {"at": time.time_ns() // 1_000_000 - age, "labels": {"source": source}}
    embedded.ingest([push := call("Bash", command="git push -f").model_copy(update=when)])
    with embedded.open() as app:
        assert inbox.waiting(app, push.agent) == []
        broken_checks.raise_notices(app, push.agent, [push.session])
        assert len(inbox.pending(app, push.agent, [push.session])) == told
        assert inbox.pending(app, push.agent) == inbox.pending(app, push.agent, ["other"]) == []
