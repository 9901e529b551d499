"""What a list item, a table cell or a line of code means under "Never:" or "Before committing:"."""

from typing import NamedTuple

from ..text.lazy_pattern import lazy_pattern
from .commands import commands_in
from .forms.deadlines import deadline_in
from .forms.duties import SHORTCUT, duties_in
from .forms.path_bans import EDITS
from .forms.phrases import AUTOMATIC, HEDGE, NEVER
from .markdown import Passage
from .orders import Deadline
from .sentences import CODE, sentence_of, split_sentences

_FORBIDS = lazy_pattern(
    rf"(?:^|: |— |\(|\band )(?:(?:you|agents?|claude) )?(?:{NEVER}|do nots?|don'ts"
    r"|prohibited|not allowed|banned|instead of"
    r"|(?:things|what|files) (?:not to do|to avoid|to never|not to|you must (?:not|never)))"
    rf"(?: (?:(?P<edit>{EDITS})|(?P<verb>run|use|commit)|do|commands|actions|operations|git \w+))?"
    r"(?: (?:any of )?(?:this|these|them|the following|generated)(?: \w+)?| files)?"
    r"(?: manually| directly| by hand)?\)?$"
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
_POINTS_AHEAD = lazy_pattern(r"\b(?:following|below|(?:run|pass) (?:all (?:of )?)?these)\b")
# A column's name, or a warning of what follows from skipping.
_NO_CONDITION = lazy_pattern(
    r"^when(?::|$)|\bif (?:you skip|any\b|they\b|these\b|skipped).*|\((?:and )?do not [^()]*\)"
    r"|\b(?:otherwise,? )?ci will (?:fail|reject)[^.:]*"
)
_ASIDES = (AUTOMATIC, HEDGE, SHORTCUT, _DESCRIBES, _CHANGES_SUBJECT, _SAMPLES)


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
        if depth == 0 and introduces and (never := _FORBIDS.search(last.words)):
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
