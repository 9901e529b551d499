"""The lines in which a shell says that it could not run a command. A hook loads this."""

from ..models.text.lazy_pattern import lazy_pattern
from .output_lines import telling_line

_SCANNED_CHARS = 20_000
_OWN_ERROR = lazy_pattern(
    r"(?im)^(?:\(eval\)|-?(?:/[\w/.-]{1,80}/)?(?:ba|z|da|k)?sh):(?! warning).{0,300}?"
    r"(?:parse error|syntax error|unexpected EOF|unmatched|permission denied|not found|no such file"
    r"|no matches found|bad (?:substitution|pattern)|ambiguous redirect|is a directory|unbound variable).*"
)


def shell_error_in(output: str) -> str | None:
    found = _OWN_ERROR.search(output[:_SCANNED_CHARS])
    return found[0] if found else None


def error_of_exit(code: int | None, output: str) -> str | None:
    """A shell that cannot run a line exits with 1, as `grep` does. Only its own words tell the two apart."""
    return telling_line((shell_error_in(output) if code == 1 else None) or output)
