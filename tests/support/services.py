"""Real Kafka and Postgres for tests.

Most tests take the `services` fixture. One that breaks a server starts a pair of its own:

    with LocalServices(tmp_path / "services") as pair:
        pair.kafka.kill()  # Or stop(). Likewise pair.postgres.
        pair.kafka.start()  # Same port, same data.
"""

import os
import sys

from support.places import ROOT

# scripts/ is not installed. The root leaves the path again, or `import models` would work in tests alone.
sys.path.insert(0, str(ROOT))
try:
    from scripts.local_services.kafka import Kafka
    from scripts.local_services.pair import DEFAULT_FOLDER, Addresses, LocalServices
    from scripts.local_services.server import NotInstalled, ServiceError
finally:
    sys.path.remove(str(ROOT))

__all__ = ["ROOT", "Addresses", "Kafka", "LocalServices", "NotInstalled", "ServiceError", "find_services"]

# Read on import, before the guard in conftest.py clears them.
_BROKER = os.environ.get("PROBANDA_BROKER")
_DATABASE = os.environ.get("PROBANDA_DATABASE")


def find_services() -> Addresses | None:
    """The pair that the environment names, or else the one that `make services` started."""
    if _BROKER and _DATABASE:
        return Addresses(_BROKER, _DATABASE)
    shared = LocalServices(DEFAULT_FOLDER)
    if not (shared.env_file.exists() and shared.running):
        return None
    values = dict(line.split("=", 1) for line in shared.env_file.read_text().splitlines())
    return Addresses(values["PROBANDA_BROKER"], values["PROBANDA_DATABASE"])
