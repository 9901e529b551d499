"""What a hook needs of the configuration, kept as JSON until the configuration changes.

It fails closed: a file that cannot be read may have been meant to switch recording off.
"""

import errno
import json
import os

from ....models.light_typing import TYPE_CHECKING
from ....models.roles.tools import COMMON_TOOLS, HARNESS_TOOLS
from ....models.text.json_object import Json
from .calls import record, text
from .folder import Folder, home, setting

if TYPE_CHECKING:
    from ....models.claims.declared import Declared

_ASKS = " ".join(table.get("ask", "") for table in (COMMON_TOOLS, *HARNESS_TOOLS.values())).split()
_SWITCHES = """
    enabled recordcalls recordmessages recordclaims recordrules notices notifyonfinding reflection
    askreadouts experimentstatus
"""
_CACHE = "live-switches.json"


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
                folder.write(_CACHE, json.dumps(tables, default=str).encode())
        self.problem = text(tables.get("problem"))
        """Why the configuration cannot be used. Every switch is then off."""
        self._live = {_plain(name): value for name, value in record(tables.get("live")).items()}
        self._roles = record(tables.get("roles"))
        self.rules_file = text(record(tables.get("rules")).get("file")) or "AGENTS.md"
        self._claims = tables.get("claims")

    @property
    def claims(self) -> "Declared":
        if not self._claims:
            return ()
        from ....models.claims.declared import declared_from

        return declared_from(self._claims)

    def on(self, name: str) -> bool:
        """A field of `LiveConfig`. All are on by default."""
        return not self.problem and self._live.get(_plain(name), True)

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
    """By the reader that every command uses, once for each change of the file."""
    from pathlib import Path

    from ....models.errors import BadInput
    from ...textfiles import parse_toml, read_text

    path = Path(_config_path())
    try:
        tables = parse_toml(read_text(path), path)
        claims = tables.get("claims")
        if claims is not None or not _switches_are_clear(tables):
            # The whole check takes much of a hook's time to load.
            from ...config import load_config
            from ...settings import Settings

            config = load_config(Settings(Path(home()), path))
            tables = config.model_dump(mode="json", by_alias=False, exclude={"claims"})
    except BadInput as error:
        return {"problem": str(error)}
    return {name: tables.get(name) for name in ("live", "roles", "rules")} | {"claims": claims}


def _switches_are_clear(tables: Json) -> bool:
    """Each is spelled right, is true or false, and stands under `[live]`."""
    for table, settings in tables.items():
        if not isinstance(settings, dict):
            return False
        for name, value in record(tables[table]).items():
            is_switch = _plain(name) in _SWITCHES.split()
            if table == "live":
                clear = isinstance(value, bool) if is_switch else _plain(name) in ("lingerms", "retryms")
            else:
                clear = not (is_switch or name.startswith("record")) or (table, name) == (
                    "reflection",
                    "enabled",
                )
            if not clear:
                return False
    return True
