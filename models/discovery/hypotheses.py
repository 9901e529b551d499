"""The hypothesis that a discovery becomes."""

from collections.abc import Mapping

from ..hypotheses.proposals import Proposal
from ..text.digests import fingerprint
from ..text.json_object import Json
from ..text.times import format_time


def hypothesis_id(discovery: str, agent: str | None) -> str:
    """It follows from what was adopted, so adopting twice adds nothing."""
    return discovery if agent is None else f"{discovery}.{fingerprint(agent, 4)}"


def proposal_for(
    summary: str, probe: Json, agent: str | None, labels: Mapping[str, str], since: int | None
) -> Proposal:
    """Most calls are fine even where trouble is a habit, so it is judged by its rate and not by a count."""
    return Proposal(
        statement=f"This keeps happening: {summary}",
        prediction="It goes on at no less than half of the rate at which it was discovered.",
        probe={**probe, "polarity": "violation-supports"},
        decide="rate",
        agent=agent,
        labels=dict(labels),
        main_session_only=False,
        since="all" if since is None else format_time(since),
    )
