"""The agent's tools against a Probanda server. Rules are written here, as the server touches no workspace."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast
from urllib.parse import quote

import httpx

from ...models.errors import BadInput, ProbandaError, Refused, Unavailable
from ...models.hypotheses.hypothesis import Action
from ...models.hypotheses.proposals import Proposal
from ...models.limits import MAX_PROSE_CHARS
from ...models.rules.block import Rule, clean_rule
from ...models.text.json_object import Json
from ...workspace.rules_file import RulesFile
from ..services.rules import described, not_written

_Shape = TypeVar("_Shape")
_TIMEOUT = httpx.Timeout(45, connect=5)
# HTTP_PROXY would hand the token to a proxy, which cannot reach this machine's own server anyway.
_NO_PROXY: dict[str, None] = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))


def connect(url: str, token: str | None) -> httpx.Client:
    if not url.lower().startswith(("http://", "https://")):
        raise BadInput("PROBANDA_URL: expected an address that starts with http:// or https://")
    if token and not (token.isascii() and token.isprintable()):
        raise BadInput("PROBANDA_TOKEN: expected a token from `probanda token`")
    try:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(
            base_url=f"{url.rstrip('/')}/v1", headers=headers, timeout=_TIMEOUT, mounts=_NO_PROXY
        )
    except httpx.InvalidURL as error:
        raise BadInput(f"PROBANDA_URL: {error}") from None


@dataclass(frozen=True)
class RemoteDesk:
    client: httpx.Client
    agent: str
    rules_file: RulesFile | None
    harness: str

    def _ask(self, shape: type[_Shape], method: str, path: str, body: object = None, **query: Any) -> _Shape:
        query = {name: value for name, value in query.items() if value is not None}
        try:
            response = self.client.request(method, path, json=body, params=query)
            reply: object = response.json()
        except httpx.HTTPError as error:
            raise Unavailable(f"the server at PROBANDA_URL did not answer ({type(error).__name__})") from None
        except ValueError:
            raise _garbled() from None
        if response.is_success and isinstance(reply, shape):
            return reply
        if not (isinstance(reply, dict) and isinstance(cause := cast(Json, reply).get("error"), str)):
            raise _garbled()
        raise (Refused if response.is_client_error else Unavailable)(cause[:MAX_PROSE_CHARS])

    def _object(self, needs: str, method: str, path: str, body: object = None, **query: Any) -> Json:
        return _with(needs, self._ask(object, method, path, body, **query))

    def add(self, proposal: Proposal) -> Json:
        return self._object("id status", "POST", "/hypotheses", _fields(proposal))

    def listed(self, status: str | None) -> list[Json]:
        found = cast(list[object], self._ask(list, "GET", "/hypotheses", agent=self.agent, status=status))
        return [_with("id agent", each) for each in found]

    def shown(self, hypothesis: str, last: int) -> Json:
        return self._object("id agent probe evidence", "GET", _path(hypothesis), last=last)

    def review(
        self, hypothesis: str, action: Action, changes: Proposal, rule: str | None, resolution: str | None
    ) -> Json:
        verdict = {"action": action, "rule": rule, "resolution": resolution or None, "source": self.agent}
        reply = self._object("id status", "POST", f"{_path(hypothesis)}/review", _fields(changes) | verdict)
        return reply | (self._write(self.rules_file, hypothesis, rule) if rule and self.rules_file else {})

    def _write(self, file: RulesFile, hypothesis: str, text: str) -> Json:
        """The agent's own words go into the file, never the server's."""
        rule = Rule(hypothesis, clean_rule(text))
        try:
            change = file.apply(add=[rule])
        except ProbandaError as error:
            return not_written(error)
        with suppress(ProbandaError):  # It only dates the rule's effect, and the rule is in force.
            self._object("id", "POST", f"{_path(hypothesis)}/rule-written", {"text": rule.text})
        reach = file.reach_warning(self.harness)
        return described(change) | ({"reachWarning": reach} if reach else {})

    def reflection(self, action: str, changes: Mapping[str, Any]) -> Json:
        if action == "set":
            return self._object("enabled", "PUT", "/reflection", dict(changes), agent=self.agent)
        method, path = ("POST", "/reflection/trigger") if action == "trigger" else ("GET", "/reflection")
        return self._object("enabled", method, path, agent=self.agent)


def _path(hypothesis: str) -> str:
    if not hypothesis.strip("."):
        raise BadInput("id: missing")
    return f"/hypotheses/{quote(hypothesis[:256], safe='')}"


def _fields(proposal: Proposal) -> Json:
    return proposal.model_dump(mode="json", by_alias=True, exclude_none=True)


def _with(needs: str, reply: object) -> Json:
    if not (isinstance(reply, dict) and cast(Json, reply).keys() >= set(needs.split())):
        raise _garbled()
    return cast(Json, reply)


def _garbled() -> Unavailable:
    return Unavailable("the answer from PROBANDA_URL is not a Probanda server's")
