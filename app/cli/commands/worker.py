"""The command that runs a Faust worker."""

import asyncio
import logging
import os
import sys
from typing import Annotated

import typer

from ....models.errors import ProbandaError, Refused
from ...settings import Settings
from ...wiring import Probanda

commands = typer.Typer()
logger = logging.getLogger(__name__)


@commands.command(rich_help_panel="Operations")
def worker(
    metrics_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve /healthz, /livez and /metrics on this port.")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address to serve them on.")] = "127.0.0.1",
    verbose: Annotated[bool, typer.Option("--verbose", help="Include Faust's and aiokafka's logs.")] = False,
) -> None:
    """Run one Faust worker (fleet mode). Start more to share the partitions."""
    settings = Settings.from_environment()
    if settings.kafka is None:
        raise Refused("a worker needs PROBANDA_BROKER and PROBANDA_DATABASE; embedded mode needs no worker")
    from ....streams.runtime.health import Monitor, log_as_json  # No other command pays for importing Faust.
    from ....streams.worker import StreamFailed, Worker

    log_as_json(verbose)
    sys.setswitchinterval(0.001)  # A commit waits for the GIL after each statement while a chore runs.
    app, monitor, loop = Probanda.wired(settings), Monitor(), asyncio.new_event_loop()
    if metrics_port is not None:
        monitor.serve(metrics_host, metrics_port, loop)
    code = 1
    try:
        loop.run_until_complete(
            Worker(app.pipeline, settings.kafka, app.config.roles, monitor, app.config.reflection).run()
        )
        code = 0
    except StreamFailed as error:
        logger.error("Starting again: %s", error)
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
    except ProbandaError as error:
        logger.error("Stopping: %s", error)
    except Exception:
        logger.exception("Stopping on an unexpected error")
    logging.shutdown()
    # Faust's threads can outlive its stop when Kafka is unreachable. Everything that counts is committed.
    os._exit(code)
