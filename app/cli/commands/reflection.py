"""Commands for the daily reflection."""

from typing import Annotated

import typer

from ....models.errors import BadInput
from ....models.text.json_object import Json
from ....projections.queries import facts
from ...services.notices import reflection
from ...wiring import Probanda
from .. import completion
from .. import options as o
from ..output import emit, opened, say

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True)
commands.add_typer(group, name="reflection", help="An agent's daily reflection.", rich_help_panel="Live")

Agent = Annotated[
    str | None,
    typer.Option(help="By default PROBANDA_AGENT, or the only agent.", autocompletion=completion.agents),
]


def _agent(app: Probanda, given: str | None) -> str:
    if (named := app.settings.agent if given is None else given) is not None:
        return named
    with app.reading() as snapshot:
        known = [each["agent"] for each in facts.agents(*snapshot)]
    if len(known) != 1:
        hint = f"; there are {', '.join(known[:10])}" if known else ""
        raise BadInput(f"name the agent with --agent or PROBANDA_AGENT{hint}")
    return known[0]


def _show(reply: Json) -> None:
    when = f"{reply['hour']:02}:{reply['minute']:02} {reply['timeZone']}"
    say(f"{reply['agent']}: {'enabled' if reply['enabled'] else 'disabled'}, daily at {when}")
    say(
        f"Sent: {reply['count']:,}, the last on {reply['lastDate']}"
        if reply["lastDate"]
        else "None sent yet."
    )
    if reply["deferredAt"]:
        say(f"Waiting since {reply['deferredAt']} for the talk to stop.")
    elif reply["nextAt"]:
        say(f"Next: {reply['nextAt']}")
    elif not reply["installed"]:
        say(
            "None is scheduled until Probanda is installed for this agent, or `probanda reflection set` runs."
        )


@group.command()
def get(agent: Agent = None, as_json: o.JsonFlag = False) -> None:
    """The settings, the last date and the count."""
    with opened() as app:
        reply = reflection.get(app, _agent(app, agent))
    emit(as_json, reply, _show)


@group.command("set")
def set_(
    agent: Agent = None,
    hour: Annotated[int | None, typer.Option(help="0 to 23, local time.")] = None,
    minute: Annotated[int | None, typer.Option(help="0 to 59.")] = None,
    time_zone: Annotated[
        str | None, typer.Option("--time-zone", "--timezone", help="Such as Asia/Shanghai or UTC+8.")
    ] = None,
    enabled: Annotated[bool | None, typer.Option("--enabled/--disabled", help="Whether it is sent.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Change the settings. It allows another reminder today."""
    with opened() as app:
        name = _agent(app, agent)
        reply = reflection.set_(app, name, enabled=enabled, hour=hour, minute=minute, time_zone=time_zone)
    emit(as_json, reply, _show)


@group.command()
def trigger(agent: Agent = None, as_json: o.JsonFlag = False) -> None:
    """Put a reminder into the agent's inbox now."""
    with opened() as app:
        reply = reflection.trigger(app, _agent(app, agent))
    emit(as_json, reply, lambda _: say(reply["text"]))
