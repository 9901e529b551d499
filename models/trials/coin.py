"""Which sessions get a rule. Hooks and the client run this, so it keeps to plain values.

An offer is a running trial as they hold it: `trial`, `salt`, `rule`, `agent` and `labels`.
"""

from ..text.digests import sha256
from ..text.json_object import Json

_OPENING = "Rules for this session, set by the owner of this setup through Probanda:"


def arm_of(salt: str, agent: str, session: str) -> str:
    """A fair coin that falls the same way whenever it is asked. Each trial has its own salt."""
    return "with" if sha256(ascii((salt, agent, session)))[0] < "8" else "without"


def offers_in(value: object) -> list[Json]:
    """Those that are well-formed, of a list from a file or a server."""
    match value:
        case [*offers]:  # pyright: ignore[reportUnknownVariableType]
            return [each for each in offers if _is_offer(each)]  # pyright: ignore[reportUnknownVariableType, reportUnknownArgumentType]
        case _:
            return []


def _is_offer(value: object) -> bool:
    match value:
        case {"trial": str(), "salt": str(), "rule": str(), "agent": str() | None, "labels": {}}:
            return True
        case _:
            return False


def in_scope(offers: list[Json], agent: str, labels: Json) -> list[Json]:
    return [
        each for each in offers if each["agent"] in (None, agent) and each["labels"].items() <= labels.items()
    ]


def assignment(offer: Json, agent: str, session: str) -> Json:
    """The own fields of the event. Its id is the same each time, so a repeat is dropped."""
    return {
        "type": "trial_assignment",
        "id": "trial:" + sha256(ascii((offer["trial"], session)))[:32],
        "trial": offer["trial"],
        "arm": arm_of(offer["salt"], agent, session),
    }


def rules_for(offers: list[Json], agent: str, session: str) -> list[str]:
    return [each["rule"] for each in offers if arm_of(each["salt"], agent, session) == "with"]


def instructions(rules: list[str]) -> str:
    """What the agent reads. It names no trial, as knowing of one could change what the agent does."""
    return "\n- ".join((_OPENING, *rules)) if rules else ""
