"""Commands for those who run Probanda: status, replay and backup."""

from pathlib import Path
from typing import Annotated

import typer

from ....models.engine.purge import Purge
from ....models.errors import BadInput, ProbandaError
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.text.wording import counted
from ...hook.relay.catch_up import catch_up
from ...services.forgetting.rewrite import rewrite
from ...services.store import recovery, retention, transfer
from ...services.store import replay as replaying
from ...services.store.status import prepare_for_status, status
from ...textfiles import read_text
from .. import completion
from .. import options as o
from ..files import or_standard_input
from ..output import caution, emit, opened, say, table, text, warn
from ..replay_output import show_history, show_summary

commands = typer.Typer()
PANEL = "Operations"
log = typer.Typer(no_args_is_help=True)
commands.add_typer(
    log, name="log", help="Back up, move, purge or rebuild the whole log.", rich_help_panel=PANEL
)


@commands.command("status", rich_help_panel=PANEL)
def status_command(as_json: o.JsonFlag = False) -> None:
    """Lag, each agent's last event, and where the loop is stuck."""
    with opened(prepared=False) as app:
        prepare_for_status(app)
        caution(catch_up())
        reply = status(app)
    emit(as_json, reply, _show_status)


def _show_status(reply: Json) -> None:
    workers = f", {counted(len(reply['workers']), 'worker')}" if reply["mode"] == "fleet" else ""
    lag = "unknown" if reply["lag"] is None else counted(reply["lag"], "record")
    say(text(reply["mode"].capitalize(), "bold"), f" on {reply['store']}{workers}. Lag: {lag}.")
    if lagging := [each for each in reply["partitions"] if each["lag"]]:
        table(">Partition|>Offset|>Lag|Worker", (each.values() for each in lagging))
    if agents := sorted(reply["agents"], key=lambda each: each["last_event_at"], reverse=True):
        table("Agent|>Events|>Sessions|>Still open|Last event", (each.values() for each in agents[:30]))
        if len(agents) > 30:
            say(text(f"And {counted(len(agents) - 30, 'more agent')}, which --json lists.", "dim"))
    say(f"Set aside: {reply['setAside']:,}{' (probanda rejected)' * bool(reply['setAside'])}.")
    if (spans := reply["waitingSpans"])["traces"]:
        say(
            f"Waiting for parent spans: {counted(spans['traces'], 'trace')}, since {spans['since']}. "
            "What waits is in no figure, log or export yet."
        )
    if expired := retention.in_words(reply[retention.KEY]):
        say(expired)
    if reply["catchingUp"]:
        say(f"Catching up: {', '.join(reply['catchingUp'])}.")
    for problem in reply["problems"]:
        warn(problem)
    for each in reply["stuck"]:
        names = f": {', '.join(each['hypotheses'][:10])}" if each["hypotheses"] else ""
        warn(f"{each['stage'].capitalize()}{names}. {each['advice']}")


