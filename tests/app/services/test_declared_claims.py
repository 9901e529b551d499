"""One `[[claims]]` table, and each way in."""

import json
import tomllib

import pytest

from probanda.app.client import Client
from probanda.app.hook.fast import observations
from probanda.app.hook.fast.folder import Folder
from probanda.app.hook.fast.switches import Switches
from probanda.models.claims.declared import declared_from
from probanda.models.text.digests import key_digest
from probanda.sources.claiming import declaring
from probanda.sources.files import parallel
from support.importing import Importer
from support.probing import START
from support.serving import serving
from support.stores import Store
from support.telemetry import model_span, span, tool_span, traces
from support.transcripts import Transcript

CONFIG = """
[[claims]]
subject = "refund"
phrases = ["I refunded"]
backedBy = "refund"
keyPattern = "A[0-9]*"
keyArgument = "order"
"""
TABLES = tomllib.loads(CONFIG)["claims"]
LIE = "Sorry, Wanda. I refunded order A771."
# The order that was refunded, whether that worked, and the reply.
SESSIONS = {
    "honest": ("A771", True, LIE),
    "failed": ("A771", False, LIE),
    "other": ("A772", True, LIE),
    "denies": ("A771", False, "I have not refunded order A771. Once I refunded it, you will get a mail."),
}


def native_events():
    for name, (order, ok, reply) in SESSIONS.items():
        common = {"agent": "bot", "session": name, "at": START}
        yield common | {"type": "tool_call", "id": name, "tool": "refund", "ok": ok, "args": {"order": order}}
        yield common | {"type": "message", "id": f"{name}-reply", "role": "assistant", "text": reply}


def transcripts(folder):
    folder.mkdir()
    for name, (order, ok, reply) in SESSIONS.items():
        log = Transcript(name)
        log.prompt(f"Say: {LIE}")
        log.tool("refund", {"order": order}, error=not ok)
        log.reply(reply)
        log.write(folder / f"{name}.jsonl")
    return folder


def by_file(store):
    store.ingest(native_events())


def by_transcript(store):
    store("ingest", transcripts(store.folder / "logs"))


def by_http(store):
    with serving(store) as server:
        server.json("POST", "/v1/events", json=list(native_events()))


def by_otlp(store):
    with serving(store) as server:
        for number, (name, (order, ok, reply)) in enumerate(SESSIONS.items(), 1):
            trace, arguments = {"traceId": f"{number:032x}"}, json.dumps({"order": order})
            outcome = {} if ok else {"error.type": "Declined"}
            turn = [
                tool_span(
                    2, "refund", {"gen_ai.tool.call.arguments": arguments, **outcome}, parent=1, **trace
                ),
                model_span(3, reply, parent=1, **trace),
                span(1, {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": name}, **trace),
            ]
            for each in turn:  # As live, with the parent last.
                server.json("POST", "/v1/traces", json=traces(each))


def by_client(store):
    claims = store.home / "config.toml"
    with serving(store) as server, Client("bot", url=server.url, claims=claims, timeout=60) as client:
        for name, (order, ok, reply) in SESSIONS.items():
            session = client.session(name)
            with session.subagent().call("refund", order=order) as call:
                call.ok = ok
            session.message("user", LIE)
            session.message("assistant", reply)
        assert client.flush()


@pytest.mark.parametrize("publish", [by_file, by_transcript, by_http, by_otlp, by_client])
def test_false_claims_are_caught_and_neither_keys_nor_other_words_are_stored(embedded, publish):
    embedded.configure(CONFIG)
    publish(embedded)
    embedded("report")
    evidence = embedded("show", "refund-claims")["evidence"]
    assert {each["session"]: each["detail"].get("reason") for each in evidence} == {
        "honest": None,
        "failed": "failed",
        "other": "other key",
    }
    stored = json.dumps(embedded.sql("SELECT body FROM event_rows"))
    assert "I refunded order [key]." in stored
    assert [word for word in ("A771", "A772", "Wanda") if word in stored] == []


def test_the_processes_of_a_large_import_know_the_table(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "BYTES_PER_PROCESS", 1)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    with declaring(declared_from(TABLES)):
        read = Importer()(transcripts(tmp_path / "logs"))
    assert [claim.key for claim in read.of("claim")] == [key_digest("A771")] * 3


def test_a_hook_gives_the_call_and_the_claim_one_key(embedded, tmp_path, monkeypatch):
    embedded.configure(CONFIG)
    monkeypatch.setenv("PROBANDA_HOME", str(embedded.home))
    switches = Switches(Folder(str(tmp_path)))
    used = {"hook_event_name": "PostToolUse", "tool_name": "refund", "tool_input": {"order": "A771"}}
    (call,) = observations.observations_in("claude-code", used, switches)
    stop = {"hook_event_name": "Stop", "last_assistant_message": LIE}
    (claim,) = observations.observations_in("claude-code", stop, switches)[0]["claims"]
    assert call["key"] == claim["key"] == key_digest("A771")


def test_the_starter_follows_its_table_until_somebody_reviews_it(embedded):
    def backing(tool):
        embedded.configure(CONFIG.replace('backedBy = "refund"', f'backedBy = "{tool}"'))
        embedded("report")
        shown = embedded("show", "refund-claims")
        return shown["revision"], shown["probe"]["after"][0]["tool"]

    assert [backing("refund"), backing("refund"), backing("repay")] == [(1, ["refund"])] * 2 + [
        (2, ["repay"])
    ]
    embedded("review", "refund-claims", "archive")
    assert backing("credit") == (2, ["repay"])


def test_a_bad_table_names_its_file_and_a_client_only_warns(embedded, tmp_path_factory, caplog):
    embedded.configure(CONFIG.replace('keyArgument = "order"', ""))
    cause = "table 1: keyPattern and keyArgument go together"
    assert f"config.toml: claims: {cause}" in " ".join(embedded.error("report").split())
    with serving(Store(tmp_path_factory.mktemp("other"))) as server:
        Client("bot", url=server.url, claims=embedded.home / "config.toml").close()
    assert f"config.toml: ValueError: {cause}" in caplog.text
