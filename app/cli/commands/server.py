"""The commands that run the HTTP server and manage its tokens."""

import logging
import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from ....models.errors import BadInput
from ....models.text.json_object import Json
from ....models.text.times import parse_duration
from ...services.store import tokens
from ...settings import Settings
from ...wiring import Probanda
from .. import completion
from .. import options as o
from ..output import caution, emit, opened, say, table

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True)
commands.add_typer(group, name="token", help="Tokens for the HTTP API.", rich_help_panel="Operations")
logger = logging.getLogger(__name__)


@commands.command(rich_help_panel="Operations")
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8470,
    host: Annotated[str, typer.Option(help="Any address but loopback needs tokens.")] = "127.0.0.1",
    require_tokens: Annotated[
        bool, typer.Option("--require-tokens", help="On loopback too: behind a proxy, or on a shared host.")
    ] = False,
    workspace: Annotated[
        Path | None,
        typer.Option(
            help="The repository whose own rules the dashboard checks. It is only read. "
            "By default the current folder, unless tokens are needed."
        ),
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Log every request.")] = False,
    as_json: o.JsonFlag = False,
) -> None:
    """Serve the HTTP API and the dashboard."""
    from ....streams.runtime.health import log_as_json
    from ...http.guard import is_loopback  # No other command pays for importing FastAPI.
    from ...http.server import create_app, listen, server_for, url_of
    from ...services.notices.webhook import Webhook

    if workspace is not None and not workspace.is_dir():
        raise BadInput(f"--workspace: {workspace} is not a folder")
    app = Probanda.wired(Settings.from_environment())
    url = os.environ.get("PROBANDA_WEBHOOK_URL", "").strip() or app.config.server.webhook_url
    webhook = Webhook(url, os.environ.get("PROBANDA_WEBHOOK_SECRET")) if url else None
    listener = listen(host, port)
    require_tokens = require_tokens or not is_loopback(listener.getsockname()[0])
    workspace = workspace or (None if require_tokens else Path())  # Others see no file that was not named.
    server = server_for(create_app(app, require_tokens=require_tokens, webhook=webhook, workspace=workspace))
    log_as_json(verbose)
    logging.getLogger("httpx").setLevel(logging.WARNING)  # It would log the webhook's whole URL.
    for stop in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises the signal again once it has stopped.
        signal.signal(stop, server.handle_exit)
    emit(as_json, {"url": url_of(listener), "requireTokens": require_tokens}, _show_address)
    server.run([listener])
    logger.info("Stopped")
    logging.shutdown()
    # A thread may still wait for a store that is unreachable. Whatever was acknowledged is durable.
    os._exit(0 if server.started else 1)


def _show_address(address: Json) -> None:
    say(f"Serving on {address['url']}")
    if address["requireTokens"]:
        say("Every request needs a token. To make one: probanda token create")


@group.command()
def create(
    scope: Annotated[
        list[str] | None,
        typer.Option(help="publish, read or review. Repeat it, or use commas. By default publish,read."),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(help="The only agent that it may act as or see.", autocompletion=completion.agents),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Who holds it. Reviews are recorded under it.")] = None,
    expires: Annotated[str | None, typer.Option(help="A span such as 90d. By default, never.")] = None,
    as_json: o.JsonFlag = False,
) -> None:
    """Make a token, and print it this once."""
    scopes = [each.strip() for listed in scope or ["publish,read"] for each in listed.split(",")]
    lifetime = None if expires is None else parse_duration(expires)
    if expires is not None and lifetime is None:
        raise BadInput("--expires: expected a span such as 90d")
    with opened() as app:
        reply = tokens.create(app, scopes, agent, name, lifetime)
    caution(reply.get("warnings", ()))
    emit(as_json, reply, lambda _: say(reply["token"]))


@group.command("list")
def list_tokens(as_json: o.JsonFlag = False) -> None:
    """Every token, without its secret."""
    with opened() as app:
        listed = tokens.listing(app)
    rows = (
        (t["id"], t["name"], ", ".join(t["scopes"]), t["agent"] or "(all)", t["state"], t["expiresAt"])
        for t in listed
    )
    emit(
        as_json,
        listed,
        lambda _: table("Id|Name|Scopes|Agent|State|Expires", rows) if listed else say("No token yet."),
    )


@group.command()
def revoke(
    token: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the token itself.")],
    as_json: o.JsonFlag = False,
) -> None:
    """Stop a token from working, from the next request on."""
    with opened() as app:
        reply = tokens.revoke(app, token)
    emit(as_json, reply, lambda _: say(f"Revoked {reply['id']}."))
