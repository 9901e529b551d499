import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.errors import BadInput
from probanda.models.events import decode_event, encode_event, event_schema
from support.places import ROOT

CALL = {
    "type": "tool_call",
    "id": "c1",
    "agent": "a",
    "at": "2026-03-02T09:00:01Z",
    "tool": "read",
    "ok": True,
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=9), inner, max_size=3),
    max_leaves=5,
)


def decode(**fields):
    return decode_event(json.dumps({**CALL, **fields}).encode())


@pytest.mark.parametrize(
    "at", [1772442001000, "1772442001000", "2026-03-02T17:00:01+08:00", "2026-03-02 09:00:01.0004z"]
)
def test_spellings_of_one_time_agree(at):
    assert decode(at=at) == decode()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"at": "2026-03-02T09:00:01"}, "no time zone"),
        ({"at": 1772442001}, "epoch seconds"),
        ({"ok": "yes"}, "ok"),
        ({"agent": None}, "agent: missing"),
        ({"v": 2}, "upgrade"),
        ({"extra": "x" * 1_000_000}, "the limit is 1,000,000"),
        ({"extra": json.loads("[" * 70 + "]" * 70)}, "nested more than 64"),
    ],
)
def test_a_bad_event_names_its_cause(fields, cause):
    with pytest.raises(BadInput, match=cause):
        decode(**fields)


def test_only_listed_arguments_and_an_errors_first_line_are_kept():
    event = decode(args={"file_path": "/a", "content": "secret", "offset": "top"}, error="no\nsecret", more=1)
    assert (event.args, event.error) == ({"file_path": "/a"}, "no")


@given(
    st.dictionaries(
        st.sampled_from([*CALL, "session", "depth", "labels", "args", "error", "cwd"]), JSON, max_size=2
    )
)
def test_anything_is_refused_or_becomes_storable_and_reads_back_the_same(fields):
    try:
        event = decode(**fields)
    except BadInput:
        return
    assert b"\\u0000" not in encode_event(event).replace(b"\\\\", b"")
    assert decode_event(encode_event(event)) == event


def test_the_published_schema_is_current_and_checks_events():
    schema = json.loads((ROOT / "docs/event.schema.json").read_text())
    assert schema == event_schema(), "run: probanda schema > docs/event.schema.json"
    jsonschema.validate(CALL, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**CALL, "tool": None}, schema)
