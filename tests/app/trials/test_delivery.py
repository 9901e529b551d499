import asyncio
import json
import os
import time
from contextlib import redirect_stdout
from io import StringIO
from itertools import count
from unittest import mock

import pytest

from probanda.app.client import AsyncClient, Client
from probanda.app.hook.fast import entry, mailbox, spool, trial_rules
from probanda.app.hook.fast.folder import Folder
from probanda.app.hook.fast.offers import Offers
from probanda.models.rules.block import Rule
from probanda.models.trials.coin import arm_of
from probanda.workspace.rules_file import RulesFile
from support.hooks import context_in, free_port
from support.serving import serving
from support.stores import Store, eventually
from support.trials import RULE, logged_arms

OFFER = {"trial": "t-1", "salt": "0" * 32, "rule": RULE, "agent": None, "labels": {}}


def session_in(arm, agent="claude-code", salt=OFFER["salt"]):
    return next(name for n in count() if arm_of(salt, agent, name := f"s{n}") == arm)


@pytest.fixture
def hook(tmp_path, monkeypatch):
    """Runs a hook in this process, with no background process and so no destination at all."""
    monkeypatch.setenv("PROBANDA_HOME", str(tmp_path / "home"))
    for module in (entry, trial_rules):
        monkeypatch.setattr(module, "wake", lambda *_: None)
    monkeypatch.setattr(mailbox, "await_answer", lambda *_: None)
    Offers.of_store().keep([OFFER])

    def run(event, session, harness="claude-code", **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(tmp_path), **fields}
        with redirect_stdout(StringIO()) as out:
            entry.run(harness, harness, payload)
        return RULE in context_in(out.getvalue(), event)

    return run


def spooled_arms(agent="claude-code"):
    folder = Folder.of(agent)
    entries = [json.loads(folder.read(f"spool/{name}")) for name in folder.names("spool")]
    return [(e["session"], s["arm"]) for e in entries for s in e[spool.OBSERVATIONS] if "arm" in s]


@pytest.mark.parametrize("arm", ["with", "without"])
def test_the_arm_holds_through_resume_and_compaction(hook, arm):
    session, gets = session_in(arm), arm == "with"
    assert hook("SessionStart", session, source="startup") == gets
    assert not hook("UserPromptSubmit", session, prompt="Go")
    assert [hook("SessionStart", session, source=each) for each in ("resume", "compact")] == [gets, gets]
    assert spooled_arms() == [(session, arm)]


@pytest.mark.parametrize("harness", ["codex", "dsh"])
def test_after_a_compaction_that_takes_no_context_the_next_step_has_the_rule(hook, harness):
    session = session_in("with", harness)
    assert hook("SessionStart", session, harness)
    compacted = ("PostCompact", {}) if harness == "codex" else ("Stop", {"events": [{"type": "compaction"}]})
    assert not hook(compacted[0], session, harness, **compacted[1])
    assert [hook("UserPromptSubmit", session, harness) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "fields", [{"source": "resume"}, {"source": "fork"}, {"source": "compact"}, {"agent_id": "child"}]
)
def test_only_a_new_main_session_enters(hook, fields):
    assert not hook("SessionStart", session_in("with"), **fields)
    assert spooled_arms() == []


@pytest.mark.parametrize(
    "scope", [{"agent": "codex"}, {"labels": {"project": "other"}}, {"labels": {"team": "a"}}]
)
def test_a_session_out_of_scope_does_not_enter(hook, scope):
    Offers.of_store().keep([OFFER | scope])
    assert not hook("SessionStart", session_in("with"))
    assert spooled_arms() == []


def test_a_session_in_the_project_enters(hook, tmp_path):
    Offers.of_store().keep([OFFER | {"labels": {"project": tmp_path.name, "harness": "claude-code"}}])
    assert hook("SessionStart", session_in("with"))


def test_a_rule_is_not_given_unless_the_spool_took_the_assignment(hook):
    with mock.patch.object(spool, "put", return_value=None):
        assert not hook("SessionStart", session_in("with"))
    assert not hook("SessionStart", session_in("with"), source="compact")


def test_a_session_whose_file_holds_the_rule_does_not_enter(hook, tmp_path):
    RulesFile(tmp_path).apply(add=[Rule("h", RULE)])
    assert not hook("SessionStart", session_in("with", "codex"), "codex")
    assert spooled_arms("codex") == []


def test_a_list_that_comes_late_is_used_at_the_first_prompt_and_no_later(hook):
    early, late = session_in("with"), session_in("without")
    Offers.of_store().keep([])
    assert not any([hook("SessionStart", early), hook("SessionStart", late), hook("UserPromptSubmit", late)])
    Offers.of_store().keep([OFFER])
    assert [hook("UserPromptSubmit", each) for each in (early, late)] == [True, False]
    assert spooled_arms() == [(early, "with")]


