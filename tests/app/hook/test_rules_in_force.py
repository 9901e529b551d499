from probanda.models.stats.effect import digest_of
from probanda.models.text.times import DAY, HOUR, SECOND, parse_time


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
    in_force, written = (
        [{"hypothesis": name, "digest": digest_of("Look first.")}],
        embedded("effect", name)["at"],
    )
    later = parse_time(written) + SECOND
    embedded.ingest(
        session("stale-checkout", later, 2, rules=[])
        + session("older-rule", later, 4, rules=[{"hypothesis": name, "digest": "other"}])
        + session("slow-clock", later - 2 * HOUR, 8, rules=in_force)
        + session("unrecorded", later, 16)
    )
    effect = embedded("effect", name)
    assert (effect["before"]["trials"], effect["since"]["trials"]) == (1 + 2 + 4, 8 + 16)
    assert "not known for 1 later session" in effect["notes"][-1]
    by_time = embedded("effect", name, "--at", written)
    assert (by_time["before"]["trials"], by_time["since"]["trials"]) == (1 + 8, 2 + 4 + 16)
