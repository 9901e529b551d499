"""What a list item, a table cell or a line of code means under "Never:" or "Before committing:"."""

import re
from typing import NamedTuple

from ..text.lazy_pattern import lazy_pattern
from .commands import commands_in
from .forms.deadlines import deadline_in
from .forms.duties import SHORTCUT, duties_in
from .forms.parts import is_firm
from .forms.path_bans import EDITS
from .forms.phrases import AUTOMATIC, HEDGE, NEVER
from .markdown import Passage
from .orders import Deadline, Milestone
from .sentences import CODE, Sentence, sentence_of, split_sentences

_FORBIDS = lazy_pattern(
    rf"(?:^|: |— |\(|\band )(?:(?:you|agents?|claude) )?(?:{NEVER}|do nots?|don'ts"
    r"|prohibited|not allowed|banned|instead of"
    r"|(?:things|what|files) (?:not to do|to avoid|to never|not to|you must (?:not|never)))"
    rf"(?: (?:(?P<edit>{EDITS})|(?P<verb>run|use|commit)|do|commands|actions|operations|git \w+))?"
    r"(?: (?:any of )?(?:this|these|them|the following|generated)(?: \w+)?| files)?"
    r"(?: manually| directly| by hand)?\)?$"
)
_WHAT_INSTEAD = lazy_pattern(
    r"(?: —|[;,]) (?:(?:edit|modify|change|regenerate) .* instead|they are \S*generated.*)$"
)
_NOT_TO_EDIT = lazy_pattern(
    r"^(?:the following|these) .*\b(?:must|should) (?:not|never) be "
    r"(?:\w+ly )?(?:edited|modified)(?: \w+ly| by hand)?$"
)
_DESCRIBES = lazy_pattern(r"\b(?:runs|run by|(?:is|are|will be) run|enforces)\b")
_CHANGES_SUBJECT = lazy_pattern(
    rf"^(?:or\b|to |{CODE})|\b(?:install|failures?|fix(?:es)?|available|useful)\b"
)
_SAMPLES = lazy_pattern(r"\b(?:appropriate|relevant|targeted|manual(?:ly)?|smoke)\b")
_POINTS_AHEAD = lazy_pattern(
    r"\b(?:following|below|(?:run|pass) (?:all (?:of )?)?these|these (?:checks|commands))\b"
)
# A column's name, or a warning of what follows from skipping.
_NO_CONDITION = lazy_pattern(
    r"^when(?: to (?:run|use))?(?::|$)|\bif (?:you skip|any\b|they\b|these\b|skipped).*|\("
    r"(?:and )?do not [^()]*\)"
    r"|\b(?:otherwise,? )?ci will (?:fail|reject)[^.:]*"
)
_ASIDES = (AUTOMATIC, HEDGE, SHORTCUT, _DESCRIBES, _CHANGES_SUBJECT, _SAMPLES)
_GENERAL = (
    r"general|typical|standard|recommended|required|development|dev|git|agent|contribut\w+|how to|workflows?"
    r"|process|steps|loop|making|submitting|changes|guidelines|expectations|commits?|for|and|&|a|the"
)
_PULL_REQUESTS = r"prs?|pull requests?"
_FOR_ALL_WORK = lazy_pattern(rf"(?:\d\. )?(?:(?:{_GENERAL}|{_PULL_REQUESTS})(?: |$))+")
_CHECKS = lazy_pattern(
    r"(?i)test|lint|fmt|format|check|build|verify|valid|clippy|ruff|mypy|tsc|\b(?:ci|vet)\b"
)
_EDITING = lazy_pattern(
    r"make (?:\w+ ){0,2}changes?|implement|edit|code|(?:write|add) (?:\w+ ){0,2}(?:code|tests)"
)
_STEPS: dict[Milestone, re.Pattern[str]] = {
    "commit": lazy_pattern(r"(?:stage and )?commit\b(?! messages?)"),
    "push": lazy_pattern(r"push\b"),
    "pull request": lazy_pattern(rf"(?:open|create|submit|send) (?:an? |the |your )?(?:{_PULL_REQUESTS})\b"),
}


class Lead(NamedTuple):
    text: str
    start: str = ""
    """The words that it puts before each of its items, such as "never run"."""
    deadline: Deadline | None = None


def lead_of(passage: Passage) -> Lead | None:
    """The nearest that gives an order, unless a nearer one makes the passage an aside."""
    for depth, whole in enumerate(passage.leads):
        texts = [text for _, text in split_sentences(whole)]
        if not texts:
            continue
        last = sentence_of(texts[-1])
        introduces = not whole.endswith(".") or bool(_POINTS_AHEAD.search(whole))
        if depth == 0 and introduces and (never := _FORBIDS.search(_WHAT_INSTEAD.sub("", last.words))):
            return Lead(texts[-1], f"never {'edit' if never['edit'] else never['verb'] or ''}".strip())
        if depth == 0 and introduces and _NOT_TO_EDIT.search(last.words):
            return Lead(texts[-1], "never edit")
        text = next((each for each in texts[:-4:-1] if deadline_in(sentence_of(each))), "")
        if found := deadline_in(lead := sentence_of(text)):
            rest = _NO_CONDITION.sub("", found.rest if text == texts[-1] else f"{found.rest}; {last.words}")
            # With a command of its own, the list only says what that command does.
            has_own = any(map(commands_in, lead.codes)) and duties_in(lead, found.rest, found.deadline)
            is_aside = has_own or AUTOMATIC.search(rest) or HEDGE.search(rest) or _DESCRIBES.search(rest)
            # Code right after "Run the checks before committing." is those checks.
            introduces = introduces or (passage.is_code and depth == 0 and text == texts[-1])
            is_aside = is_aside or _SAMPLES.search(rest)
            return Lead(text, deadline=found.deadline) if introduces and not is_aside else None
        words = _NO_CONDITION.sub("", sentence_of(whole).words)
        if any(sign.search(words) for sign in _ASIDES):
            return None
    return None


def implied_lead(passage: Passage, sentence: Sentence) -> Lead | None:
    """A step of a workflow is due by a later "Commit", and an order under "Pull requests" by opening one."""
    heading = passage.headings[-1] if passage.headings else ""
    title = sentence_of(heading).words
    around = " ".join(sentence_of(each).words for each in passage.leads if each != heading)
    is_aside = re.search(
        r"\b(?:for|fail\w*|early|while|during|often)\b", f"{around} {sentence.words}"
    ) or any(sign.search(around) for sign in _ASIDES)
    if is_aside or not _CHECKS.search(passage.text) or not _FOR_ALL_WORK.fullmatch(title):
        return None
    for step in map(sentence_of, passage.later_steps):
        if _EDITING.match(step.words):  # Then this one comes before the work.
            return None
        for milestone, form in _STEPS.items():
            if form.match(step.words):
                return Lead(heading, deadline=Deadline((milestone,)))
    is_order = not passage.is_code and is_firm(sentence.words) and not re.search(r"\bci\b", sentence.words)
    if is_order and re.search(rf"\b(?:{_PULL_REQUESTS})\b", title):
        return Lead(heading, deadline=Deadline(("pull request",)))
    return None
