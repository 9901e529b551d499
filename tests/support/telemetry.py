"""Small synthetic OTLP/JSON messages."""

import json

START = 1_772_442_000_000
TRACE = "5b8efff798038103d269b633813fc60c"


def attributes(values):
    def wrapped(value):
        if isinstance(value, dict):
            return {"kvlistValue": {"values": attributes(value)}}
        return {"intValue": str(value)} if type(value) is int else {"stringValue": value}

    return [{"key": key, "value": wrapped(value)} for key, value in values.items()]


def span_id(number):
    return f"{number:016x}"


def span(number, values, *, parent=None, **fields):
    start = (START + 1000 * number) * 1_000_000
    return {
        "traceId": TRACE,
        "spanId": span_id(number),
        "parentSpanId": span_id(parent) if parent else "",
        "name": "a span",
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(start + 250_000_000),
        "attributes": attributes(values),
        **fields,
    }


def tool_span(number, tool="read", values=None, **fields):
    return span(
        number,
        {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, **(values or {})},
        **fields,
    )


def model_span(number, text=None, tools=(), model="model-a", values=None, **fields):
    """It used 100 tokens and gave 20. With neither `text` nor `tools`, its answer is not recorded."""
    parts = [{"type": "tool_call", "name": tool} for tool in tools]
    parts += [{"type": "text", "content": text}] if text else []
    usual = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
    usual |= {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 20}
    if parts:
        usual["gen_ai.output.messages"] = json.dumps([{"role": "assistant", "parts": parts}])
    return span(number, usual | (values or {}), **fields)


def traces(*spans, resource=None, scope=""):
    resource = {"attributes": attributes({"service.name": "builder"} if resource is None else resource)}
    scopes = [{"spans": list(spans)} | ({"scope": {"name": scope}} if scope else {})]
    return {"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]}


def claude_event(name, number=1, **values):
    common = {"event.name": name, "session.id": "s1", "user.email": "person@example.com", "user.id": "u-4711"}
    values = {key: json.dumps(value) if isinstance(value, dict) else value for key, value in values.items()}
    return {
        "timeUnixNano": str((START + 1000 * number) * 1_000_000),
        "body": {"stringValue": f"claude_code.{name}"},
        "attributes": attributes(common | values),
    }


def tool_result(number, tool="Read", **values):
    usual = {"tool_name": tool, "tool_use_id": f"toolu_{number}", "success": "true", "duration_ms": "40"}
    return claude_event("tool_result", number, **(usual | values))


def logs(*records, resource=None):
    resource = {"attributes": attributes(resource or {"service.name": "claude-code"})}
    return {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": list(records)}]}]}
