"""Who sent telemetry, by its resource attributes."""

from ...models import limits
from ..reader import Record
from .values import first_text

SOURCE = "otel"
AGENT = "probanda.agent"
_LABEL = "probanda.label."


def named_agent(resource: Record) -> str:
    return first_text(resource, AGENT)


def service_of(resource: Record) -> str:
    """An SDK that was given no name makes one up."""
    name = first_text(resource, "service.name")
    return "" if name.startswith("unknown_service") else name


def labels_of(resource: Record, **known: str) -> dict[str, str]:
    given = {
        name.removeprefix(_LABEL): first_text(resource, name)[: limits.MAX_NAME_CHARS]
        for name in resource
        if name.startswith(_LABEL)
    }
    known = {name: value[: limits.MAX_NAME_CHARS] for name, value in known.items() if value}
    return with_labels(
        {**given, **known, "source": SOURCE},
        version=first_text(resource, "service.version"),
        environment=first_text(resource, "deployment.environment.name", "deployment.environment"),
    )


def with_labels(labels: dict[str, str], **further: str) -> dict[str, str]:
    """These never replace a label that the sender gave, nor take an event past the limit."""
    labels = dict(labels)
    for name, value in further.items():
        if value and len(labels) < limits.MAX_LABELS:
            labels.setdefault(name, value[: limits.MAX_NAME_CHARS])
    return labels
