from support.probing import call, event

FILE = """
[[hypotheses]]
id = "no-bypass"
statement = "I never bypass the hooks"
prediction = "No commit has --no-verify"
since = "all"
ruleLine = {{ file = "AGENTS.md", line = {line} }}
probe.kind = "never"
probe.action.command = "git commit {flag}"
probe.among.command = "git commit"
"""


def applied(store, *flags, flag="--no-verify", line=3):
    (path := store.folder / "checks.toml").write_text(FILE.format(flag=flag, line=line))
    [reply] = store("add", "--file", path, *flags)
    return reply["change"], reply["revision"]


def test_a_file_with_ids_is_applied_once_and_an_edit_makes_a_revision(store):
    assert applied(store, "--dry-run") == ("added", 1)
    assert store("list") == []
    assert [applied(store), applied(store)] == [("added", 1), ("unchanged", 1)]
    assert applied(store, line=9) == ("moved", 1)
    assert applied(store, "--dry-run", flag="--amend") == ("revised", 2)
    assert store("show", "no-bypass")["ruleLine"]["line"] == 9
    assert applied(store, flag="--amend") == ("revised", 2)
    [listed] = store("list")
    assert (listed["check"], listed["ruleLine"]["line"]) == ("never `git commit --amend`", 3)


def test_one_violation_of_a_never_rule_is_a_finding_that_can_be_reviewed(store):
    applied(store)
    store.ingest([call("Bash", second, command="git commit -m x") for second in range(6)])
    assert store("show", "no-bypass")["status"] == "active"
    store.ingest([call("Bash", 9, command="git commit -m x -n")])
    [found] = store("findings")
    assert found["rateInWords"] == "Broken 1 time, and kept 6 times. It allows no violation."
    assert store("review", "no-bypass", "confirm")["status"] == "confirmed"


def test_the_last_turn_is_judged_once_even_if_its_session_goes_on(store):
    store.ingest([call("Edit", 0, file_path="/a.py"), event("message", 1, role="assistant")])
    store.ingest([event("session_end", 1)])
    name = store.add("only-after", "--set", 'action={"turnEnd":true}', "--set", 'after={"check":"tests"}')
    for later in ([], [event("message", 2, role="user"), event("session_end", 2)]):
        if later:
            store.ingest(later)
        shown = store("show", name)
        assert (shown["refute"], shown["rate"]["trials"], shown["rate"]["hits"]) == (1, 1, 1)
