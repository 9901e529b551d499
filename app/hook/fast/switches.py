"""What a hook needs of the configuration, kept as JSON until the configuration changes.

Nothing is checked here. The background process does that, and publishes nothing while the file is wrong.
"""

import json
import os

from ....models.limits import MAX_SETTINGS_BYTES
from ....models.roles.tools import COMMON_TOOLS, HARNESS_TOOLS
from ....models.text.json_object import Json
from .calls import record, text
from .folder import Folder, home, setting

_ASKS = " ".join(table.get("ask", "") for table in (COMMON_TOOLS, *HARNESS_TOOLS.values())).split()
_OFF = ("false", "f", "no", "n", "off", "0")


def _config_path() -> str:
    return os.path.expanduser(setting("CONFIG")) or os.path.join(home(), "config.toml")


def config_stamp() -> str:
    """Empty when there is no configuration."""
    try:
        status = os.stat(path := _config_path())
    except OSError:
        return ""
    return f"{path}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Switches:
    def __init__(self, folder: Folder) -> None:
        tables: Json = {}
        if stamp := config_stamp():
            try:
                tables = json.loads(folder.read("switches.json") or b"{}")
            except ValueError:
                folder.remove("switches.json")
            if tables.get("stamp") != stamp:
                tables = {**_from_configuration(), "stamp": stamp}
                folder.write("switches.json", json.dumps(tables, default=str).encode())
        live = record(tables.get("live"))
        self._off = {_plain(name) for name, value in live.items() if str(value).lower() in _OFF}
        self._roles = record(tables.get("roles"))
        self.rules_file = text(record(tables.get("rules")).get("file")) or "AGENTS.md"

    def on(self, name: str) -> bool:
        """A field of `LiveConfig`. All are on by default."""
        return _plain(name) not in self._off

    def is_ask(self, tool: str, harness: str) -> bool:
        """Whether the built-in tables or the user's list it as one."""
        for table in (self._roles, record(record(self._roles.get("harness")).get(harness))):
            if hasattr(table.get("ask"), "append"):
                from fnmatch import fnmatchcase

                if any(fnmatchcase(tool, text(pattern)) for pattern in table["ask"]):
                    return True
        return tool in _ASKS


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _from_configuration() -> Json:
    import tomllib

    try:
        with open(_config_path(), "rb") as file:
            data = file.read(MAX_SETTINGS_BYTES)
        tables = tomllib.loads("\n".join(data.decode(json.detect_encoding(data)).splitlines()))
    except (OSError, ValueError, RecursionError):
        return {}
    return {name: tables.get(name) for name in ("live", "roles", "rules")}
