"""The confirmed rules among the instructions that a harness says it gave its model. No text is kept."""

from typing import Any

from pydantic import BaseModel

from ..models import limits
from ..models.events import RuleInForce, SessionStart
from ..models.rules.block import marked_rules
from ..models.rules.legacy import OLD_BEGIN
from ..models.stats.effect import digest_of
from ..models.text.digests import fingerprint
from .fields import derived_id


class Instructions(BaseModel):
    """A harness records all of its files once, and from then on what changes."""

    known: bool = False
    """Whether all of them have been recorded."""
    files: dict[str, list[RuleInForce] | None] = {}
    """By a digest of its path, the rules of each file that has any. None if they cannot be told."""

    def start_over(self) -> None:
        self.known, self.files = True, {}

    def load(self, path: str, text: str) -> bool:
        """The text replaces the file's earlier one. Returns whether that changed its rules."""
        key, rules = fingerprint(path), _rules_in(text)
        before = self.files.pop(key, [])
        if rules != []:
            self.files[key] = rules
        if len(self.files) > limits.MAX_RULES_IN_FORCE:
            self.known, self.files = False, {}
        return rules != before

    @property
    def rules(self) -> list[RuleInForce] | None:
        if not self.known or None in self.files.values():
            return None
        rules = list(dict.fromkeys(rule for each in self.files.values() for rule in each or ()))
        return rules if len(rules) <= limits.MAX_RULES_IN_FORCE else None

    def event(self, record: str, common: dict[str, Any]) -> SessionStart:
        """`record` names the harness's record within its session."""
        own = {"id": derived_id(common["session"], "rules", record), "rules": self.rules}
        return SessionStart.model_validate(common | own)


def _rules_in(text: str) -> list[RuleInForce] | None:
    found = [rule for rule in marked_rules(text) if len(rule.id) <= limits.MAX_ID_CHARS]
    # The DSH plugin's block does not say whose rules it holds.
    if len(found) > limits.MAX_RULES_IN_FORCE or (OLD_BEGIN in text and not found):
        return None
    return [RuleInForce(hypothesis=rule.id, digest=digest_of(rule.text)) for rule in found]
