"""The words by which a heartbeat log says that something is scheduled, and that it ran."""

from ..events import Name
from ..probes.base import Parameters


class Heartbeat(Parameters):
    """One `[[heartbeats]]` table of the configuration."""

    subject: Name
    claim: Name
    proof: Name


LIFE_CYCLE = Heartbeat(subject="life-cycle", claim="自我安排", proof="自我感知圈触发")
"""The markers of DSH's life-log.jsonl."""
