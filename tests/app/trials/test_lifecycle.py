import json

import pytest

from probanda.models.text.times import HOUR
from support.trials import RULE, arms, now, session_events


def started(store, *flags, rule=RULE):
    name = store.add("tool-failure-rate", *flags)
    return name, store("trial", "start", name, "--rule", rule, "--workspace", store.folder)["trial"]


def obeying(trial, count):
    arm = ("with", "without")
    return [
        event
        for n in range(count)
        for event in session_events(f"s{n:03}", [n % 2 == 0] * 2, trial=trial, arm=arm[n % 2], score=0.5)
    ]


def trial_notices(store):
    return store.sql("SELECT agent, text FROM notice_rows WHERE kind = 'trial'")


def test_a_rule_that_works_is_called_noticed_adopted_and_replayed(store):
    name, trial = started(store, "--agent", "builder")
    assert store("trial", "status", name)["call"] == "undecided"
    store("review", name, "refute")  # The trial has its own copy of the probe.
    store.ingest(obeying(trial, 20))
    status = store("trial", "status", name)
    assert (status["call"], status["status"], arms(status)) == ("helps", "running", [(10, 0), (10, 1)])
    assert status["low"] <= status["difference"] == -1 < status["high"] < 0
    assert arms(status["beside"]["failures"]) == [(10, 0), (10, 1)]
    assert arms(status["beside"]["score"]) == [(10, 0.5), (10, 0.5)]
    [(agent, text)] = trial_notices(store)
    assert agent is None
    assert "The rule helps." in text
    assert not (store.folder / "AGENTS.md").exists()

    store("replay")
    assert store("trial", "status", trial) == status
    stopped = store("trial", "stop", name, "--adopt", "--workspace", store.folder)
    assert (stopped["status"], stopped["call"]) == ("adopted", "helps")
    assert RULE in (store.folder / "AGENTS.md").read_text()
    store.ingest(session_events("late", [False], trial=trial, arm="with"))
    assert arms(store("trial", "list")[0]) == arms(status)
    assert store("replay", "--verify")["differences"] == []
    assert len(trial_notices(store)) == 1


def test_a_session_counts_once_and_by_its_first_assignment(embedded):
    name, trial = started(embedded)
    at, given = now(), {"trial": trial, "arm": "with"}
    usage = {"type": "usage", "agent": "builder", "at": at, "input": 100, "cache_read": 20}
    paused = session_events("paused", [False], at=at, **given)
    embedded.ingest(
        [
            *paused,
            *session_events("paused", [True] * 3, at=at + HOUR, trial=trial, arm="without"),
            *session_events("no-chance", [], at=at, **given),
            *session_events("other", [False, None], at=at, trial=trial, arm="without"),
            *session_events("open", [False], at=at, end=False, **given),
            *session_events("unassigned", [False], at=at),
            *({**each, "depth": 1} for each in session_events("child", [False], at=at, **given)),
            {**usage, "id": "u1", "session": "paused"},
            {**usage, "id": "u2", "session": "paused/child", "depth": 1},
        ]
    )
    embedded.ingest(paused)
    status = embedded("trial", "status", name)
    assert (arms(status), status["open"]) == ([(2, 0.125), (1, 1)], 1)
    assert arms(status["beside"]["chances"]) == [(2, 0.5), (1, 1)]
    assert arms(status["beside"]["failures"]) == [(2, 0.125), (1, 1)]
    assert arms(status["beside"]["tokens"]) == [(1, 240), (0, None)]
    assert "Not counted yet: 1 open session." in embedded.run("trial", "status", name).out


def test_a_stop_drops_the_rule_unless_told_and_it_can_be_adopted_later(embedded):
    name, first = started(embedded)
    where = "--workspace", embedded.folder
    assert "has a running trial" in embedded.error("trial", "start", name, "--rule", "Another.", *where)
    other = embedded.add("read-repeat")
    assert "gives this rule already" in embedded.error("trial", "start", other, "--rule", RULE, *where)
    assert "has no trial" in embedded.error("trial", "status", other)
    assert embedded("trial", "stop", name, *where)["status"] == "dropped"
    assert not (embedded.folder / "AGENTS.md").exists()
    assert "has stopped" in embedded.error("trial", "stop", name)
    second = embedded("trial", "start", name, "--rule", "Another.", *where)["trial"]
    assert embedded("trial", "status", name)["trial"] == second
    adopted = embedded("trial", "stop", first, "--adopt", *where)
    assert "has not shown" in adopted["warnings"][-1]
    assert RULE in (embedded.folder / "AGENTS.md").read_text()


