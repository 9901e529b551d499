"""The agent's tools against the store that this process can open."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

from ...models.hypotheses.hypothesis import Action, Status
from ...models.hypotheses.proposals import Proposal, moment
from ...models.text.json_object import Json
from ...projections.queries.recent_calls import Scope
from ..services.discovery.adoption import adopt
from ..services.discovery.listing import discover
from ..services.hypotheses import descriptions, lifecycle
from ..services.hypotheses.lookup import standings_of
from ..services.notices import reflection
from ..services.trials import lifecycle as trial_lifecycle
from ..services.trials import status as trial_status
from ..wiring import Probanda


@dataclass(frozen=True)
class LocalDesk:
    app: Probanda
    agent: str
    workspace: Path | None

    def add(self, proposal: Proposal) -> Json:
        return lifecycle.add(self.app, [proposal])[0]

    def _catch_up(self) -> None:
        self.app.pipeline.fold_decisions()
        self.app.pipeline.settle_leftovers()

    def listed(self, status: str | None) -> list[Json]:
        self._catch_up()
        wanted = cast(Status | Literal["all"] | None, status)
        with self.app.reading() as snapshot:
            return descriptions.listing(snapshot, standings_of(snapshot, status=wanted, agent=self.agent))

    def shown(self, hypothesis: str, last: int) -> Json:
        self._catch_up()
        with self.app.reading() as snapshot:
            return descriptions.shown(snapshot, hypothesis, last=last)

    def review(
        self, hypothesis: str, action: Action, changes: Proposal, rule: str | None, resolution: str | None
    ) -> Json:
        return lifecycle.review(
            self.app,
            hypothesis,
            action,
            changes=changes,
            rule=rule,
            resolution=resolution,
            workspace=self.workspace,
            by=self.agent,
        )

    def _scope(self, since: str | None) -> Scope:
        return Scope(self.agent, since=moment(since or "all", self.app.now(), "since"))

    def discoveries(self, since: str | None, top: int) -> list[Json]:
        self._catch_up()
        return discover(self.app, self._scope(since)).discoveries[:top]

    def adopt(self, discovery: str, since: str | None, rule: str | None) -> Json:
        scope = self._scope(since)
        return adopt(self.app, discovery, scope, rule=rule, workspace=self.workspace, by=self.agent)

    def trial(self, hypothesis: str) -> Json:
        self._catch_up()
        return trial_status.status(self.app, hypothesis, self.agent)

    def start_trial(self, hypothesis: str, rule: str) -> Json:
        return trial_lifecycle.start(
            self.app, hypothesis, rule, workspace=self.workspace, by_agent=self.agent
        )

    def reflection(self, action: str, changes: Mapping[str, Any]) -> Json:
        if action == "set":
            return reflection.set_(self.app, self.agent, **changes)
        return (reflection.trigger if action == "trigger" else reflection.get)(self.app, self.agent)
