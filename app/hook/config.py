"""The `[live]` table of the configuration: one switch for each part of the loop inside a harness."""

from typing import Annotated

from pydantic import Field

from ...models.probes.base import Parameters


class LiveConfig(Parameters):
    enabled: bool = True
    """Off, a hook records nothing and says nothing."""
    record_calls: bool = True
    record_messages: bool = True
    record_claims: bool = True
    record_rules: bool = True
    notices: bool = True
    """Off, notices wait in the inbox."""
    notify_on_finding: bool = True
    notify_on_broken: bool = True
    """Whether a session is told when it breaks the check of a written rule."""
    reflection: bool = True
    ask_readouts: bool = True
    experiment_status: bool = True
    linger_ms: Annotated[int, Field(ge=0, le=600_000)] = 20_000
    """How long the background process waits for another call before it ends."""
    retry_ms: Annotated[int, Field(ge=0, le=3_600_000)] = 300_000
    """How long it keeps trying a destination that is unreachable. After that, the next hook does."""
