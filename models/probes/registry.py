"""The kinds of probe, by name."""

import difflib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ..errors import BadInput, describe
from .base import Probe
from .burst import PlanBeforeAction, ProbeBeforeAction
from .claim_backed import ClaimBacked
from .claim_evidence import ClaimVsEvidence
from .failure_rate import ToolFailureRate
from .followed_by import FollowedBy
from .only_after import OnlyAfter
from .read_repeat import ReadRepeat
from .single_calls import Never, Share

_BUILT_IN: list[type[Probe[Any]]] = [
    ToolFailureRate,
    ReadRepeat,
    PlanBeforeAction,
    ProbeBeforeAction,
    ClaimVsEvidence,
    ClaimBacked,
    OnlyAfter,
    FollowedBy,
    Share,
    Never,
]

KINDS: dict[str, type[Probe[Any]]] = {probe.kind: probe for probe in _BUILT_IN}


def register(probe: type[Probe[Any]]) -> None:
    if KINDS.setdefault(probe.kind, probe) is not probe:
        raise BadInput(f"two probes are named {probe.kind}")


def build_probe(kind: str, parameters: Mapping[str, Any]) -> Probe[Any]:
    if kind not in KINDS:
        close = difflib.get_close_matches(kind, KINDS, n=1)
        hint = f"did you mean {close[0]}?" if close else f"the kinds are {', '.join(KINDS)}"
        raise BadInput(f"no probe of kind {kind[:60]!r} is installed; {hint}")
    try:
        return KINDS[kind].model_validate(parameters)
    except ValidationError as error:
        names = ", ".join(field.alias or name for name, field in KINDS[kind].model_fields.items())
        raise BadInput(f"{kind}: {describe(error)} (its parameters are {names})") from None


def parameters_of(probe: Probe[Any]) -> dict[str, Any]:
    """Defaults included, so that a later change of default cannot alter a stored hypothesis."""
    return probe.model_dump(mode="json", by_alias=True)
