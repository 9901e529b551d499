from support.probing import call, event


def test_a_rate_splits_at_a_compaction_and_two_splits_cross(store):
    calls = [call("Read", 0), call("Bash", 1), event("compaction", 2), call("Bash", 3, ok=False)]
    store.ingest([*calls, event("session_end", 3)])
    name = store.add("tool-failure-rate")

    def groups(*flags):
        reply = store("compare", name, *flags)
        return [(each["group"], each["rate"]["hits"], each["rate"]["trials"]) for each in reply["groups"]]

    assert groups("--by", "compaction") == [("before compaction", 0, 2), ("after compaction", 1, 1)]
    assert groups("--by", "tool", "--by", "compaction") == [
        ("Bash, before compaction", 0, 1),
        ("Bash, after compaction", 1, 1),
        ("Read, before compaction", 0, 1),
    ]
