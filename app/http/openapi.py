"""Describes, for OpenAPI, the bodies that routes read themselves and the replies that they give."""

from typing import Any, Literal

from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ...models.hypotheses.hypothesis import Status
from ...models.hypotheses.standing import Direction, Lean
from ...models.text.json_object import Json


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow")  # Later releases may add fields.


class Error(Reply):
    error: str


class Problem(Reply):
    place: str
    reason: str


class Receipt(Reply):
    accepted: int
    duplicates: int
    rejected: int
    problems: list[Problem] = Field(description="The first 100 that were rejected.")
    visible: bool


class Outcome(Reply):
    id: str
    status: Status


class Rate(Reply):
    trials: int
    hits: int
    sessions: int
    mean: float | None
    low: float | None
    high: float | None
    bound: float
    call: Literal["above", "below", "undecided"]


class Evidence(Reply):
    event: str
    agent: str
    at: str
    verdict: Literal["violated", "survived"]
    detail: Any


class Hypothesis(Outcome):
    statement: str
    prediction: str
    agent: str | None = Field(description="Null for the fleet.")
    probe: dict[str, Any]
    threshold: int
    support: int
    refute: int
    direction: Direction
    lean: Lean
    rate: Rate
    evidence: list[Evidence] = []


ERRORS: dict[int | str, Json] = {
    "4XX": {"model": Error, "description": "Refused. After 429, send it again later."},
    503: {"model": Error, "description": "The log or the database is unreachable. Send it again later."},
}


def gives(model: Any, status: int = 200) -> dict[int | str, Json]:
    """For `responses=`. It describes a reply, where a response model would rewrite it."""
    return {status: {"model": model}}


def takes(kind: Any, *other_types: str, required: bool = True) -> Json:
    """For `openapi_extra=`."""
    schema = TypeAdapter[Any](kind).json_schema(ref_template="#/components/schemas/{model}")
    others = {name: {"schema": {"type": "string"}} for name in other_types}
    return {
        "requestBody": {"required": required, "content": {"application/json": {"schema": schema}, **others}}
    }


def share_definitions(api: FastAPI) -> None:
    """Moves what `takes` defined to where its references point, once the document is asked for."""
    generate = api.openapi

    def document() -> Json:
        whole = generate()
        for path in whole["paths"].values():
            for operation in path.values():
                for content in operation.get("requestBody", {}).get("content", {}).values():
                    whole["components"]["schemas"] |= content.get("schema", {}).pop("$defs", {})
        return whole

    api.openapi = document
