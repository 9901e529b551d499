"""The report on one screen. Bad news and good news differ in mark and words, and not only in colour."""

from ...models.stats.rates import percent
from ...models.text.json_object import Json
from ...models.text.wording import counted, some_of
from ..services.report import SHOWN
from .ingest_output import show_import
from .output import say, text, warn

_NOTABLE_UNKNOWN_SHARE = 0.05
_LISTS = {
    "change": "probanda changes",
    "rule": "probanda audit",
    "discovery": "probanda discover",
    "hypothesis": "probanda list",
}


def show_report(reply: Json) -> None:
    if reply["ingest"]["files"]:
        show_import({**reply["ingest"], "notes": []})
    if reply["calls"] or reply["attention"]:
        _show_extent(reply)
        say()
        _show_attention(reply["attention"])
        _show_the_rest(reply)
    else:
        say("No tool call has been read yet.")
    for warning in [*reply["notes"], *reply["warnings"]]:
        warn(warning)
    if "html" in reply:
        say(f"Wrote the report to {reply['html']}.")
    if not reply["attention"]:
        for step in reply["next"]:
            say(f"{step['what']}: ", text(step["command"], "cyan"))


def _show_extent(reply: Json) -> None:
    still_open = f" {counted(reply['openSessions'], 'is', 'are')} still open, and not yet in the rates."
    subagents = f" ({reply['subagentSessions']:,} of the sessions are subagents')" * bool(
        reply["subagentSessions"]
    )
    say(
        f"In the store: {counted(reply['calls'], 'tool call')} in {counted(reply['sessions'], 'session')} of "
        f"{counted(reply['agents'], 'agent')}{subagents}.{still_open if reply['openSessions'] else ''}"
    )


def _show_attention(concerns: list[Json]) -> None:
    say(text("Needs attention, worst first" if concerns else "Nothing needs attention so far.", "bold"))
    for each in concerns[:SHOWN]:
        say(text("✗ ", "bold red"), text(each["summary"], "bold"))
        for detail in each["details"]:
            say(detail, indent=4)
        say(f"    {each['what']}: ", text(each["command"], "cyan"))
    if rest := concerns[SHOWN:]:
        commands = dict.fromkeys(_LISTS[each["kind"]] for each in rest)
        say(f"  And {len(rest):,} more: ", text(", ".join(commands), "cyan"))
    say()


def _show_the_rest(reply: Json) -> None:
    if reply["fine"]:
        more = f"; and {len(reply['fine']) - 3:,} more (probanda list)" if reply["fine"][3:] else ""
        say(text("✓ Fine: ", "bold green"), f"{'; '.join(reply['fine'][:3])}{more}.")
    if reply["failingTools"]:
        say(f"· These tools fail far more often than the rest: {some_of(reply['failingTools'], 3)}.")
    for name in reply["rulesAdopted"][-3:]:
        say("· See whether a rule has helped: ", text(f"probanda effect {name}", "cyan"))
    remarks = [
        f"Not advised: {habit}. It has not been shown to mean fewer failures here."
        for habit in reply["notAdvised"]
    ]
    if reply["tooEarly"]:
        remarks.append(f"Too few sessions to judge {some_of(reply['tooEarly'])} (probanda list).")
    if reply["notMeasured"]:
        remarks.append(f"No evidence for {some_of(reply['notMeasured'])}; `probanda show ID` says why.")
    if reply["unknownRoleShare"] == 1:
        remarks.append(
            f"If any of the tools ({some_of(reply['unknownRoleTools'], 3)}) reads or changes files, "
            "say so under [roles] in config.toml, and more is checked."
        )
    elif reply["unknownRoleTools"]:
        named = f" ({some_of(reply['unknownRoleTools'], 3)}); [roles] in config.toml can give them one"
        advice = named if reply["unknownRoleShare"] >= _NOTABLE_UNKNOWN_SHARE else ""
        share = percent(reply["unknownRoleShare"])
        remarks.append(f"{share} of calls came from tools with no known role{advice}.")
    for remark in remarks:
        say(text(f"· {remark}", "dim"))
