"""A broker and a database that keep their ports and data in one folder."""

import fcntl
import json
import random
import secrets
import shutil
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from . import kafka, postgres
from .server import port_is_free

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / ".services"
# Below the range given to outgoing connections, which could take a port while its server is down.
PORTS = range(20_000, 32_000)


@dataclass(frozen=True)
class Addresses:
    broker: str
    database: str

    @property
    def environment(self) -> dict[str, str]:
        return {"PROBANDA_BROKER": self.broker, "PROBANDA_DATABASE": self.database}


class LocalServices:
    """As a context manager, a throwaway pair: started on entry, stopped and deleted on exit."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.env_file = self.folder / "env"
        self._state_file = self.folder / "state.json"
        self._load()

    @property
    def addresses(self) -> Addresses:
        return Addresses(self.kafka.address, self.postgres.url)

    @property
    def running(self) -> bool:
        return self.kafka.pid is not None and self.postgres.pid is not None

    def up(self) -> Addresses:
        """Start whichever is not running, and write the env file once both answer."""
        kafka.check_installed()
        postgres.binaries()
        with self._locked():
            self._claim_ports()
            stopped = [server for server in (self.kafka, self.postgres) if server.pid is None]
            try:
                self.kafka.start(wait=False)
                self.postgres.start()
                self.kafka.start()
            except BaseException:
                for server in stopped:
                    server.kill()
                raise
            lines = (f"{name}={value}\n" for name, value in self.addresses.environment.items())
            _write_private(self.env_file, "".join(lines))
        return self.addresses

    def down(self) -> None:
        """Stop both and keep their data."""
        with self._locked():
            self.env_file.unlink(missing_ok=True)
            self.kafka.stop()
            self.postgres.stop()

    def destroy(self) -> None:
        """End both and delete their data."""
        with self._locked():
            self.env_file.unlink(missing_ok=True)
            self.kafka.kill()
            self.postgres.stop()  # Killed, it would leave its shared memory behind.
            self.postgres.remove_data()
            for server in (self.kafka, self.postgres):
                shutil.rmtree(server.folder, ignore_errors=True)
            self._state_file.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        try:
            self.up()
        except BaseException:
            self.postgres.remove_data()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    @contextmanager
    def _locked(self) -> Generator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self._read_state() not in (None, self._state):  # Another process got here first.
                self._load()
            yield

    def _read_state(self) -> dict[str, str] | None:
        return json.loads(self._state_file.read_text()) if self._state_file.exists() else None

    def _load(self) -> None:
        state = self._state = self._read_state() or {"password": secrets.token_hex(12)}
        broker, controller, database = (
            int(state.get(name, 0)) for name in ("broker", "controller", "database")
        )
        self.kafka = kafka.Kafka(self.folder / "kafka", broker, controller)
        self.postgres = postgres.Postgres(self.folder / "postgres", database, state["password"])

    def _claim_ports(self) -> None:
        """Keep the ports of last time, unless another program has taken them since."""
        candidates = filter(port_is_free, random.SystemRandom().sample(PORTS, 200))

        def usable(port: int) -> int:
            return port if port and port_is_free(port) else next(candidates)

        if self.kafka.pid is None:
            self.kafka.port = usable(self.kafka.port)
            self.kafka.controller_port = usable(self.kafka.controller_port)
        if self.postgres.pid is None:
            self.postgres.port = usable(self.postgres.port)
        self._state |= {
            "broker": str(self.kafka.port),
            "controller": str(self.kafka.controller_port),
            "database": str(self.postgres.port),
        }
        _write_private(self._state_file, json.dumps(self._state))


def _write_private(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)
