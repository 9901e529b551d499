"""Connects a harness to Probanda, or takes it off again."""

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ....models.errors import BadInput
from ....models.limits import MAX_HARNESS_SETTINGS_BYTES
from ....models.text.encodings import decode
from ....models.text.json_object import Json
from ....workspace.atomic import read_file
from ....workspace.backups import Backups
from ....workspace.harness_homes import claude_code_home, codex_home, dsh_home
from ....workspace.harness_hooks import set_hooks
from ....workspace.harness_settings import Edit, Table, edit_json, edit_toml, remove_at, table_at
from ....workspace.reach.codex import checkout_of
from ....workspace.rules_file import RulesFile
from . import claude_rules, dsh

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostCompact",
    "Stop",
    "SubagentStop",
    "SessionEnd",
)
# Codex gives an MCP server only the variables that its settings name.
_SETTINGS = """
    HOME CONFIG AGENT URL TOKEN ALLOW_COMMANDS BROKER DATABASE NAMESPACE PARTITIONS REPLICATION
    KAFKA_SECURITY_PROTOCOL KAFKA_SASL_MECHANISM KAFKA_SASL_USERNAME KAFKA_SASL_PASSWORD
    KAFKA_SSL_CAFILE KAFKA_SSL_CERTFILE KAFKA_SSL_KEYFILE KAFKA_SSL_PASSWORD KAFKA_CREATE_TOPICS
    KAFKA_OAUTH_TOKEN_FILE KAFKA_OAUTH_TOKEN_URL KAFKA_OAUTH_SCOPE KAFKA_OAUTH_EXTENSIONS
    KAFKA_PUBLISH_NOTICES KAFKA_SESSION_TIMEOUT_MS
"""
# What libpq reads where the database's URL is silent.
_POSTGRES = """
    HOST HOSTADDR PORT DATABASE USER PASSWORD PASSFILE SERVICE SERVICEFILE SYSCONFDIR OPTIONS APPNAME
    CONNECT_TIMEOUT TARGETSESSIONATTRS LOADBALANCEHOSTS REQUIREAUTH REQUIREPEER CHANNELBINDING
    SSLMODE SSLNEGOTIATION SSLCERT SSLCERTMODE SSLKEY SSLROOTCERT SSLCRL SSLCRLDIR SSLSNI
    SSLMINPROTOCOLVERSION SSLMAXPROTOCOLVERSION GSSENCMODE GSSLIB GSSDELEGATION KRBSRVNAME
"""
_FORWARDED = [
    "XDG_DATA_HOME",
    *(f"PROBANDA_{name}" for name in _SETTINGS.split()),
    *(f"PG{name}" for name in _POSTGRES.split()),
]
_TOOL_SECONDS = 86_400  # An experiment's run repeats its command, and has a timeout of its own for each.


