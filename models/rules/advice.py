"""The command that brings a logged rule into a workspace."""

import shlex
from collections.abc import Mapping


def sync_command(agent: str | None, labels: Mapping[str, str], workspace: str = ".") -> str:
    """`rules sync` leaves out a rule unless it is given the agent and the labels of the rule's hypothesis."""
    words = ["probanda", "rules", "sync"]
    if agent is not None:
        words += ["--agent", agent]
    for name, value in labels.items():
        words += ["--label", f"{name}={value}"]
    if workspace != ".":
        words += ["--workspace", workspace]
    return shlex.join(words)
