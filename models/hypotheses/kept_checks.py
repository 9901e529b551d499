"""Checks of written rules, and what a live session is told when it breaks one."""

import json
import re
from ntpath import basename  # It splits at either kind of slash.

from ..decisions import NoticeRaised
from ..limits import MAX_PROSE_CHARS
from ..probes.followed_by import FollowedBy
from ..probes.matchers import Matcher
from ..probes.only_after import OnlyAfter
from ..probes.single_calls import Never, Share
from ..text.digests import fingerprint
from ..text.wording import quoted
from .hypothesis import Hypothesis
from .wording import probe_of

BROKEN = "broken"

_NOT_LITERAL = re.compile(r"\[.*?\]|[*?/\s]")


def is_kept(hypothesis: Hypothesis, agent: str) -> bool:
    """Whether it is checking a written rule of this agent's."""
    has_rule = hypothesis.rule_line is not None or bool(hypothesis.standing_rules)
    return has_rule and hypothesis.current.until is None and hypothesis.terms.agent in (None, agent)


def notice_prefix(agent: str, session: str) -> str:
    """The ids of a session's own notices start with it."""
    return f"{BROKEN}:{fingerprint(json.dumps([agent, session]), 12)}:"


def broken_notice_id(hypothesis: Hypothesis, agent: str, session: str) -> str:
    """One for each check and session, so a session is told once."""
    return notice_prefix(agent, session) + hypothesis.id


def broken_notice(hypothesis: Hypothesis, agent: str, session: str, happened: str, now: int) -> NoticeRaised:
    if place := hypothesis.rule_line:
        rule = _quoted(place.text or hypothesis.terms.statement)
        rule += f" ({_quoted(basename(place.file))}, line {place.line})"
    else:
        rule = _quoted(hypothesis.standing_rules[-1].text)
    return NoticeRaised(
        id=broken_notice_id(hypothesis, agent, session),
        at=now,
        kind=BROKEN,
        agent=agent,
        session=session,
        hypothesis=hypothesis.id,
        text=f"This session broke the check of the rule {rule}. What happened: {_quoted(happened)}.",
    )


def _quoted(text: str) -> str:
    return quoted(text, MAX_PROSE_CHARS)


def keywords_of(hypothesis: Hypothesis) -> list[list[str]]:
    """Lists of lower-case words. A call that holds all of one list may break the check.

    A hook cannot afford to load the probes, so these tell it when a verdict is worth waiting for.
    """
    match probe_of(hypothesis.terms):
        case Never(action=deciding) | OnlyAfter(action=deciding) | Share(of=deciding):
            pass
        case FollowedBy() as probe:
            deciding = probe.then if probe.never else probe.before or ()
        case _:
            return []
    return [words for matcher in deciding for words in _keywords(matcher) if words]


def _keywords(matcher: Matcher) -> list[list[str]]:
    # A command's flags have other names, and its `run` may be left out.
    commands = [re.sub(r"\s(?:-\S*|run\b)", "", pattern) for pattern in matcher.command or ()]
    patterns = commands or matcher.path or matcher.flag or matcher.error or matcher.tool or ()
    return [[word for word in _NOT_LITERAL.split(each.lower()) if word.strip(".")] for each in patterns]
