"""What a hook needs of the configuration, kept as JSON until the configuration changes."""

import json
import os

from ...models.light_typing import Any
from ...models.tool_tables import COMMON_TOOLS, HARNESS_TOOLS
from .folder import Folder, home, setting

_ASKS = " ".join(table.get("ask", "") for table in (COMMON_TOOLS, *HARNESS_TOOLS.values())).split()


def config_stamp() -> str:
    """Empty when there is no configuration."""
    path = os.path.expanduser(setting("CONFIG")) or os.path.join(home(), "config.toml")
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{path}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class Switches:
    def __init__(self, folder: Folder) -> None:
        self._values: dict[str, Any] = {}
        if stamp := config_stamp():
            try:
                self._values = json.loads(folder.read("switches.json") or b"{}")
            except ValueError:
                folder.remove("switches.json")
            if self._values.get("stamp") != stamp:
                self._values = {**_from_configuration(), "stamp": stamp}
                folder.write("switches.json", json.dumps(self._values).encode())

    def on(self, name: str) -> bool:
        """A field of `LiveConfig`. All are on by default."""
        return self._values.get(name, True)

    @property
    def rules_file(self) -> str:
        return self._values.get("rules_file", "AGENTS.md")

    def is_ask(self, tool: str, harness: str) -> bool:
        others = self._values.get("not_asks", {}).get(harness, ())
        if tool in _ASKS:
            return tool not in others
        if added := self._values.get("asks", {}).get(harness):
            from fnmatch import fnmatchcase

            return any(fnmatchcase(tool, pattern) for pattern in added)
        return False


def _from_configuration() -> dict[str, Any]:
    from ...models.errors import BadInput
    from ...models.events import ToolCall
    from ...models.roles import Roles, RoleSettings, ToolNames
    from ..config import load_config
    from ..settings import Settings

    try:
        config = load_config(Settings.from_environment())
    except BadInput:  # The background process reports it, and publishes nothing until it is mended.
        return {}
    roles = config.roles or RoleSettings()
    table = Roles(roles)

    def asks(tool: str, harness: str) -> bool:
        call = ToolCall(id="-", agent="-", at=0, tool=tool, labels={"harness": harness})
        return table.classify(call).role == "ask"

    return config.live.model_dump() | {
        "rules_file": config.rules.file,
        "asks": {each: roles.ask + roles.harness.get(each, ToolNames()).ask for each in HARNESS_TOOLS},
        "not_asks": {each: [tool for tool in _ASKS if not asks(tool, each)] for each in HARNESS_TOOLS},
    }
