"""The real DSH, from `make harnesses`, with a new home and a scripted model. Use it like `Codex`."""

import json
import shutil

import pytest

from support.harnesses import Harness
from support.scripted_model import Call

_DRIVER = """
import json, sys
from deepseek_harness import DeepSeekHarness

prompt, turns, options = json.loads(sys.argv[1])
with DeepSeekHarness(**options) as harness:
    session = harness.start_session()
    with harness.client.subscribe_session_notifications(session.id) as notifications:
        result = session.run(prompt)
        while turns:
            turns -= notifications.next().payload.get("event", {}).get("type") == "turn/end"
print(json.dumps({"reply": result.final_response, "finish": result.finish_reason}))
"""


class Dsh(Harness):
    name = "dsh"
    _program = "../dsh/bin/python"

    def __init__(self, folder, environment=None, ports=()):
        super().__init__(folder, environment, ports)
        if shutil.which("bwrap") is None:
            pytest.skip("DSH's sandbox needs bubblewrap")
        self.environment["DSH_HOME"] = str(self.home / ".dsh")
        self.patches = [
            {"id": "session-log-deepseek", "disabled": True},
            {"id": "plugin-package-inventory-deepseek", "disabled": True},
            {"insert": [{"id": "tool-ask-user", "name": "@deepseek-ai/dsh-tool-ask-user"}]},
        ]
        self.turns = 1
        """How many turns a run waits for."""

    def shell(self, command):
        return Call("bash", {"command": command, "description": "A step"})

    def logs(self):
        return sorted((self.home / ".dsh" / "sessions").rglob("session*.jsonl*"))

    def _start(self, url, prompt, arguments):
        patch = self.home / "patch.yml"
        patch.write_text(json.dumps(self.patches))
        options = {
            "dsh_home": self.environment["DSH_HOME"],
            "patches": [str(patch)],
            "base_url": url,
            "api_key": "dummy",
            "initialize_timeout_seconds": 120,
            "shutdown_timeout_seconds": 30,
        }
        environment = {"DSH_TELEMETRY_DISABLED": "1", "DEEPSEEK_SEARCH_BASE_URL": url}
        return [self.program, "-c", _DRIVER, json.dumps([prompt, self.turns, options])], environment
