"""The spans that have been seen, so that they can outlast a request or a visit to a file."""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterable, Iterator

from ...models import limits
from .links import Link, SpanKey
from .trace import Trace


class Lineage:
    def __init__(self) -> None:
        self._links = OrderedDict[tuple[str, str, bool], Link]()

    def __iter__(self) -> Iterator[Link]:
        return iter(self._links.values())

    def note(self, link: Link) -> None:
        self._links[link.trace, link.id, link.kind == "stand-in"] = link
        if len(self._links) > limits.MAX_OTLP_ITEMS:
            self._links.popitem(last=False)

    def traces(self, wanted: Collection[str]) -> dict[str, Trace]:
        links = defaultdict[str, list[Link]](list)
        for link in self:
            if link.trace in wanted:
                links[link.trace].append(link)
        return {trace: Trace(links[trace]) for trace in wanted}

    def worth_keeping(self, waiting: Iterable[SpanKey], since: int) -> list[Link]:
        """The spans of these events and those above them, and the latest of the others."""
        recent = [link for link in self if link.ended >= since]
        kept = set(recent[-limits.MAX_KEPT_SPANS :])
        kept.update(link for link in recent if link.kind == "stand-in")
        above = set[Link]()
        for trace, span in waiting:
            while (link := self._links.get((trace, span, False))) and link not in above:
                above.add(link)
                span = link.parent
        return [link for link in self if link in kept or link in above]
