"""The control that suits a field of a probe or a matcher, read from its type."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from ...models.probes.matchers import Matcher


@dataclass(frozen=True)
class Control:
    name: str
    shape: Literal["text", "choice", "lines", "ticks", "matchers"]
    """`lines` and `ticks` take several values: typed ones, or some of the options."""
    options: tuple[str, ...] = ()


@cache
def controls_of(model: type[BaseModel]) -> dict[str, Control]:
    """By the names that users write."""
    found = (_control(field.alias or name, field.annotation) for name, field in model.model_fields.items())
    return {each.name: each for each in found}


def _control(name: str, annotation: object) -> Control:
    parts = [each for each in _parts(annotation) if each not in (type(None), ...)]
    values = [each for each in parts if each is not tuple]
    if values == [Matcher] and tuple in parts:
        return Control(name, "matchers")
    options = ("true", "false") if values == [bool] else ()
    if values and all(isinstance(each, str | bool) for each in values):
        options = tuple(str(each).lower() if isinstance(each, bool) else str(each) for each in values)
    if tuple in parts or any(isinstance(each, type) and issubclass(each, BaseModel) for each in values):
        return Control(name, "ticks" if options else "lines", options)
    return Control(name, "choice" if options else "text", options)


def _parts(annotation: Any) -> Iterator[object]:
    """The plain types and literal values in a type, with `tuple` for each collection."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None:
        yield annotation
    elif origin is Literal:
        yield from arguments
    else:
        if origin in (tuple, list, set, frozenset, dict):
            yield tuple
        for each in arguments[:1] if origin is Annotated else arguments:
            yield from _parts(each)
