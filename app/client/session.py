"""Records what happens in one context window. No method waits for the server."""

import time
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Literal, overload

from ...models.claims.declared import Declared, key_of_call
from ...models.trials import coin
from .calls import Call, Function, watched
from .encoding import Fields
from .harmless import harmless


class Session:
    def __init__(
        self,
        put: Callable[[Fields], None],
        agent: str,
        session: str | None,
        depth: int,
        labels: Mapping[str, str],
        declared: Declared = (),
    ) -> None:
        self.agent = agent
        self.session_id = session or uuid.uuid4().hex
        self._put, self._depth, self._labels = put, depth, dict(labels)
        self._declared = declared
        self._parent: str | None = None
        self._trial_text: str | None = None

    def session(
        self, session: str | None = None, *, depth: int = 0, labels: Mapping[str, str] | None = None
    ) -> "Session":
        """Another context window of the same agent. A subagent's has a depth of 1 or more."""
        return Session(
            self._put, self.agent, session, depth, {**self._labels, **(labels or {})}, self._declared
        )

    def subagent(self, session: str | None = None, *, labels: Mapping[str, str] | None = None) -> "Session":
        """The session of a subagent that this one starts. Its calls can back this one's claims."""
        own = self.session(session, depth=self._depth + 1, labels=labels)
        own._parent = self.session_id
        return own

    def call(self, tool: str, /, **arguments: object) -> Call:
        """For `with` or `async with` around a tool call. An exception makes it a failure."""
        return self._start(tool, arguments)

    @overload
    def tool(self, name: Function, /) -> Function: ...
    @overload
    def tool(self, name: str | None = None, /) -> Callable[[Function], Function]: ...
    def tool(self, name: Any = None, /) -> Any:
        """A decorator: `@session.tool`, or `@session.tool("read")` for another name than the function's."""

        def decorate(function: Function) -> Function:
            own = getattr(function, "__name__", type(function).__name__)
            tool = name if isinstance(name, str) else own
            return watched(function, lambda arguments: self._start(tool, arguments))

        return decorate if name is None or isinstance(name, str) else decorate(name)

    def claim(self, subject: str, text: str | None = None, *, key: str | int | None = None) -> None:
        """The agent says that something happens."""
        self._record("claim", {"subject": subject, "text": text, "key": key})

    def proof(self, subject: str, text: str | None = None) -> None:
        """It did happen."""
        self._record("proof", {"subject": subject, "text": text})

    def message(self, role: Literal["user", "assistant"], text: str | None = None) -> None:
        """Of the assistant's `text`, only the sentences that are claims leave the process."""
        self._record("message", {"role": role})
        with harmless("find the claims in a reply"):
            if role == "assistant" and text:
                from ...models.claims.replies import claims_of_reply  # Not every agent pays for the grammar.

                for claim in claims_of_reply(self._declared, text):
                    self._record("claim", claim)

    def compaction(self) -> None:
        self._record("compaction", {})

    def end(self, score: float | None = None) -> None:
        """Lets the session count towards rates now, where it would otherwise have to fall idle.

        `score` says how well its task went, from 0 to 1.
        """
        self._record("session_end", {"score": score})

    def _trial_rules_from(self, offers: Callable[[], list[Fields]]) -> str:
        """A session enters the trials that run when it first asks, and no later ones."""
        if self._trial_text is None:
            self._trial_text, who = "", (self.agent, self.session_id)
            with harmless("enter the trials"):
                entered = [] if self._depth else coin.in_scope(offers(), self.agent, self._labels)
                for offer in entered:
                    self._record("trial_assignment", coin.assignment(offer, *who))
                self._trial_text = coin.instructions(coin.rules_for(entered, *who))
        return self._trial_text

    def _start(self, tool: str, arguments: Mapping[str, object]) -> Call:
        call = Call(self._record_call, tool, arguments)
        with harmless("find a call's key"):
            call.key = key_of_call(self._declared, tool, dict(arguments))
        return call

    def _record_call(self, fields: Fields) -> None:
        self._record("tool_call", fields)

    def _record(self, kind: str, fields: Fields) -> None:
        with harmless("record an event"):
            who: Fields = {"agent": self.agent, "session": self.session_id, "depth": self._depth}
            who["parent_session"] = self._parent
            when = {"id": uuid.uuid4().hex, "at": time.time_ns() // 1_000_000}
            self._put({"type": kind, **when, **who, "labels": self._labels, **fields})
