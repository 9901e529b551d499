"""A store in which two agents have each given evidence, so that a test can look for leaks between them."""

from types import SimpleNamespace

from support.probing import call, event

OTHER = "rival"
"""It is in the other agent's name and in all its text."""


def fill(store):
    """Returns the ids of the hypotheses."""
    events = []
    for agent in ("me", OTHER):
        about = {"agent": agent, "session": f"{agent}-session", "labels": {"model": f"{agent}-model"}}
        events += [call("read", second, file_path=f"/{agent}.py", **about) for second in range(3)]
        events += [call(f"{agent}_tool", 4, **about), call("ask_user_question", 5, **about)]
        events += [event("unreadable", place=f"{agent}.log", reason="bad", **about)]
    store.ingest(events)
    return SimpleNamespace(
        mine=store.add("read-repeat", "--agent", "me", "--threshold", 1),
        theirs=store.add("read-repeat", "--agent", OTHER, "--threshold", 1),
        fleet=store.add("read-repeat", "--threshold", 1, "--source", OTHER),
        noted=store.add("plan-before-action"),
    )
