"""What waits in the hooks' folders, for people."""

import json
import time
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ....models.errors import NotFound, Unavailable
from ....models.text.json_object import Json
from ..fast import spool
from ..fast.folder import Folder, home
from ..fast.wake import is_awake
from .destination import open_destination
from .relay import Relay

_FLUSH_SECONDS = 60


def spools() -> list[Json]:
    return [_described(Folder(str(path))) for path in sorted(Path(home(), "hooks").glob("*/"))]


def _described(folder: Folder) -> Json:
    about = json.loads(folder.read("about.json") or b"{}")
    # In this order, as an entry leaves the spool only once it is in the outbox.
    spooled = len(folder.names("spool"))
    batches = (folder.read(f"outbox/{name}") or b"" for name in folder.names("outbox"))
    return {
        "id": Path(folder.path).name,
        "agent": about.get("agent"),
        "destination": about.get("destination"),
        "current": "agent" in about and Folder.of(about["agent"]).path == folder.path,
        "waiting": spooled + sum(len(batch.splitlines()) for batch in batches),
        "dropped": spool.dropped(folder),
        "running": is_awake(folder),
        "problem": (folder.read("problem") or b"").decode("utf-8", "replace") or None,
    }


def flush(name: str | None = None) -> None:
    """Sends what waits for the environment's destination. The spool `name` goes there whatever it was for."""
    known = [each for each in spools() if each["agent"]]
    chosen = [each for each in known if (each["id"] == name if name else each["current"])]
    if name and not chosen:
        raise NotFound(f"there is no spool {name[:80]!r}; `probanda spool` lists them")
    for each in chosen:
        _flush(Folder(str(Path(home(), "hooks", each["id"]))), each["agent"])


def _flush(folder: Folder, agent: str) -> None:
    deadline = time.monotonic() + _FLUSH_SECONDS
    while folder.names("spool") or folder.names("outbox"):
        if time.monotonic() > deadline:
            raise Unavailable(f"events of {agent} still wait: {_described(folder)['problem'] or 'try again'}")
        relay_once(folder, agent)
        time.sleep(0.1)


def relay_once(folder: Folder, agent: str) -> None:
    """Does nothing if a background process holds the lock, as that does the work itself."""
    with (
        suppress(Timeout),
        FileLock(folder / "lock", timeout=0.1),
        closing(open_destination(agent)) as destination,
    ):
        relay = Relay(folder, agent, destination.config.live, destination)
        relay.gather()
        relay.publish()
        folder.remove("problem")
