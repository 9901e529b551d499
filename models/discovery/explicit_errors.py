"""Errors that say what to change. Their fix is in quoting or in an argument, which the log does not keep."""

import re
from collections.abc import Sequence

from .history import Call
from .wording import code, commonest

# With a star outside an option the shell was meant to expand it, and quotes would be wrong.
_NO_GLOB = re.compile(r"no matches found: (-.+|[^*]+)$")
_EQUALS_EXPANSION = re.compile(r"(?:zsh|\(eval\)):\d+: =\S* not found")
_UNKNOWN_NAME = re.compile(
    r"(?i)\b(?:unknown|unrecognized|unexpected|no such) (skill|tool|parameter|subcommand|flag|option)"
    r"(?::? ['\"`]|: )([\w:.-]*\w)"
)


def rule_in_error(calls: Sequence[Call]) -> str | None:
    """The calls have one cause."""
    errors = [call.error or "" for call in calls]
    if all(patterns := [_NO_GLOB.search(each) for each in errors]):
        example = commonest(each[1] for each in patterns if each)[0][0]
        return f"Quote arguments such as {code(example)}: zsh takes them for file patterns."
    if all(_EQUALS_EXPANSION.match(each) for each in errors):
        return "Quote words that begin with `=`, as in `echo '==='`: zsh takes them for programs."
    rules = {_against_unknown_name(call) for call in calls}
    return rules.pop() if len(rules) == 1 else None


def _against_unknown_name(call: Call) -> str | None:
    found = _UNKNOWN_NAME.search(call.error or "")
    if not found or len(call.commands) > 1:  # In a chain, any command may have said it.
        return None
    return f"{code(call.name)} has no {found[1].lower()} {code(found[2])}; do not use it."