@commands.command(rich_help_panel=PANEL)
def replay(
    verify: Annotated[
        bool, typer.Option("--verify", help="Only compare, and exit 1 on a difference.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Only show the rates and verdicts that would change.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Only show what the last replays changed.")
    ] = False,
    accept_loss: Annotated[
        bool,
        typer.Option("--accept-loss", help="If the log has lost records, drop them from the results too."),
    ] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Rebuild every projection from the log, and switch to the result at once."""
    if verify + diff + history > 1:
        raise BadInput("give only one of --verify, --diff and --history")
    if history:
        with opened() as app:
            summaries = replaying.history(app)
            app.upgraded = None  # It is among them.
        emit(as_json, summaries, show_history)
        return
    with opened(prepared=False) as app:
        reply = replaying.replay(app, verify=verify, diff=diff, accept_loss=accept_loss)
    emit(as_json, reply, _show_replay)
    if reply["differences"]:
        cause = "The projections differ from the log"
        if reply["rolesChanged"] or reply["rulesChanged"]:
            cause = "The tool roles have changed" if reply["rolesChanged"] else "This release has other rules"
        raise ProbandaError(f"{cause}; `probanda replay` rebuilds them")


def _show_replay(reply: Json) -> None:
    roles = ", with the new tool roles" if reply["rolesChanged"] else ""
    ending = "and switched to the result" if reply["switched"] else "and switched nothing"
    ending = "and found no difference" if reply.get("identical") else ending
    say(
        f"Replayed {counted(reply['records'], 'record')}{roles}, "
        f"{'and found differences' if reply['differences'] else ending}."
    )
    if reply["differences"]:
        table("Table|About|>Live rows|>Rebuilt rows", (each.values() for each in reply["differences"][:30]))
    if reply["unchecked"]:
        warn(f"Not compared, as they were still catching up: {', '.join(reply['unchecked'])}")
    if reply.get("summary"):
        show_summary(reply["summary"], done=reply["switched"])
    elif "summary" in reply:
        say("There were no whole results to compare with.")
    if "summary" in reply and not reply["switched"] and (reply["rolesChanged"] or reply["rulesChanged"]):
        say()
        say("The stored results are as they were. To switch to these: probanda replay")


@log.command("export")
def export_log(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The JSON Lines file to write.")],
    without_agent: Annotated[
        list[str] | None,
        typer.Option(help="Leave out this agent's events and hypotheses.", autocompletion=completion.agents),
    ] = None,
    redact_file: Annotated[
        Path | None, typer.Option(help="Texts to replace with a marker, one a line. - is standard input.")
    ] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Write all events, hypotheses and verdicts to one file."""
    listed = "" if redact_file is None else read_text(or_standard_input(redact_file))
    secrets = [line.strip() for line in listed.split("\n")]
    purge = Purge(frozenset(map(storable, without_agent or ())), tuple(filter(None, secrets)))
    with opened(prepared=False) as app:
        reply = transfer.export_log(app, file, purge)
    if kept := reply["insideWords"]:
        caution(
            [f"a text to redact is part of a longer word in {counted(kept, 'place')}, and was kept there"]
        )
    left_out = f" Left out {reply['dropped']:,}, and redacted {reply['redacted']:,}." if purge else ""
    emit(
        as_json,
        reply,
        lambda _: say(f"Wrote {counted(reply['records'], 'record')} to {reply['file']}.{left_out}"),
    )


@log.command("load")
def load_log(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `log export` wrote.")],
    as_json: o.JsonFlag = False,
) -> None:
    """Append an export to this store's log, in either mode."""
    with opened() as app:
        reply = transfer.load_log(app, file)
    text = f"Loaded {counted(reply['events'], 'event')} and {counted(reply['decisions'], 'decision')}."
    if reply["duplicates"]:
        text += f" Skipped {counted(reply['duplicates'], 'duplicate')} among them, which the log already had."
    if reply["forgotten"]:
        text += f" Left out {counted(reply['forgotten'], 'record')} that this store has forgotten."
    if reply["forgetsSkipped"]:
        caution(
            ["what the other store forgot can be imported here, as this one had events of its own already"]
        )
    emit(as_json, reply, lambda _: say(text))


@log.command("rewrite")
def rewrite_log(as_json: o.JsonFlag = False) -> None:
    """Erase the bytes of forgotten data. In a fleet, first stop the workers and your own Kafka producers."""
    with opened(prepared=False) as app:
        reply = rewrite(app)
    done = f"Rewrote the log without {counted(reply['erased'], 'forgotten record')}."
    emit(as_json, reply, lambda _: say(done if reply["rewritten"] else "The log holds no forgotten data."))


@log.command("rebuild")
def rebuild_log(
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on without the events that have expired.")
    ] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Write a lost log again from what the database holds, and replay it."""
    with opened(prepared=False) as app:
        reply = recovery.rebuild_log(app, accept_loss=accept_loss)
    emit(as_json, reply, _show_rebuilt_log)


def _show_rebuilt_log(reply: Json) -> None:
    if not reply["lost"]:
        say("The log has lost nothing, so it was left as it is.")
        return
    events, decisions = counted(reply["events"], "event"), counted(reply["decisions"], "decision")
    say(f"Wrote {events} and {decisions} back to the log.")
    if reply["newer"]:
        warn(
            f"They follow the {counted(reply['newer'], 'event')} published since the loss, so a session with "
            "events on both sides of it is judged out of order."
        )
    if reply["importAgain"]:
        warn("An earlier release kept no copy of the DSH plugins' records. Ingest their files again.")
