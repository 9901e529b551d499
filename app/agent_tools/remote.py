"""The agent's tools against a Probanda server. Rules are written here, as the server touches no workspace."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import quote

from ...models.errors import BadInput, ProbandaError, Refused, Unavailable
from ...models.hypotheses.hypothesis import Action
from ...models.hypotheses.proposals import Proposal
from ...models.rules.advice import sync_command
from ...models.rules.block import Rule, clean_rule
from ...models.text.json_object import Json
from ...workspace.rules_file import RulesFile
from ..remote import ErrorReply, NotProbanda, Server
from ..services.rules import described, not_written

TIMEOUT_SECONDS = 45


@dataclass(frozen=True)
class RemoteDesk:
    server: Server
    agent: str
    rules_file: RulesFile | None
    harness: str

    def _ask(self, method: str, path: str, body: object = None, **query: Any) -> object:
        try:
            return self.server.request(method, f"/v1{path}", body, **query)
        except ErrorReply as error:
            raise (Refused if 400 <= error.status < 500 else Unavailable)(error.cause) from None

    def _object(self, needs: str, method: str, path: str, body: object = None, **query: Any) -> Json:
        return _with(needs, self._ask(method, path, body, **query))

    def _list(self, needs: str, path: str, **query: Any) -> list[Json]:
        found = self._ask("GET", path, agent=self.agent, **query)
        if not isinstance(found, list):
            raise NotProbanda
        return [_with(needs, each) for each in cast(list[object], found)]

    def add(self, proposal: Proposal) -> Json:
        return self._object("id status", "POST", "/hypotheses", _fields(proposal))

    def listed(self, status: str | None) -> list[Json]:
        return self._list("id agent", "/hypotheses", status=status)

    def discoveries(self, since: str | None, top: int) -> list[Json]:
        return self._list("id summary", "/discoveries", since=since, top=top)

    def adopt(self, discovery: str, since: str | None, rule: str | None) -> Json:
        asked = {"agent": self.agent, "since": since, "rule": rule}
        reply = self._object("id status", "POST", f"{_path(discovery, 'discoveries')}/adopt", asked)
        return reply | (self._write(self.rules_file, reply["id"], rule) if rule and self.rules_file else {})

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
            return not_written(error, sync_command(self.agent, self.shown(hypothesis, 1).get("labels", {})))
        with suppress(ProbandaError):  # It only dates the rule's effect, and the rule is in force.
            self._object("id", "POST", f"{_path(hypothesis)}/rule-written", {"text": rule.text})
        reach = file.reach_warning(self.harness)
        return described(change) | ({"reachWarning": reach} if reach else {})

    def trial(self, hypothesis: str) -> Json:
        return self._object("id call", "GET", _path(hypothesis, "trials"))

    def start_trial(self, hypothesis: str, rule: str) -> Json:
        request = {"hypothesis": hypothesis, "rule": rule, "agent": self.agent}
        return self._object("id status", "POST", "/trials", request)

    def reflection(self, action: str, changes: Mapping[str, Any]) -> Json:
        if action == "set":
            return self._object("enabled", "PUT", "/reflection", dict(changes), agent=self.agent)
        method, path = ("POST", "/reflection/trigger") if action == "trigger" else ("GET", "/reflection")
        return self._object("enabled", method, path, agent=self.agent)


def _path(name: str, among: str = "hypotheses") -> str:
    if not name.strip("."):
        raise BadInput("id: missing")
    return f"/{among}/{quote(name[:256], safe='')}"


def _fields(proposal: Proposal) -> Json:
    return proposal.model_dump(mode="json", by_alias=True, exclude_none=True)


def _with(needs: str, reply: object) -> Json:
    if not (isinstance(reply, dict) and cast(Json, reply).keys() >= set(needs.split())):
        raise NotProbanda
    return cast(Json, reply)
