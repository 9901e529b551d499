"""A hypothesis: its terms, their revisions, its reviews and its rules."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from ..events import Labels, Name
from ..limits import MAX_IMPORTED_NOTE_CHARS, MAX_PATH_CHARS, MAX_PROSE_CHARS
from ..probes.base import Fraction, Polarity
from ..stats.rates import Call
from ..text.json import all_storable

Prose = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_PROSE_CHARS),
    BeforeValidator(all_storable),
]
Action = Literal["confirm", "refute", "refine", "archive"]
Decide = Literal["count", "rate", "never"]
"""What makes a finding: enough evidence, a rate that is clear of its bound, or one violation."""
Stage = Literal["active", "confirmed", "refuted", "archived"]
"""What reviewers have decided. `finding` is no stage: it follows from the evidence."""
Status = Literal["active", "finding", "confirmed", "refuted", "archived"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class RuleLine(Frozen):
    """Where the rule that a hypothesis checks is written."""

    file: Annotated[str, Field(min_length=1, max_length=MAX_PATH_CHARS)]
    line: Annotated[int, Field(ge=1, lt=2**31)]
    text: Prose | None = None


class Terms(Frozen):
    """What is claimed, about whom, and how it is judged."""

    statement: Prose
    prediction: Prose
    kind: Name
    parameters: Annotated[dict[str, Any], AfterValidator(all_storable)]
    polarity: Polarity
    threshold: Annotated[int, Field(ge=1, le=1_000_000_000)]
    decide: Decide
    bound: Fraction
    agent: Name | None = None  # None: the fleet.
    labels: Labels = Field(default_factory=dict[str, str])
    main_session_only: bool = True
    since: int | None = None  # None: all of history.

    @property
    def supporting_verdict(self) -> Literal["violated", "survived"]:
        return "violated" if self.polarity == "violation-supports" else "survived"


class Revision(Frozen):
    hypothesis: str
    number: int
    terms: Terms
    created_at: int
    until: int | None = None

    @property
    def key(self) -> str:
        return f"{self.hypothesis}/{self.number}"

    def closed(self, at: int) -> "Revision":
        return self if self.until is not None else self.model_copy(update={"until": at})


class Review(Frozen):
    """A verdict, with the evidence that the reviewer saw."""

    action: Action
    at: int
    by: Name
    revision: int
    support: int
    refute: int
    call: Call
    against_evidence: bool = False
    resolution: Prose | None = None


class AdoptedRule(Frozen):
    text: Prose
    adopted_at: int
    written_at: int | None = None
    """When it first reached a file."""
    withdrawn_at: int | None = None


class Origin(Frozen):
    """What the program that an imported hypothesis came from knew of it, beside its terms."""

    agent: Name
    id: Name
    status: Status
    created_at: int
    updated_at: int
    note: Annotated[str, Field(max_length=MAX_IMPORTED_NOTE_CHARS)] | None = None
    resolution: Annotated[str, Field(max_length=MAX_IMPORTED_NOTE_CHARS)] | None = None
    unused_parameters: dict[str, Any] = Field(default_factory=dict[str, Any])


class ImportedCounts(Frozen):
    counted: int = 0
    assumed: int = 0
    """Those of the counted that had no verdict, and were taken as violations."""
    unknown: int = 0
    late: int = 0
    """From a time that Probanda judges itself."""


class Provenance(Frozen):
    origin: Origin
    revision: int = 1
    """The one that holds the imported evidence."""
    counts: ImportedCounts = ImportedCounts()
    copies: int = 0
    reviews: int = 0
    """How many of the hypothesis's reviews were imported."""


class Hypothesis(Frozen):
    id: str
    source: str
    revisions: tuple[Revision, ...]
    stage: Stage = "active"
    reviews: tuple[Review, ...] = ()
    rules: tuple[AdoptedRule, ...] = ()
    imported: Provenance | None = None
    rule_line: RuleLine | None = None

    @property
    def version(self) -> int:
        return 1 + len(self.reviews)

    @property
    def current(self) -> Revision:
        return self.revisions[-1]

    @property
    def terms(self) -> Terms:
        return self.current.terms

    @property
    def standing_rules(self) -> list[AdoptedRule]:
        return [rule for rule in self.rules if rule.withdrawn_at is None]

    @property
    def rule_written_at(self) -> int | None:
        """When its newest rule took effect."""
        return max((rule.written_at for rule in self.rules if rule.written_at is not None), default=None)
