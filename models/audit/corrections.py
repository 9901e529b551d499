"""What a repository says about its own checks: which to silence, and which to replace or add."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from .. import limits
from ..errors import BadInput, describe
from ..hypotheses.hypothesis import Prose
from ..probes.base import Parameters, Probe
from ..probes.registry import build_probe
from ..text.json_object import Json

FILE_NAME = ".probanda-audit.toml"
_DECLARED = ("never", "only-after", "followed-by", "share")


class Correction(Parameters):
    text: Prose
    """Some of the rule's words. They find it wherever it moves."""
    file: str | None = None
    check: Prose | None = None
    """Some of a check's words, where a rule has several."""
    silence: bool = False
    probe: dict[str, Any] | None = None
    reason: Prose | None = None

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        if self.silence == (self.probe is not None):
            raise ValueError("give either silence = true or a probe")
        return self

    def is_for(self, file: str, text: str) -> bool:
        return self.file in (None, file) and bare(self.text) in bare(text)


class _Corrections(Parameters):
    rules: Annotated[tuple[Correction, ...], Field(max_length=limits.MAX_AUDIT_CHECKS)] = ()


def bare(text: str) -> str:
    """So that a quotation matches with or without the Markdown around its words."""
    return " ".join(text.replace("`", "").replace("*", "").lower().split()).rstrip(".")


def corrections_from(document: Mapping[str, Any]) -> list[Correction]:
    try:
        corrections = list(_Corrections.model_validate(document).rules)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    for correction in corrections:
        try:
            if correction.probe is not None:
                declared_probe(correction.probe)
        except BadInput as error:
            raise BadInput(f"the probe for {correction.text[:60]!r}: {error}") from None
    return corrections


def declared_probe(fields: Json) -> Probe[Any]:
    kind = fields.get("kind")
    if not isinstance(kind, str):
        raise BadInput("probe.kind: missing; use never, only-after or followed-by")
    probe = build_probe(kind, {name: value for name, value in fields.items() if name != "kind"})
    if kind not in _DECLARED:
        raise BadInput(f"{kind} cannot check a rule; use never, only-after or followed-by")
    return probe
