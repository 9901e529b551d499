"""The TOML configuration. Every table is optional."""

import os
from typing import Annotated

from pydantic import AfterValidator, Field, PlainValidator, ValidationError

from ..models.claims.declared import Declared
from ..models.claims.heartbeats import LIFE_CYCLE, Heartbeat
from ..models.errors import BadInput, describe
from ..models.experiments.requests import ExperimentConfig
from ..models.hypotheses.proposals import Defaults
from ..models.hypotheses.starters import checked_claims
from ..models.outcomes import OutcomeSettings
from ..models.pricing import Price
from ..models.probes.base import Duration, Parameters
from ..models.reflection.schedule import ReflectionConfig
from ..models.roles.classify import RoleSettings
from ..models.text.times import DAY
from ..models.trials.trial import TrialsConfig
from .hook.config import LiveConfig
from .settings import Settings
from .textfiles import parse_toml, read_text


class RulesConfig(Parameters):
    file: str = "AGENTS.md"
    budget_bytes: Annotated[int, Field(ge=1)] = 32_768


class ServerConfig(Parameters):
    max_backlog: Annotated[int, Field(ge=1)] = 1_000_000
    """With this many events logged and not yet processed, publishers are told to wait."""
    webhook_url: str | None = None
    span_wait_ms: Duration = 300_000
    """How long a trace may be quiet before its spans stop waiting for those above them."""


def _at_least_a_day(milliseconds: int) -> int:
    if milliseconds < DAY:
        raise ValueError('must be at least a day, such as "30d"')
    return milliseconds


class RetentionConfig(Parameters):
    detail: Annotated[Duration, AfterValidator(_at_least_a_day)] | None = None
    """How long calls, evidence and idle states stay in the database. None: for ever."""

    def horizon(self, now: int) -> int | None:
        """At a midnight, so that a day's detail is whole or expired."""
        return None if self.detail is None else max(0, now - self.detail) // DAY * DAY


class Config(Parameters):
    server: ServerConfig = ServerConfig()
    retention: RetentionConfig = RetentionConfig()
    hypotheses: Defaults = Defaults()
    rules: RulesConfig = RulesConfig()
    reflection: ReflectionConfig = ReflectionConfig()
    live: LiveConfig = LiveConfig()
    experiments: ExperimentConfig = ExperimentConfig()
    trials: TrialsConfig = TrialsConfig()
    outcomes: OutcomeSettings = OutcomeSettings()
    prices: dict[str, Price] = Field(default_factory=dict[str, Price])
    """By a model's name, or a glob."""
    claims: Annotated[Declared, PlainValidator(checked_claims)] = ()
    heartbeats: tuple[Heartbeat, ...] = (LIFE_CYCLE,)
    roles: RoleSettings | None = None
    """None: whatever the log says."""


def load_config(settings: Settings) -> Config:
    path = settings.config_file or settings.home / "config.toml"
    if settings.config_file is None and not os.path.lexists(path):
        return Config()
    try:
        return Config.model_validate(parse_toml(read_text(path), path))
    except ValidationError as error:
        raise BadInput(f"{path}: {describe(error)}") from None
