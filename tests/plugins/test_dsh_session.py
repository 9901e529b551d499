"""The DSH plugin's side of the hook, in Node and with the real hook, but with no DSH."""

import json
import shutil

import pytest

from support.hooks import PROGRAM
from support.places import ROOT

PLUGIN = ROOT / "plugins" / "dsh"
ONE_ACTION = f"""
import {{ DEFAULTS }} from "{(PLUGIN / "command.mjs").as_uri()}";
import {{ Watched }} from "{(PLUGIN / "session.mjs").as_uri()}";

const [copy, program, action] = process.argv.slice(1);
const command = ["sh", "-c", 'tee "$0" | "$@"', copy, program];
const settings = {{ ...DEFAULTS, command, timeoutMs: 60000 }};
const session = new Watched({{ header: {{ id: "s1" }} }}, settings, console.error);
session.add({{ type: "tool_call", id: action, tool: "read" }});
console.log((await session[action]()) ?? "");
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_end_of_a_turn_tells_its_true_depth_and_leaves_a_notice_for_the_next_step(hooks, tmp_path):
    def run(action):
        node = ["node", "--input-type=module", "-e", ONE_ACTION]
        out, err = hooks.store.spawn(tmp_path / "payload", PROGRAM, action, command=node).communicate()
        assert err == ""
        return out

    run("flush")
    hooks.store("reflection", "trigger", "--agent", "dsh")
    run("flush")
    payload = json.loads((tmp_path / "payload").read_text())
    assert (payload["hook_event_name"], payload["depth"]) == ("Stop", 0)
    assert len(hooks.ready()) == 1
    assert "[Daily reflection]" in run("listen")
