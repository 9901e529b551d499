"""Where the names of a request stand in the records that stay."""

from collections import Counter, defaultdict

from ..events import Event
from .names import distinctive, json_spellings, names_in_json
from .selection import Request

_FEW_SPELLINGS = 20


class Mentions:
    def __init__(self, request: Request) -> None:
        self._request, self._labels = request, request.labels.items()
        self.names = request.names
        """Less those that other events go by, such as `prod` after customer=cust-1 and env=prod."""
        given = distinctive(self.names)
        self._given, self._spellings = names_in_json(given), [each.encode() for each in json_spellings(given)]
        self._found = defaultdict[frozenset[str], Counter[tuple[str, str | None]]](Counter)

    def note_event(self, event: Event, value: bytes) -> None:
        if self._request.sessions:
            self.names.discard(event.session)
        elif self._labels:
            self.names.difference_update(
                value for name, value in self._labels if event.labels.get(name) == value
            )
        self.note("events", value, event.session)

    def note(self, kind: str, value: bytes, session: str | None = None) -> None:
        if len(self._spellings) > _FEW_SPELLINGS or any(each in value for each in self._spellings):
            self._found[frozenset(self._given.found_in(value.decode(errors="replace")))][kind, session] += 1

    def counts(self) -> tuple[Counter[str], Counter[str]]:
        """How many records hold a name: by kind, and by session."""
        kinds, sessions, spellings = Counter[str](), Counter[str](), json_spellings(self.names)
        for names, places in self._found.items():
            if names & spellings:
                for (kind, session), count in places.items():
                    kinds[kind] += count
                    sessions.update({session: count} if session else {})
        return kinds, sessions
