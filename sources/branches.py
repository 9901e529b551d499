"""The branch of a call, for a harness that states it only when a session starts."""

import re

from pydantic import BaseModel

from ..models.events import ToolCall
from ..models.roles.paths import is_same_checkout

_MAY_SWITCH = re.compile(
    r"\b(?:git|gh|jj|gt)\b[^;&|]*\b(?:checkout|switch|rebase|branch -[mM]|pr merge|co)\b"
)


class StatedBranch(BaseModel):
    left: str | None = None
    """The stated branch, once a command may have left it."""

    def checked(self, call: ToolCall, folder: str | None) -> ToolCall:
        """Without its branch where that may be wrong. `folder` is where the branch was stated."""
        if call.branch is None:
            return call
        if call.branch == self.left or not is_same_checkout(call.cwd, folder):
            return call.model_copy(update={"branch": None})
        if _MAY_SWITCH.search(call.args.get("command", "")):
            self.left = call.branch
        return call
