"""The command line behind `make services`, `make services-down` and `make test`."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from .pair import DEFAULT_FOLDER, LocalServices
from .server import ServiceError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.local_services")
    parser.add_argument(
        "--folder", type=Path, default=DEFAULT_FOLDER, help="where ports, logs and data are kept"
    )
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("up", help="start Kafka and Postgres, and write their addresses to FOLDER/env")
    actions.add_parser("down", help="stop them and keep their data")
    actions.add_parser("destroy", help="stop them and delete their data")
    runner = actions.add_parser("run", help="run a command with them, starting a throwaway pair if need be")
    runner.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as for Ctrl-C.
    services = LocalServices(arguments.folder)
    try:
        match arguments.action:
            case "up":
                say("Starting Kafka and Postgres...")
                services.up()
                say(f"Kafka is on {services.kafka.address}, and Postgres on port {services.postgres.port}.")
                say(f"To use them: set -a; . '{os.path.relpath(services.env_file)}'; set +a")
            case "down":
                services.down()
                say("Kafka and Postgres are stopped. Their data is kept; `make services-clean` deletes it.")
            case "destroy":
                services.destroy()
                say("Kafka and Postgres are stopped, and their data is deleted.")
            case _:
                return run_with(services, arguments.command)
    except ServiceError as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def run_with(services: LocalServices, command: list[str]) -> int:
    if os.environ.get("PROBANDA_BROKER") and os.environ.get("PROBANDA_DATABASE"):
        say("Using the Kafka and Postgres that PROBANDA_BROKER and PROBANDA_DATABASE name.")
        return subprocess.call(command)
    with ExitStack() as started:
        if not services.running:
            say("Starting Kafka and Postgres for this run...")
            folder = started.enter_context(tempfile.TemporaryDirectory(prefix="probanda-services-"))
            try:
                services = started.enter_context(LocalServices(Path(folder)))
            except ServiceError as error:
                if os.environ.get("CI"):
                    raise
                status = subprocess.call(command)
                say(f"SKIPPED: every test on Kafka and Postgres, because {error}")
                return status
        return subprocess.call(command, env={**os.environ, **services.addresses.environment})


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main())