@dataclass(frozen=True)
class Setup:
    harness: str
    rules: RulesFile
    agent: str | None = None
    project: bool = False
    """For the workspace alone, and not for all of this user's."""
    removing: bool = False

    def apply(self, *, dry_run: bool) -> Json:
        if not self.rules.workspace.is_dir():
            raise BadInput(f"{self.rules.workspace} is not a folder")
        edits = {"claude-code": self._claude_code, "codex": self._codex, "dsh": self._dsh}[self.harness]()
        files: list[Json] = []
        for edit in edits:
            backup = None if dry_run else edit.apply()
            about = {"file": str(edit.path), "what": edit.what, "changed": edit.changes}
            files.append({**about, "backup": backup and str(backup)})
        notes = self._notes(changed=any(edit.changes for edit in edits), dry_run=dry_run)
        return {"harness": self.harness, "dryRun": dry_run, "files": files, "notes": notes}

    def _claude_code(self) -> list[Edit | claude_rules.Link]:
        moved, workspace = os.environ.get("CLAUDE_CONFIG_DIR"), self.rules.workspace
        settings = claude_code_home() / "settings.json"
        place = ("mcpServers", "probanda")
        if self.project:
            settings = workspace / ".claude" / "settings.local.json"
            # Claude Code keeps a project's own servers under the top of its git checkout.
            place = ("projects", checkout_of(workspace.resolve()).as_posix(), *place)
        return [
            self._hooks(settings, (*_EVENTS, "PostToolUseFailure")),
            self._edit_json(
                Path(moved or Path.home()) / ".claude.json",
                "the MCP server",
                lambda table: self._server(table, place, {"type": "stdio"}),
            ),
            *(claude_rules.uninstall if self.removing else claude_rules.install)(self.rules),
        ]

    def _codex(self) -> list[Edit]:
        folder = self.rules.workspace / ".codex" if self.project else codex_home()
        place, more = ("mcp_servers", "probanda"), {"env_vars": _FORWARDED}
        return [
            self._hooks(folder / "hooks.json", _EVENTS),
            edit_toml(
                folder / "config.toml", "the MCP server", lambda table: self._server(table, place, more)
            ),
        ]

    def _dsh(self) -> list[Edit]:
        if self.project:
            raise BadInput("--project: DSH loads plugins from its home only; DSH_HOME selects another")
        home = dsh_home()
        return [dsh.uninstall(home) if self.removing else dsh.install(home, program(), self.agent)]

    def _edit_json(self, path: Path, what: str, change: Callable[[Table], None]) -> Edit:
        """A file that an install made goes again, once nothing else is left in it."""
        edit = edit_json(path, what, change)
        emptied = edit.changes and decode(edit.after or b"").strip() == "{}"
        return replace(edit, after=None) if emptied and _made_by_install(path) else edit

    def _arguments(self, *first: str) -> list[str]:
        return [*first, *(("--agent", self.agent) if self.agent else ())]

    def _hooks(self, path: Path, events: tuple[str, ...]) -> Edit:
        handlers: dict[str, Table] = {}
        for event in () if self.removing else events:
            command = _spelled([program(), *self._arguments("hook", self.harness)])
            handlers[event] = {
                "type": "command",
                "command": command,
                "timeout": 3 if event == "SessionEnd" else 10,
            }
        return self._edit_json(path, "the hooks", lambda table: set_hooks(table, handlers))

    def _server(self, table: Table, place: tuple[str, ...], more: Table) -> None:
        """Other settings that the user gave the server stay."""
        if self.removing:
            remove_at(table, *place)
            return
        server = table_at(table, *place)
        wanted = {"command": program(), "args": self._arguments("mcp"), **more}
        if self.harness == "codex":
            wanted["startup_timeout_sec"] = server.get("startup_timeout_sec", 30)
            wanted["tool_timeout_sec"] = server.get("tool_timeout_sec", _TOOL_SECONDS)
            wanted["env_vars"] = [
                *(given := server.get("env_vars", [])),
                *(v for v in _FORWARDED if v not in given),
            ]
        server.update({name: value for name, value in wanted.items() if server.get(name) != value})

    def _notes(self, *, changed: bool, dry_run: bool) -> list[str]:
        if self.removing:
            return ["The store and the confirmed rules stay."]
        notes = [f"Restart {self.harness} for this to take effect."] if changed else []
        if self.harness == "dsh":
            notes += dsh.notes(dsh_home())
        if self.harness == "codex":
            notes.append("Codex skips a new or changed hook until you trust it: start it and run /hooks.")
        # Claude Code's would only say to make the changes that a dry run has left undone.
        is_mended_later = dry_run and changed and self.harness == "claude-code"
        if not is_mended_later and (warning := self.rules.reach_warning(self.harness)):
            notes.append(warning)
        if named := [name for name in _FORWARDED if name.startswith("PROBANDA_") and os.environ.get(name)]:
            notes.append(f"No variable is saved: set {', '.join(named)} wherever {self.harness} starts.")
        return notes


def _made_by_install(path: Path) -> bool:
    """A file that was there before has a backup with nothing of Probanda's in it."""
    backups = Backups(path.parent, path.name).all()
    texts = (decode(read_file(each, MAX_HARNESS_SETTINGS_BYTES) or b"") for each in backups)
    return not path.is_symlink() and all("probanda" in text for text in texts)


def program() -> str:
    """By its full path, as a harness's PATH may lack it."""
    folders = (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).parent), os.environ.get("PATH", ""))
    if (found := shutil.which("probanda", path=os.pathsep.join(folders))) is None:
        raise BadInput("cannot find the `probanda` program; put its folder on PATH")
    return str(Path(found).absolute())


def _spelled(command: list[str]) -> str:
    first, *rest = command
    return shlex.join([Path(first).as_posix(), *rest])
