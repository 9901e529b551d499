"""Payloads of any shape, through both halves of the hook, in this process."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.app.hook.fast.folder import Folder
from probanda.app.hook.fast.observations import observations_in, session_of
from probanda.app.hook.fast.switches import Switches
from probanda.app.hook.relay.translator import Translator
from probanda.models.events import decode_event, encode_event
from probanda.models.text.json import all_storable

_KEYS = st.sampled_from(
    [
        *("command", "file_path", "paths", "offset", "file", "stdout", "type", "id", "tool", "args", "ok"),
        *("exit_code", "role", "text", "at", "depth", "session", "labels", "duration_ms", "subject"),
    ]
)
_WORDS = st.sampled_from(["tool_call", "message", "claim", "assistant", "Bash", "Exit code 3", "a | b"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
    max_leaves=8,
)
_FIELDS = "session_id agent_id depth tool_name tool_use_id tool_input tool_response error duration_ms prompt"
_EVENTS = st.builds(
    lambda kind, rest: {**rest, "type": kind}, _WORDS, st.dictionaries(_KEYS, _VALUES, max_size=5)
)
_PAYLOADS = st.fixed_dictionaries(
    {"hook_event_name": st.sampled_from(["PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop"])},
    optional={**dict.fromkeys(_FIELDS.split(), _VALUES), "events": st.lists(_EVENTS | _VALUES, max_size=3)},
)


@given(st.sampled_from(["claude-code", "codex", "dsh"]), _PAYLOADS)
@settings(max_examples=300)
def test_every_observation_becomes_an_event_that_can_be_stored_or_set_aside(harness, payload):
    observations = observations_in(harness, payload, Switches(Folder("unused")))
    session, depth = session_of(harness, payload)
    entry = {"harness": harness, "session": session, "depth": depth, "at": 1000, "sightings": observations}
    entry |= dict.fromkeys(("cwd", "model", "project", "transcript_path"), "")
    events = Translator("a").events("entry", all_storable(json.loads(json.dumps(entry))), now=1000)
    assert len(events) >= len(observations)
    assert [decode_event(encode_event(event)).agent for event in events] == ["a"] * len(events)
