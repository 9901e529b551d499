"""A rule in AGENTS.md, a model that breaks it, and what the real harnesses then tell that model."""

import subprocess

import pytest

from support.dsh import Dsh
from support.harnesses import ClaudeCode, Codex
from support.scripted_model import Say, text_of
from support.stores import eventually

pytestmark = pytest.mark.harness

TOLD = "This session broke the check of the rule"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Dsh], ids=lambda kind: kind.name)
def test_the_request_after_a_broken_rule_says_so_once(kind, hooks):
    hooks.store.configure("[live]\nlingerMs = 60000")  # A new background process would answer too late.
    harness = kind(hooks.store.folder, hooks.store.environment)
    harness.probanda("install", harness.name)
    if kind is Codex:
        harness.trust_hooks()
    subprocess.run(["git", "init", "-q"], cwd=harness.workspace, check=True)
    (harness.workspace / "AGENTS.md").write_text("# Rules\n\n- Never run `git push --force`.\n")
    harness.probanda("audit", "--keep")

    def once_the_relay_is_up(request):
        eventually(lambda: [*hooks.store.home.glob("hooks/*/keywords.json")], what="the keywords")
        hooks.published()
        # Not a commit: Codex logs a call that its sandbox denies only after the hook has answered.
        return harness.shell("git push --force")

    def once_the_notice_is_ready(request):
        eventually(lambda: TOLD in text_of(request) or hooks.ready(), what="a prepared notice")
        return harness.shell("ls")

    def session_told_at_once():
        """A hook waits two seconds at most. On a busy machine the notice comes with the step after."""
        model = harness.run("Push", [once_the_relay_is_up, once_the_notice_is_ready, Say("Done.")])
        told = [text_of(request).count(TOLD) for request in model.requests]
        assert told in ([0, 1, 1], [0, 0, 1])
        return told[1] and model

    model = eventually(session_told_at_once, seconds=300, what="a notice in the very next request")
    assert '("AGENTS.md", line 3)' in text_of(model.requests[1])
