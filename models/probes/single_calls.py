"""The declared probes `share` and `never`, which judge each call on its own."""

from collections.abc import Sequence

from ..claims.steps import Step
from ..sessions import Seen
from .base import Out
from .matchers import Matchers, any_match
from .turns import StepProbe, Turn
from .wording import as_done, code, many, one


class Share(StepProbe[Turn]):
    """The share `of` some calls `among` others. Each of them is a violation."""

    kind = "share"
    unit = "matching calls"
    hit = "were of the counted kind"

    of: Matchers
    among: Matchers

    def start(self) -> Turn:
        return Turn()

    def judge(self, state: Turn, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        if among := [step for step in steps if any_match(self.among, step)]:
            _report(next((step for step in among if any_match(self.of, step)), None), among[0], self.of, out)

    def in_words(self) -> str:
        return f"how many {many(self.among)} are {many(self.of)}"

    def rate_words(self) -> tuple[str, str]:
        return many(self.among), f"were {many(self.of)}"

    def needs(self) -> str:
        return one(self.among)


class Never(StepProbe[Turn]):
    """`action` never happens. One violation is a finding."""

    kind = "never"
    default_decide = "never"
    unit = "calls"
    hit = "broke the rule"

    action: Matchers
    among: Matchers | None = None
    """The occasions on which the rule is kept. Without it, only violations are evidence."""

    def start(self) -> Turn:
        return Turn()

    def judge(self, state: Turn, seen: Seen, steps: Sequence[Step], out: Out) -> None:
        broke = next((step for step in steps if any_match(self.action, step)), None)
        if occasion := broke or next((step for step in steps if any_match(self.among, step)), None):
            _report(broke, occasion, self.action, out)
        elif not self.among and seen.type == "tool_call":
            out.trial(False)

    def in_words(self) -> str:
        return f"never {one(as_done(self.action))}"

    def rate_words(self) -> tuple[str, str]:
        return "occasions" if self.among else "calls", f"were {many(as_done(self.action))}"

    def needs(self) -> str:
        return one([*self.action, *(self.among or ())])


def _report(violation: Step | None, occasion: Step, wanted: Matchers, out: Out) -> None:
    out.trial(violation is not None)
    if violation:
        out.evidence("violated", _happened(violation))
    else:
        out.evidence("survived", f"{_happened(occasion)}, which is not {one(as_done(wanted))}")


def _happened(step: Step) -> str:
    if step.kind != "call":
        return step.label
    where = f" on branch {code(step.branch)}" if step.branch and step.command.startswith("git ") else ""
    ending = "was refused" if step.refused else "failed" if step.outcome == "failed" else "ran"
    cause = f": {step.error}" if step.error and ending == "failed" else ""
    return f"{code(step.label)} {ending}{where}{cause}"
