"""Small synthetic files of the DSH plugins."""

import json

from probanda.models.text.times import format_time

START = 1_772_442_000_000


def at(seconds):
    return format_time(START + 1000 * seconds)


def piece(seconds, **detail):
    return {"ts": at(seconds), "kind": "read-repeat", "detail": detail}


def hypothesis(name="h-old-1", kind="read-repeat", evidence=(), updated=500, **fields):
    return {
        "id": name,
        "statement": "我倾向于重复读",
        "prediction": "It shows",
        "probe": {"kind": kind},
        "threshold": 5,
        "status": "active",
        "evidence": list(evidence),
        "createdAt": at(0),
        "updatedAt": at(updated),
        **fields,
    }


def self_test(folder, *hypotheses, name="self-test.json"):
    (path := folder / name).write_text(
        json.dumps({"hypotheses": hypotheses}, indent=2, ensure_ascii=False), "utf-8"
    )
    return path


def readout(seconds, calls, since_last, **fields):
    line = {"at": at(seconds), "phase": "ask-observed", "sessionId": "s1", "tool": "ask_user_question"}
    return {**line, "evidenceCalls": calls, "sinceLastEvidence": since_last, **fields}


def call(seconds, tool="read", **fields):
    common = {"type": "tool_call", "id": f"c{seconds}", "agent": "dsh", "session": "s1", "at": at(seconds)}
    return {**common, "tool": tool, "ok": True, "args": {"file_path": "/a"}, **fields}


_REVIEWED = {"status": "confirmed", "source": "agent", "note": "Look", "resolution": "Seen"}
SAMPLES = {
    "dsh-self-test": [{"hypotheses": [hypothesis(evidence=[piece(1, path="/a")], **_REVIEWED)]}],
    "dsh-ask-trace": [readout(1, 0, None), readout(2, 1, 0, tools=["read"])],
    "dsh-reflection-state": [{"lastTriggerDate": "2026-03-01", "triggerCount": 2, "lastTriggerAt": at(0)}],
    "heartbeat-log": [{"at": at(1), "kind": "status", "summary": "自我安排"}] * 2,
}