@pytest.mark.parametrize("file", ["AGENTS.md", "CLAUDE.md", "style.md", ".claude/rules/a.md", "../CLAUDE.md"])
def test_a_users_own_line_is_never_withheld(embedded, file):
    workspace, name = embedded.folder / "project", embedded.add("tool-failure-rate")
    (workspace / ".claude" / "rules").mkdir(parents=True)
    (workspace / "CLAUDE.md").write_text("@style.md\n")
    own = "# Habits\n\n- **List** the folder before\n  printing a file from it\n"
    (workspace / file).write_text(own)
    message = embedded.error("trial", "start", name, "--rule", RULE, "--move", "--workspace", workspace)
    assert f"{file.removeprefix('../')}, line 3" in message
    assert ((workspace / file).read_text(), embedded("trial", "list")) == (own, [])


def test_a_rule_that_probanda_wrote_moves_into_a_trial_when_asked(embedded):
    name, file = embedded.add("tool-failure-rate"), embedded.folder / "AGENTS.md"
    where = "--workspace", embedded.folder
    file.write_text("My own line.\n")
    embedded("review", name, "refute")
    embedded("rules", "add", name, RULE, *where)
    assert "--move" in embedded.error("trial", "start", name, "--rule", RULE, *where)
    embedded("trial", "start", name, "--rule", RULE, "--move", "--dry-run", *where)
    assert RULE in file.read_text()
    assert embedded("trial", "start", name, "--rule", RULE, "--move", *where)["status"] == "running"
    embedded("rules", "sync", *where)
    assert RULE not in file.read_text()
    assert file.read_text().startswith("My own line.\n")
    embedded("trial", "stop", name, "--adopt", *where)
    assert RULE in file.read_text()


def test_a_dry_run_estimates_the_length_from_the_users_own_sessions(embedded):
    name, outcomes = embedded.add("tool-failure-rate"), [False] * 6 + [True] * 14
    embedded.ingest(
        [
            event
            for n in range(40)
            for event in session_events(f"s{n}", outcomes, at=now() - (n + 1) * 6 * HOUR)
        ]
    )
    estimate = embedded("trial", "start", name, "--rule", RULE, "--dry-run")["estimate"]
    assert (estimate["pastSessions"], estimate["mean"], round(estimate["sessionsPerDay"])) == (40, 0.3, 4)
    assert estimate["ifEnded"]["sessions"] < 35 < estimate["ifHalved"]["sessions"] < 60
    assert 9 <= estimate["ifHalved"]["days"] <= 15
    assert embedded("trial", "list") == []


def test_an_agent_starts_a_trial_only_if_allowed_and_only_on_itself(embedded):
    own, fleet = embedded.add("tool-failure-rate", "--agent", "builder"), embedded.add("read-repeat")

    def tool(**arguments):
        process = embedded.spawn("mcp", "--agent", "builder", "--call", "selftest_trial", stdin=-1)
        return "".join(process.communicate(json.dumps(arguments)))

    assert "only a person starts a trial" in tool(id=own, action="start", rule=RULE)
    embedded.configure("[trials]\nagentsMayStart = true")
    assert "only on itself" in tool(id=fleet, action="start", rule=RULE)
    assert "running" in tool(id=own, action="start", rule=RULE)
    assert "undecided" in (status := tool(id=own))
    assert RULE not in status


def test_the_demonstration_finds_the_rule_that_works_and_leaves_the_store_alone(embedded):
    last = embedded("trial", "demo")
    assert [each["call"] for each in last["trials"]] == ["helps", "undecided"]
    assert not embedded.home.exists()


def test_an_export_without_an_agent_leaves_out_its_trials(embedded):
    name, trial = started(embedded, "--agent", "builder")
    _, kept = started(embedded, "--agent", "tester")
    embedded("trial", "stop", name)
    embedded("log", "export", file := embedded.folder / "log.jsonl", "--without-agent", "builder")
    assert [each in file.read_text() for each in (trial, "builder", kept)] == [False, False, True]
