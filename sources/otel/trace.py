"""What the spans around an event say of it: its session and depth, and the model that chose it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from ...models import limits
from ...models.events import Event, ToolCall
from ..fields import derived_id
from .links import Link, stand_in
from .senders import with_labels


class _Place(NamedTuple):
    session: str
    depth: int = 0
    owner: str = ""
    """For a subagent, the nearest span that runs it: a call's or an agent's."""


class Trace:
    """The spans of one trace that have come so far."""

    def __init__(self, links: Iterable[Link]) -> None:
        self._links: dict[str, Link] = {}
        self._stand_ins: dict[str, str] = {}
        """The session of each."""
        for link in links:
            if link.kind == "stand-in":
                self._stand_ins.setdefault(link.id, link.session)
            else:
                self._links[link.id] = link
        self._is_nameless = "" in self._stand_ins.values()
        """Some of its events were placed before any span had named their session."""
        self._beside: dict[str, str] = {}
        """The session that was first named under each parent, and under "" in the whole trace."""
        self._repeat_tokens, self._repeat_answer = set[str](), set[str]()
        self._mcp_errors: dict[str, str] = {}
        self._owners_of_calls = set[str]()
        self._tasks: dict[str, str] = {}
        """By a call's span, the owner of the subagent that it ran."""
        self._inner_mcp = {link.id for link in self._links.values() if self._is_inner_mcp(link)}
        for link in self._links.values():
            self._index(link)
        self._models = defaultdict[str, list[Link]](list)
        """By each span above them within their agent, in the order they began."""
        for link in sorted(self._links.values(), key=_began):
            if link.kind == "model" and link.id not in self._repeat_answer:
                for above in self._within_agent(link):
                    self._models[above].append(link)

    def _index(self, link: Link) -> None:
        if link.session:
            self._beside.setdefault("", link.session)
            # A model call names its conversation, and ends before the tool calls that it asked for.
            if not link.is_tool and link.invokes is None:
                self._beside.setdefault(link.parent, link.session)
        if not (link.has_tokens or link.is_tool or link.kind in ("model", "mcp")):
            return
        above = self._above(link)
        near = {each.id for each in takewhile(lambda each: not each.is_tool, above)}
        if link.has_tokens:  # An agent's sum may take in its subagents. A model's own count never does.
            self._repeat_tokens.update(near, (each.id for each in above if each.kind != "model"))
        if link.kind == "model":
            self._repeat_answer.update(near)
        if link.id in self._inner_mcp:
            for each in above:
                if link.error and each.is_tool and each.name.endswith(link.name):
                    self._mcp_errors[each.id] = link.error
        elif (link.is_tool or link.kind == "model") and (owner := self._subagent("", above).owner):
            if link.is_tool:
                self._owners_of_calls.add(owner)
            if caller := next(filter(self._is_call, above), None):
                self._tasks.setdefault(caller.id, owner)

    def is_ready(self, span: str) -> bool:
        """Whether nothing that is still to come can change how this span's events are placed."""
        if (link := self._links.get(span)) is None:
            return True
        return self._missing_above(link) is None and self._is_paused(link) is not None

    def give_up(self, span: str) -> Link | None:
        """Stands in for the missing span above it, so that what comes later stays in the same session."""
        link = self._links.get(span)
        if link is None or (highest := self._missing_above(link)) is None:
            return None
        session = self._session(self._chain(link)) or self._beside.get("", "")
        self._is_nameless |= not session
        self._stand_ins[highest.parent] = session = "" if self._is_nameless else session
        return stand_in(highest, session)

    def placed(self, event: Event, span: str) -> Event | None:
        """None for one that is no event after all, or that repeats another."""
        if (link := self._links.get(span)) is None:
            return event
        chain = self._chain(link)
        place = self._subagent(self._session(chain) or event.session, chain[1:])
        if not self._counts(event, chain, place):
            return None
        parent = self._parent_session(chain, place.depth, event.session)
        changes: dict[str, Any] = {"session": place.session, "depth": place.depth, "parent_session": parent}
        model = ""
        if link.is_tool:
            model, chooser = self._model_of(link)
            if isinstance(event, ToolCall):
                changes["batch"] = chooser and derived_id(link.trace.partition("/")[0], chooser.id)
                changes["task"] = self._tasks.get(span)
                if event.ok and span in self._mcp_errors:
                    changes |= {"ok": False, "error": self._mcp_errors[span]}
        subagent = _subagent_name(chain, place.owner) if place.depth else ""
        changes["labels"] = with_labels(event.labels, model=model, subagent=subagent)
        return event.model_copy(update=changes)

    def _counts(self, event: Event, chain: list[Link], place: _Place) -> bool:
        link = chain[0]
        if event.type == "usage":
            return link.id not in self._repeat_tokens
        if link.is_tool:
            is_disproved = event.type == "proof" and link.id in self._mcp_errors
            return not (link.id in self._inner_mcp or self._is_paused(link) or is_disproved)
        # A guardrail, or a tool that has a model sum up a text, does not speak of its own work.
        is_an_agent = not place.depth or link.has_tools or place.owner in self._owners_of_calls
        is_a_judge = any(each.kind == "judge" for each in chain)
        return is_an_agent and not is_a_judge and link.id not in self._repeat_answer

    def _parent_session(self, chain: list[Link], depth: int, trace: str) -> str | None:
        for start in range(1, len(chain) if depth else 0):
            # An agent's span names its own conversation, and not that of its caller.
            named_by = chain[start + (chain[start].invokes is not None) :] or chain[start:]
            outer = self._subagent(self._session(named_by) or trace, chain[start + 1 :])
            if outer.depth < depth:
                return outer.session
        return None

    def _subagent(self, root: str, above: list[Link]) -> _Place:
        """What happens inside a call, or in an agent that another invoked, is a subagent's."""
        calls = [link.id for link in above if self._is_call(link)]
        # Several layers of instrumentation may each record the same invocation.
        agents = {link.invokes: link.id for link in above if link.invokes is not None}
        if not (depth := max(len(calls), len(agents) - 1)):
            return _Place(root)
        owners = {*calls, *agents.values()}
        owner = next(link.id for link in above if link.id in owners)
        return _Place(derived_id(f"{root}/{owner}"), depth, owner)

    def _session(self, chain: list[Link]) -> str:
        if chain[0].session:
            return chain[0].session
        if self._is_nameless:
            return ""  # A name that comes late must not tear the last calls of a turn from the first.
        given_up = self._stand_ins.get(chain[-1].parent, "")
        beside = (self._beside.get(link.parent) for link in chain if link.parent)
        return next(filter(None, (*(link.session for link in chain), *beside, given_up)), "")

    def _model_of(self, call: Link) -> tuple[str, Link | None]:
        """The name of its agent's model, and the model's span if that chose it."""
        nearest_first = [self._models[above] for above in self._within_agent(call) if above in self._models]
        for models in nearest_first:
            if before := bisect_right(models, call.began_ns, key=_began):
                model = models[before - 1]
                # A framework may put the name of a server or a namespace before a tool's own.
                chose = model.asked is None or any(map(call.name.endswith, model.asked))
                chose = chose or any(name.endswith(call.name) for name in model.asked or ())
                return model.name, model if chose else None
        return nearest_first[0][0].name if nearest_first else "", None  # It was chosen before a pause.

    def _is_paused(self, link: Link) -> bool | None:
        """A tool that returns nothing looks the same, but then its agent goes on. None until that shows."""
        if not link.may_be_paused:
            return False
        for above in self._within_agent(link):
            if (models := self._models.get(above)) and models[-1].began_ns > link.began_ns:
                return False
            if above in self._links and self._links[above].kind == "agent":
                return True
        return False if (self._above(link) or [link])[-1].is_top else None

    def _is_call(self, link: Link) -> bool:
        return link.is_tool and link.id not in self._inner_mcp

    def _is_inner_mcp(self, link: Link) -> bool:
        """Whether it only carries the call above it to a server."""
        if link.kind != "mcp":
            return False
        above = (each for each in self._above(link) if each.is_tool or each.invokes or each.kind == "agent")
        return next((each.is_tool for each in above), False)

    def _within_agent(self, link: Link) -> Iterator[str]:
        """The ids above it, seen or not, up to the call or the agent that it is a part of."""
        yield link.parent
        for above in self._above(link):
            if above.is_tool or above.invokes is not None or not above.parent:
                return
            yield above.parent

    def _missing_above(self, link: Link) -> Link | None:
        """The span whose parent is waited for."""
        chain = self._chain(link)
        highest = chain[-1]
        is_whole = highest.is_top or highest.parent in self._stand_ins or highest.parent in self._links
        return None if is_whole else highest

    def _chain(self, link: Link) -> list[Link]:
        """The span itself, and then those above it, up to one that was given up."""
        return [link, *takewhile(lambda above: above.id not in self._stand_ins, self._above(link))]

    def _above(self, link: Link) -> list[Link]:
        found = {link.id: link}
        while link.parent in self._links and link.parent and link.parent not in found:
            if len(found) > limits.MAX_SPAN_ANCESTORS:
                break
            link = self._links[link.parent]
            found[link.id] = link
        return list(found.values())[1:]


def _began(link: Link) -> int:
    return link.began_ns


def _subagent_name(chain: list[Link], owner: str) -> str:
    """Its own name where it has one, else that of the tool that ran it."""
    index = [link.id for link in chain].index(owner)
    if not chain[index].is_tool:
        return chain[index].invokes or ""
    inside = (link.agent for link in chain[:index] if link.agent not in ("", chain[index].agent))
    return next(inside, chain[index].name)
