"""Connects the agent's tools to the local store or to a server, anew for each call.

So a front starts while Probanda is down, and a call works again once it is back.
"""

from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...models.text.json_object import Json
from ...workspace.atomic import real_path
from ...workspace.backups import Backups
from ...workspace.rules_file import RulesFile
from ..config import load_config
from ..hook.relay.catch_up import catch_up, hand_over_notices
from ..remote import Server, server_url
from ..settings import Settings
from ..wiring import Probanda
from .local import LocalDesk
from .remote import TIMEOUT_SECONDS, RemoteDesk
from .tools import Desk, Toolbox


@dataclass(frozen=True)
class Tools:
    settings: Settings
    workspace: Path
    runs_commands: bool
    writes_rules: bool = True

    def call(self, harness: str, tool: str, arguments: Mapping[str, Any]) -> Json:
        agent = self.settings.agent or harness
        desk = partial(self._desk, agent, harness)
        store = None if server_url() else partial(Probanda.open, self.settings)
        toolbox = Toolbox(agent, self.workspace, desk, self.runs_commands, store, self.writes_rules)
        return toolbox.call(tool, arguments)

    @contextmanager
    def _desk(self, agent: str, harness: str) -> Generator[Desk]:
        file = self._rules_file()
        if server_url():
            yield RemoteDesk(Server.from_environment(TIMEOUT_SECONDS), agent, file, harness)
        else:
            with Probanda.open(self.settings) as app:
                catch_up()
                yield LocalDesk(app, agent, file and file.workspace)
                hand_over_notices(app)

    def _rules_file(self) -> RulesFile | None:
        """This process stands outside the agent's sandbox, so it follows no link out of the workspace."""
        rules = load_config(self.settings).rules
        file = RulesFile(self.workspace, rules.file, rules.budget_bytes)
        touched = file.path, Backups(file.workspace, file.name).folder
        inside = all(real_path(path).is_relative_to(real_path(file.workspace)) for path in touched)
        return file if inside and self.writes_rules else None
