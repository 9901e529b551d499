"""The real Claude Code and Codex, from `make harnesses`, each with a new home and a scripted model.

    codex = Codex(tmp_path)
    model = codex.run("Look around", [codex.shell("ls"), Say("Done.")])
    codex.logs()

Mark such a test with `pytest.mark.harness`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.offline import offline_prefix, run_offline
from support.places import ROOT
from support.scripted_model import Call, ScriptedModel

_MODULES = ROOT / ".harnesses" / "node_modules"
_PROBANDA = Path(sys.executable).with_name("probanda")


class Harness:
    name: str
    _program: str

    def __init__(self, folder, environment=None, ports=()):
        """`ports` are the loopback ports that it may reach, beside the model's."""
        self.program = next(_MODULES.glob(self._program), None)
        if self.program is None:
            pytest.skip(f"{self.name} is not installed: run `make harnesses`")
        self.home, self.workspace = folder / f"{self.name}-home", folder / "workspace"
        for each in (self.home / "tmp", self.workspace):
            each.mkdir(parents=True, exist_ok=True)
        self.ports = list(ports)
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join(("/usr/bin", "/bin")),
            "LANG": "C.UTF-8",
            **(environment or {}),
        }

    def probanda(self, *arguments):
        """What a command prints with `--json`, run as this harness's user."""
        command = [_PROBANDA, *arguments, "--json"]
        ran = subprocess.run(
            command, env=self.environment, cwd=self.workspace, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)

    def run(self, prompt, steps, *arguments):
        """One headless task, which must use up its script. Returns the model, with `.output` added."""
        with ScriptedModel(steps) as model:
            command, environment = self._start(model.url, prompt, arguments)
            ran = run_offline(
                command, [model.port, *self.ports], env=environment | self.environment, cwd=self.workspace
            )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert not model.steps, ran.stdout + ran.stderr
        model.output = ran.stdout
        return model


class ClaudeCode(Harness):
    name = "claude-code"
    _program = "@anthropic-ai/claude-code-*/claude"
    allowed = "Read,Write,Edit,Bash,Agent,mcp__probanda"

    def shell(self, command):
        return Call("Bash", {"command": command})

    def mcp(self, tool, arguments):
        return Call(f"mcp__probanda__{tool}", arguments)

    def logs(self):
        return sorted((self.home / ".claude" / "projects").rglob("*.jsonl"))

    def _start(self, url, prompt, arguments):
        quiet = "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_AUTOUPDATER DISABLE_TELEMETRY"
        environment = dict.fromkeys((*quiet.split(), "DISABLE_ERROR_REPORTING"), "1")
        environment |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
        # A script calls a tool sooner than a model would.
        environment |= dict.fromkeys(("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "MCP_TIMEOUT"), "60000")
        options = "--allowedTools", self.allowed, "--output-format", "json"
        return [self.program, "-p", prompt, *options, *arguments], environment


class Codex(Harness):
    name = "codex"
    _program = "@openai/codex-*/vendor/*/bin/codex"

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False})

    def mcp(self, tool, arguments):
        return Call(tool, arguments, namespace="mcp__probanda")

    def logs(self):
        return sorted((self.home / ".codex" / "sessions").rglob("*.jsonl"))

    def trust_hooks(self):
        """What a person does with /hooks. Returns how many there are."""
        (self.home / ".codex").mkdir(exist_ok=True)
        command = [self.program, *self._settings("http://127.0.0.1:9"), "app-server"]
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            offline_prefix() + command, env=self.environment, cwd=self.workspace, text=True, **options
        ) as server:

            def ask(method, **params):
                print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin)
                server.stdin.flush()
                return next(r for r in map(json.loads, server.stdout) if r.get("id") == method)["result"]

            ask("initialize", clientInfo={"name": "tests", "version": "0"})
            hooks = ask("hooks/list", cwds=[str(self.workspace)])["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            ask("config/batchWrite", edits=[edit])
            server.terminate()
        return len(hooks)

    def _settings(self, url):
        provider = f'{{name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY", wire_api = "responses"}}'
        settings = [
            "mcp_optional_startup_grace_ms = 60000",  # A script calls a tool sooner than a model would.
            *('model = "scripted"', 'model_provider = "mock"', f"model_providers.mock = {provider}"),
            *("check_for_update_on_startup = false", "analytics.enabled = false", "feedback.enabled = false"),
            *("features.plugins = false", "features.apps = false", 'web_search = "disabled"'),
        ]
        return [word for setting in settings for word in ("-c", setting.replace(" = ", "=", 1))]

    def _start(self, url, prompt, arguments):
        options = "--skip-git-repo-check", "-s", "workspace-write", "--json"
        return [self.program, "exec", *self._settings(url), *options, *arguments, prompt], {
            "MOCK_KEY": "dummy"
        }
