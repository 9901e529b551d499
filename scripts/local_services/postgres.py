"""A private Postgres cluster, from the binaries installed on this machine."""

import os
import pwd
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any

from .server import HOST, NotInstalled, Server, ServiceError, run

ROLE = "probanda"
SETTINGS = (f"listen_addresses={HOST}", "unix_socket_directories=", "max_connections=200")
# Production databases seldom sort text bytewise as SQLite does, so tests should not get that for free.
LANGUAGE_ORDER = ("--locale-provider=icu", "--icu-locale=en-US")


class Postgres(Server):
    name = "Postgres"
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave.

    def __init__(self, folder: Path, port: int, password: str) -> None:
        super().__init__(folder, port)
        self._password = password
        self._cluster = folder / "cluster"

    @property
    def url(self) -> str:
        return f"postgresql+psycopg://{ROLE}:{self._password}@{HOST}:{self.port}/postgres"

    def remove_data(self) -> None:
        shutil.rmtree(self._cluster.resolve(), ignore_errors=True)
        self._cluster.unlink(missing_ok=True)

    @property
    def _data(self) -> Path:
        return self._cluster.resolve() / "data"

    def _mark(self) -> str:
        return f"postgres -D {self._data} "

    def _launch(self) -> None:
        if not self._data.exists():
            self._create_cluster()
        settings = [part for setting in SETTINGS for part in ("-c", setting)]
        self._spawn(
            [binaries() / "postgres", "-D", self._data, "-p", str(self.port), *settings], **_as_owner()
        )

    def _ready(self) -> bool:
        try:
            run([binaries() / "pg_isready", "-h", HOST, "-p", str(self.port), "-U", ROLE, "-d", "postgres"])
        except ServiceError:
            return False
        return True

    def _create_cluster(self) -> None:
        self.remove_data()
        if os.geteuid() == 0:
            # Postgres refuses to run as root, and its own user may be unable to enter our folder.
            self._cluster.symlink_to(tempfile.mkdtemp(prefix="probanda-postgres-", dir="/tmp"))
        else:
            self._cluster.mkdir(mode=0o700)
        home, owner = self._cluster.resolve(), _as_owner()
        (home / "password").write_text(self._password)
        if "user" in owner:
            for path in (home, home / "password"):
                os.chown(path, owner["user"], owner["group"])
        initdb = [binaries() / "initdb", "-D", home / "new", "-U", ROLE, "-E", "UTF8", "--locale=C"]
        initdb += ["--no-sync", "--auth=scram-sha-256", f"--pwfile={home / 'password'}"]
        try:
            run([*initdb, *LANGUAGE_ORDER], **owner)
        except ServiceError:  # Before version 15, or built without ICU.
            run(initdb, **owner)
        (home / "new").rename(self._data)


def binaries() -> Path:
    """The folder of the server's programs: on PATH, or the newest in Debian's layout."""
    on_path = shutil.which("initdb")
    if on_path is not None:
        return Path(on_path).resolve().parent
    installed = [initdb.parent for initdb in Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    if not installed:
        raise NotInstalled("the Postgres server (initdb) is neither on PATH nor in /usr/lib/postgresql")
    return max(installed, key=lambda folder: float(folder.parent.name))


def _as_owner() -> dict[str, Any]:
    """Options for `Popen` that run a program as the cluster's owner."""
    options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}}
    if os.geteuid() == 0:
        try:
            account = pwd.getpwnam("postgres")
        except KeyError:
            account = pwd.getpwnam("nobody")
        options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    return options
