from probanda.app.hook.fast.rules_in_force import rules_in_force
from probanda.models.rules.block import BEGIN, Rule
from probanda.models.text.times import DAY, HOUR, parse_time
from probanda.workspace.rules_file import RulesFile


def test_only_rules_that_the_harness_loads_are_in_force(tmp_path):
    below = tmp_path / "src"
    for folder in (below, tmp_path / ".git"):
        folder.mkdir()
    RulesFile(tmp_path).apply(add=[Rule("h-1", "Read first.")])

    def holders(harness):
        return [rule["hypothesis"] for rule in rules_in_force(harness, str(below), "AGENTS.md")]

    assert (holders("codex"), holders("claude-code")) == (["h-1"], [])
    (tmp_path / "CLAUDE.md").write_text("@AGENTS.md\n")
    (tmp_path / "AGENTS.override.md").write_text("Other rules.\n")
    assert (holders("codex"), holders("claude-code")) == ([], ["h-1"])
    (tmp_path / "AGENTS.md").write_text(f"{BEGIN}\n")
    assert rules_in_force("claude-code", str(below), "AGENTS.md") is None


def test_the_effect_follows_each_sessions_record_and_otherwise_its_start(embedded, tmp_path):
    def session(name, at, calls, rules=None):
        """Each session has its own number of calls, so a total names the sessions in it."""
        common = {"agent": "a", "session": name, "at": at}
        start = [] if rules is None else [{"type": "session_start", "id": name, "rules": rules}]
        made = [{"type": "tool_call", "id": f"{name}{n}", "tool": "t", "ok": False} for n in range(calls)]
        return [common | event for event in (*start, *made, {"type": "session_end", "id": f"{name}-end"})]

    name = embedded.add("tool-failure-rate", "--threshold", "1")
    embedded.ingest(session("old", DAY, 1))
    embedded("review", name, "confirm", "--rule", "Look  first.", "--workspace", tmp_path)
    in_force, written = rules_in_force("codex", str(tmp_path), "AGENTS.md"), embedded("effect", name)["at"]
    later = parse_time(written) + HOUR
    embedded.ingest(
        session("stale-checkout", later, 2, rules=[])
        + session("older-rule", later, 4, rules=[{"hypothesis": name, "digest": "other"}])
        + session("slow-clock", later - 2 * HOUR, 8, rules=in_force)
        + session("unrecorded", later, 16)
    )
    effect = embedded("effect", name)
    assert (effect["before"]["trials"], effect["since"]["trials"]) == (1 + 2 + 4, 8 + 16)
    by_time = embedded("effect", name, "--at", written)
    assert (by_time["before"]["trials"], by_time["since"]["trials"]) == (1 + 8, 2 + 4 + 16)
