"""Hypotheses as people read them."""

from collections.abc import Sequence

import orjson
from rich.text import Text

from ...models.stats.rates import percent
from ...models.text.json_object import Json
from ...models.text.wording import counted
from .output import say, table, text, warn

_STATUS_STYLES = {"finding": "bold yellow", "confirmed": "green", "refuted": "red", "archived": "dim"}


def status_text(status: str) -> Text:
    return text(status, _STATUS_STYLES.get(status, ""))


def rate_cell(rate: Json) -> str:
    if rate["mean"] is None:
        return "not measured"
    return f"{percent(rate['mean'])} ({percent(rate['low'])} to {percent(rate['high'])})"


def call_cell(rate: Json) -> str:
    return "not enough yet" if rate["call"] == "undecided" else f"{rate['call']} {percent(rate['bound'])}"


def setting(name: str, value: object) -> str:
    """As `--set` takes it."""
    return f"{name}={value if isinstance(value, str) else orjson.dumps(value).decode()}"


def counts_line(each: Json) -> str:
    if not each["support"] and not each["refute"]:
        return "No evidence by count."
    hindsight = f"; {each['hindsight']:,} from before it was written" if each["hindsight"] else ""
    return (
        f"Evidence: {each['support']:,} for, {each['refute']:,} against "
        f"({each['direction']}{hindsight}). A finding takes {each['threshold']:,}."
    )


def headline(each: Json) -> None:
    suggests = f", suggests {each['suggestion']}" if each["status"] == "finding" else ""
    scope = " ".join(
        [each["agent"] or "fleet", *(f"{name}={value}" for name, value in each["labels"].items())]
    )
    say(text(each["id"], "bold cyan"), "  ", text(each["statement"], "bold"))
    say(status_text(each["status"]), suggests, text(f"  {each['probe']['kind']}, {scope}", "dim"), indent=2)


def figures(each: Json) -> None:
    """A count beside a rate that decides would seem to contradict it."""
    if each["decide"] == "count":
        say(counts_line(each), indent=2)
    say(text(each["rateInWords"], "dim" if each["decide"] == "count" else ""), indent=2)
    if each["decide"] != "count" and each["hindsight"]:
        part = "All" if each["hindsight"] == each["support"] + each["refute"] else "Some"
        say(text(f"{part} of its evidence is from before it was written.", "dim"), indent=2)
    if each.get("jointCall", each["rate"]["call"]) != each["rate"]["call"]:
        say(text("Among this many hypotheses, that call of its rate may be chance.", "dim"), indent=2)
    for note in each["notes"]:
        warn(note, indent=2)


def hypotheses(listed: Sequence[Json], empty: str) -> None:
    if not listed:
        say(empty)
    for index, each in enumerate(listed):
        if index:
            say()
        headline(each)
        figures(each)
        for rule in each["rules"]:
            say(f"Rule ({rule['state']}): {rule['text']}", indent=2)
        if each.get("evidence"):
            evidence(each["evidence"])


def evidence(pieces: Sequence[Json]) -> None:
    for piece in pieces:
        violated = piece["verdict"] == "violated"
        flags = [name for name in ("imported", "assumed") if piece["detail"].get(name) is True]
        marks = f" ({', '.join(flags)})" if flags else ""
        news = text("✗ violated" if violated else "✓ survived", "red" if violated else "green")
        say(piece["at"], " ", news, marks, ": ", piece["detail"]["summary"], indent=2)
        say(
            text(f"agent {piece['agent']}, session {piece['session']}, event {piece['event']}", "dim"),
            indent=6,
        )
        if transcript := piece["detail"].get("transcript"):
            line = piece["detail"].get("line")
            say(text(f"{transcript}:{line}" if line else transcript, "dim"), indent=6)
        if (call := piece.get("call")) and f'"{call.get("text")}"' not in piece["detail"]["summary"]:
            say(text(_call_line(call), "dim"), indent=6)


def _call_line(call: Json) -> str:
    if call["type"] != "tool_call":
        return f'{call["type"]}: "{call.get("text") or call.get("subject")}"'
    outcome = {True: "ok", False: "failed", None: "outcome unknown"}[call["ok"]]
    arguments = ", ".join(f"{name}={value}"[:200] for name, value in call["args"].items())
    return f"{call['tool']}({arguments}) {outcome}" + (f": {call['error']}" if call["error"] else "")


def _origin(imported: Json) -> None:
    times = (
        f"added {imported['createdAt'] or 'at no known time'}, last changed {imported['updatedAt'] or 'then'}"
    )
    say(
        text(f"Imported as {imported['status']} from the plugin's {imported['id']}: {times}", "dim"), indent=2
    )
    for name in ("note", "resolution"):
        if imported[name]:
            say(f"Its {name} there: {imported[name]}", indent=2)


def one_hypothesis(shown: Json) -> None:
    headline(shown)
    parameters = (
        f"Check: {shown['check']}"
        if shown["check"]
        else ", ".join(
            setting(name, value)
            for name, value in shown["probe"].items()
            if name != "kind" and value is not None
        )
    )
    until = f" until {shown['until']}" if shown["until"] else ""
    say(f"Predicts: {shown['prediction']}", indent=2)
    say(
        text(f"{parameters}; from {shown['source']}; since {shown['since'] or 'the start'}{until}", "dim"),
        indent=2,
    )
    if shown["imported"]:
        _origin(shown["imported"])
    figures(shown)
    if (cost := shown.get("violationsCost")) and cost["costInWords"]:
        say(f"Cost of the calls with violations ({cost['calls']:,}): {cost['costInWords']}.", indent=2)
    if shown["skippedBecause"]:
        say(f"Skipped, as they could not be judged: {shown['skipped']:,}", indent=2)
    for skip in shown["skippedBecause"]:
        say(text(f"{skip['count']:,}: {skip['reason']}", "dim"), indent=4)
    for rule in shown["rules"]:
        say(f"Rule ({rule['state']}): {rule['text']}", indent=2)
    for review in shown["reviews"]:
        note = f": {review['resolution']}" if review["resolution"] else ""
        seen = f"seeing {review['support']} for and {review['refute']} against"
        say(f"{review['at']} {review['action']} by {review['by']}, {seen}{note}", indent=2)
    if len(shown["revisions"]) > 1:
        say()
        names = "revision", "statement", "support", "refute", "since", "until"
        table(
            ">Revision|Statement|>For|>Against|Since|Until",
            ([each[name] for name in names] for each in shown["revisions"]),
        )
    say()
    if shown["whyNoEvidence"]:
        say(shown["whyNoEvidence"])
    evidence(shown["evidence"][::-1])  # The violations, and then the rest, each newest first.
    if (more := shown["support"] + shown["refute"] - len(shown["evidence"])) > 0:
        how = "shows those that have not expired" if shown.get("detailExpiredBefore") else "shows more"
        say(text(f"{counted(more, 'more piece is', 'more pieces are')} not shown; --last N {how}.", "dim"))


def tools(rows: Sequence[Json]) -> None:
    def rate(row: Json) -> str:
        known = row["calls"] - row["unknown"]
        return percent(row["failures"] / known) if known else "not measured"

    cells = ((row["tool"], row["calls"], row["failures"], row["unknown"], rate(row)) for row in rows)
    table("Tool|>Calls|>Failures|>Outcome unknown|>Failure rate", cells)