def test_a_stopped_trial_gives_nothing_and_its_sessions_are_swept(hook):
    folder, session = Folder.of("claude-code"), session_in("with")
    hook("SessionStart", session)
    [name] = folder.names("trials")
    os.utime(folder / f"trials/{name}", (0, time.time() - 10**6))
    trial_rules.sweep_sessions(folder, "claude-code")
    assert folder.names("trials") == [name]
    Offers.of_store().keep([])
    assert not hook("SessionStart", session, source="resume")
    trial_rules.sweep_sessions(folder, "claude-code")
    assert folder.names("trials") == []


def start(store, *flags):
    name = store.add("tool-failure-rate", *flags)
    trial = store("trial", "start", name, "--rule", RULE, "--workspace", store.folder)["trial"]
    [(body,)] = store.sql("SELECT body FROM trial_rows WHERE id = :id", id=trial)
    return trial, json.loads(body)["salt"]


def test_the_first_session_of_a_machine_has_the_trial(hooks):
    trial, salt = start(hooks.store)
    session = session_in("with", salt=salt)
    assert RULE in hooks.send("SessionStart", session_id=session, source="startup")
    hooks.published()
    assert logged_arms(hooks.store) == {(trial, session): "with"}


def test_hooks_learn_of_a_servers_trial_and_go_on_when_it_is_unreachable(hooks, tmp_path):
    remote, port = Store(tmp_path / "server"), free_port()
    trial, salt = start(remote)
    hooks.store.environment["PROBANDA_URL"] = f"http://127.0.0.1:{port}"
    with serving(remote, port=port):
        hooks.send("SessionStart", session_id="old", source="resume")
        eventually(lambda: [each for each in hooks.store.home.glob("trials/*") if not each.suffix])
    session = session_in("with", salt=salt)
    assert RULE in hooks.send("SessionStart", session_id=session, source="startup")
    with serving(remote, port=port):
        hooks.store("spool", "--flush")
    assert logged_arms(remote) == {(trial, session): "with"}


def test_http_logs_the_coin_before_it_gives_the_rule(embedded):
    trial, salt = start(embedded, "--label", "team=a")
    given, other = (session_in(arm, "builder", salt) for arm in ("with", "without"))
    with serving(embedded) as served:
        headers = served.bearer("publish", agent="builder")

        def assign(session, **fields):
            return served.json(
                "POST", "/v1/trials/assignments", json={"session": session, **fields}, headers=headers
            )

        assert assign(given)["assignments"] == []
        assert assign(given, labels={"team": "a"}, resumed=True)["assignments"] == []
        first = assign(given, labels={"team": "a"})
        assert (first["rules"], RULE in first["text"]) == ([RULE], True)
        assert assign(given, resumed=True) == first
        assert assign(other, labels={"team": "a"})["text"] == ""
    assert logged_arms(embedded) == {(trial, given): "with", (trial, other): "without"}


def test_over_http_a_person_starts_and_stops_a_trial_and_an_agent_does_not(embedded):
    name = embedded.add("tool-failure-rate", "--agent", "builder")
    request = {"hypothesis": name, "rule": RULE}
    with serving(embedded) as served:
        agent, stranger = served.bearer(agent="builder"), served.bearer(agent="stranger")
        assert "only a person" in served.post("/v1/trials", json=request, headers=agent).text
        assert "only a person" in served.post("/v1/trials", json={**request, "agent": "builder"}).text
        trial = served.json("POST", "/v1/trials", json=request)["trial"]
        assert served.json("GET", f"/v1/trials/{name}", headers=agent)["call"] == "undecided"
        assert served.get(f"/v1/trials/{trial}", headers=stranger).status_code == 404
        assert [served.json("GET", f"/v1/trials{p}", headers=stranger) for p in ("", "/offers")] == [[], []]
        assert served.post(f"/v1/trials/{name}/stop", headers=agent).status_code == 403
        assert served.json("POST", f"/v1/trials/{name}/stop", json={"adopt": True})["status"] == "adopted"
    assert [(each["text"], each["state"]) for each in embedded("rules", "list")] == [(RULE, "not written")]


def test_the_client_flips_the_coin_itself_also_while_the_server_is_unreachable(embedded, tmp_path):
    (trial, salt), port = start(embedded), free_port()
    given, other = (session_in(arm, "builder", salt) for arm in ("with", "without"))
    options = {"url": f"http://127.0.0.1:{port}", "spool_folder": tmp_path / "spool"}

    async def without_the_rule():
        async with AsyncClient("builder", session=other, timeout=60, **options) as client:
            assert (
                await client.trial_rules() == await client.trial_rules(client.session(given, depth=1)) == ""
            )
            client.end(score=0.25)

    with serving(embedded, port=port):
        asyncio.run(without_the_rule())
    with Client("builder", session=given, timeout=0.2, **options) as client:
        assert RULE in client.trial_rules() == client.trial_rules()
    with serving(embedded, port=port), Client("builder", timeout=60, **options) as client:
        eventually(lambda: client.flush() and len(logged_arms(embedded)) == 2)
    assert logged_arms(embedded) == {(trial, given): "with", (trial, other): "without"}
    assert embedded("trial", "status", trial)["beside"]["score"]["without"] == {"sessions": 1, "mean": 0.25}
