"""What a shell command line does, judged from its text."""

from .classifying import CommandJudge, classify_command
from .condensing import condense
from .exits import exit_is_failure
from .parts import Part, parse
from .tree import Redirect

__all__ = ["CommandJudge", "Part", "Redirect", "classify_command", "condense", "exit_is_failure", "parse"]
