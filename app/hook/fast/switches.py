"""What a hook needs of the configuration, kept as JSON until the configuration changes.

It fails closed: a file that cannot be read may have been meant to switch recording off.
"""

import errno
import json
import os

from ....models.roles.tools import COMMON_TOOLS, HARNESS_TOOLS
from ....models.text.json_object import Json
from .calls import record, text
from .folder import Folder, home, setting

_ASKS = " ".join(table.get("ask", "") for table in (COMMON_TOOLS, *HARNESS_TOOLS.values())).split()
_CACHE = "checked-switches.json"


def _config_path() -> str:
    return os.path.expanduser(setting("CONFIG")) or os.path.join(home(), "config.toml")


def config_stamp() -> str:
    """Empty when there is no configuration."""
    path = _config_path()
    try:
        status = os.stat(path)
    except OSError as error:
        absent = error.errno in (errno.ENOENT, errno.ENOTDIR) and not os.path.islink(path)
        return "" if absent and not setting("CONFIG") else f"{path}:{error.errno}"
    return f"{path}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Switches:
    def __init__(self, folder: Folder) -> None:
        tables: Json = {}
        if stamp := config_stamp():
            try:
                tables = json.loads(folder.read(_CACHE) or b"{}")
            except ValueError:
                folder.remove(_CACHE)
            if tables.get("stamp") != stamp:
                tables = {**_from_configuration(), "stamp": stamp}
                folder.write(_CACHE, json.dumps(tables).encode())
        self.problem = text(tables.get("problem"))
        """Why the configuration cannot be used. Every switch is then off."""
        self._live = record(tables.get("live"))
        self._roles = record(tables.get("roles"))
        self.rules_file = text(record(tables.get("rules")).get("file")) or "AGENTS.md"

    def on(self, name: str) -> bool:
        """A field of `LiveConfig`. All are on by default."""
        return not self.problem and self._live.get(name, True)

    def is_ask(self, tool: str, harness: str) -> bool:
        """Whether the built-in tables or the user's list it as one."""
        for table in (self._roles, record(record(self._roles.get("harness")).get(harness))):
            if hasattr(table.get("ask"), "append"):
                from fnmatch import fnmatchcase

                if any(fnmatchcase(tool, text(pattern)) for pattern in table["ask"]):
                    return True
        return tool in _ASKS


def _from_configuration() -> Json:
    """By the reader that every command uses. It is slow to load, and needed once for each change."""
    from pathlib import Path

    from ....models.errors import BadInput
    from ...config import load_config
    from ...settings import Settings

    try:
        config = load_config(Settings(Path(home()), Path(_config_path())))
    except BadInput as error:
        return {"problem": str(error)}
    return config.model_dump(mode="json", by_alias=False, include={"live", "roles", "rules"})
