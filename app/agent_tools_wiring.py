"""Connects the agent's tools to the local store or to a server, anew for each call.

So a front starts while Probanda is down, and a call works again once it is back.
"""

import os
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..workspace.rules_file import RulesFile
from .agent_tools import Desk, Toolbox
from .agent_tools_local import LocalDesk
from .config import load_config
from .describing import Json
from .instance import Probanda
from .settings import Settings


@dataclass(frozen=True)
class Tools:
    settings: Settings
    workspace: Path
    runs_commands: bool

    def call(self, harness: str, tool: str, arguments: Mapping[str, Any]) -> Json:
        agent = self.settings.agent or harness
        toolbox = Toolbox(agent, self.workspace, partial(self._desk, agent, harness), self.runs_commands)
        return toolbox.call(tool, arguments)

    @contextmanager
    def _desk(self, agent: str, harness: str) -> Generator[Desk]:
        if url := os.environ.get("PROBANDA_URL", "").strip():
            from .agent_tools_remote import RemoteDesk, connect

            rules = load_config(self.settings).rules
            with connect(url, os.environ.get("PROBANDA_TOKEN", "").strip()) as client:
                yield RemoteDesk(
                    client, agent, RulesFile(self.workspace, rules.file, rules.budget_bytes), harness
                )
        else:
            with Probanda.open(self.settings) as app:
                yield LocalDesk(app, agent, self.workspace)
