"""Sessions for the tests of trials."""

import time

RULE = "List the folder before printing a file from it."


def now():
    return time.time_ns() // 1_000_000


def session_events(name, outcomes, *, agent="builder", at=None, arm=None, trial=None, end=True, **ending):
    """An assignment if there is a trial, a call for each outcome, and an end."""
    who = {"agent": agent, "session": name, "at": at or now()}
    events = [{"type": "trial_assignment", "trial": trial, "arm": arm}] if trial else []
    events += [{"type": "tool_call", "tool": "bash", "ok": ok} for ok in outcomes]
    events += [{"type": "session_end", **ending}] if end else []
    return [{"id": f"{name}-{who['at']}-{n}", **who, **each} for n, each in enumerate(events)]


def logged_arms(store):
    """By trial and session."""
    return {row[:2]: row[2] for row in store.sql("SELECT trial, session, arm FROM trial_sessions")}


def arms(status):
    return [(status[arm]["sessions"], status[arm]["mean"]) for arm in ("with", "without")]
