"""The bounded queue from the hooks to the background process: one file for each run of a hook."""

import json
import os
import time

from ....models import limits
from ....models.light_typing import Any
from .folder import Folder

VERSION = 1
OBSERVATIONS = "sightings"  # The key in entries that are already on disk.


def put(folder: Folder, entry: dict[str, Any]) -> str | None:
    """Returns the entry's name once it is on disk, or None if there is no room for it."""
    data = json.dumps({"v": VERSION, **entry}, separators=(",", ":")).encode()
    if len(data) > limits.MAX_SPOOL_ENTRY_BYTES or len(folder.names("spool")) >= limits.MAX_SPOOL_ENTRIES:
        folder.write("dropped", b"%d" % (dropped(folder) + 1))
        return None
    name = f"{time.time_ns():020}-{os.getpid()}"
    folder.write(f"spool/{name}", data, durable=True)
    return name


def dropped(folder: Folder) -> int:
    """At least this many runs of a hook were not recorded."""
    count = folder.read("dropped") or b""
    return int(count) if count.isdigit() else 0
