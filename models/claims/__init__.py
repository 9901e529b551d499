"""Claims in an agent's own words, and the commands that can back them."""

from ..check_output import output_verdict
from .checks import Check, check_outcome, checks_in
from .statements import Stated, claims_in
from .tables import SUBJECTS, Subject

__all__ = [
    "SUBJECTS",
    "Check",
    "Stated",
    "Subject",
    "check_outcome",
    "checks_in",
    "claims_in",
    "output_verdict",
]
