"""The orders in one sentence, by all the forms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..text.lazy_pattern import lazy_pattern
from .commands import commands_in
from .forms.branches import branch_bans, branch_names
from .forms.choices import choices_in, only_manager
from .forms.command_bans import ban_on_subject, command_bans
from .forms.deadlines import Found, deadline_in
from .forms.duties import SHORTCUT, duties_in, standing_duties
from .forms.parts import duties_by_parts, path_bans_by_parts
from .forms.path_bans import ban_by_pronoun, path_bans, private_file_bans
from .forms.phrases import AUTOMATIC, HEDGE, LABEL
from .forms.pipes import pipe_bans
from .forms.readings import readings_in
from .forms.requirements import required_flags, required_launchers
from .forms.tools import tool_bans
from .forms.triggers import KINDS, kinds_in
from .forms.updates import updates_in
from .leads import Lead
from .markdown import Passage
from .orders import Ban, Order
from .sentences import CODE, Sentence, sentence_of, split_sentences

_TWO_DEADLINES = lazy_pattern(
    rf"(.*? (?:before|after) [^⟦]*?)(?:[,;]|,? and) (?:run )?({CODE}.* (?:before|after|when) .*)"
)
# In a list of commands with notes, the moment in one's note is not the others'.
_NOTED = lazy_pattern(rf"(?<=\), )({CODE}) \((?:run |format (?:code )?)?(before [a-z ]+)\)$")
# "Run single tests while debugging, run them all when done".
_LATER_ORDER = lazy_pattern(
    r"(?:run|use|keep|prefer) [^;,]*(?:;|,(?: but| then)?) "
    r"((?:always )?(?:run|use) [^;,]*(?:before|when done)[^;]*)"
)
_NAMES_ONE_THING = lazy_pattern(rf"{LABEL}{CODE}(?:(?::| —) [^⟦]*)?")
_OPENS_WITH_CODE = lazy_pattern(rf"{LABEL}⟦0⟧")
# "`make fmt` formats the code. Run it before committing", and the same in a comment or a cell.
_RUN_IT = lazy_pattern(
    r"(?:^|[(,;:—] ?)(?:always |(?:must|should) (?:always )?(?:be )?)?(?:run|use|do|required|mandatory|pass)"
    r"(?: it| this(?: command)?| these)?(?: locally)? ?(?:!?\)|$|to\b| —)"
)
_RUN_THESE = lazy_pattern(
    r"⟦0⟧(?: —)?(?: (?:always )?(?:run|format|lint|check|verify|regenerate)(?: [a-z]+){0,4})?"
)
_OF_A_KIND = lazy_pattern(rf"(?:for )?({KINDS})(?: code| files| changes)?(?:$|:| —| \()")
_ONE_CASE = lazy_pattern(r"\b(?:option \w|quick(?:er)?|faster|windows|macos|linux|requires|needs)\b")
_ABOUT_GIT = lazy_pattern(r"(?i)\b(?:git|commit\w*|push\w*|prs?|pull requests?|before)\b")
# In a list of files not to edit, an item may say what to do instead.
_NOT_ONE_OF_THEM = lazy_pattern(r"\bedit (?:\w+ )?here\b|^never edit (?:regenerate|run|use|edit|to|instead) ")
_NEARBY = 6  # Sentences at the start of a passage that may name what a choice rules out.
_EARLIER = 3  # Sentences that a pronoun may reach back.


def own_orders(
    passage: Passage, sentences: Sequence[Sentence], index: int, items: Sequence[str], lead: Lead | None
) -> list[Order]:
    """`items` are the texts that the passage introduces."""
    sentence, earlier = sentences[index], sentences[max(index - _EARLIER, 0) : index][::-1]
    leads = [sentence_of(said[-1][1]) for each in passage.leads[:2] if (said := split_sentences(each))]
    opening = [each for each in leads if _NAMES_ONE_THING.fullmatch(each.words)]
    # In a table, the cell with the command is led by this one, and gives the duty itself.
    subject = _subject(sentences[: index + 1], [each for each in opening if each is leads[0]])
    orders: list[Order] = [
        *ban_by_pronoun(sentence, [*earlier, *opening[:1]]),
        *private_file_bans(sentence, earlier),
    ]
    if named := subject or _subject(sentences[: index + 1], opening):
        orders += ban_on_subject(sentence, named)
    if not passage.is_code:
        orders += _bans(sentence)
        orders += required_flags(sentence, earlier)
        orders += readings_in(sentence, leads)
        orders += branch_names(sentence, [sentence_of(each) for each in items if "branch" in sentence.words])
        implied = [*only_manager(sentence), *required_launchers(sentence)]
        if implied and not any(isinstance(ban, Ban) for each in sentences[:_NEARBY] for ban in _bans(each)):
            orders += implied
    if not (subject or sentence.codes) and earlier and len(earlier[0].codes) == 1:
        subject = earlier[0] if commands_in(earlier[0].codes[0]) else None  # "We use `black`. Run it ..."
    for found in filter(None, map(deadline_in, _clauses(sentence))):
        if lead and lead.deadline and found.deadline.milestones == ("finish",):
            found = found._replace(deadline=replace(found.deadline, milestones=lead.deadline.milestones))
        orders += _due(passage, sentence, found, subject)
    return orders


def orders_by_parts(passage: Passage, sentences: Sequence[Sentence], index: int) -> list[Order]:
    """For a sentence that fits no form."""
    sentence, following = sentences[index], next(iter(sentences[index + 1 :]), None)
    if SHORTCUT.search(passage.comment):
        return []
    duties = duties_by_parts(sentence, following)
    if not duties and not _ABOUT_GIT.search(" ".join([*passage.leads, *passage.headings[-1:]])):
        duties = standing_duties(sentence)
    return [*duties, *path_bans_by_parts(sentence, sentences[:index][-1:])]


def led_orders(passage: Passage, sentence: Sentence, lead: Lead) -> list[Order]:
    """Of an item that takes its sense from its lead."""
    if lead.deadline is None:
        if _NOT_ONE_OF_THEM.search(sentence.words):
            return []
        return _bans(sentence) + _due_in(passage, sentence)
    comment = sentence_of(passage.comment).words
    if HEDGE.search(comment) or SHORTCUT.search(comment) or SHORTCUT.search(sentence.words.partition("⟧")[0]):
        return []
    if _ONE_CASE.search(" ".join([comment, *re.findall(r"\(.*?\)|^[^⟦]*:", sentence.words)])):
        return []
    if SHORTCUT.search(sentence.words) and len(sentence.codes) == 1:
        return []
    labels = (comment, sentence.words, *(sentence_of(each).words for each in passage.leads[:1]))
    kind = next(filter(None, map(_OF_A_KIND.match, labels)), None)
    deadline = replace(lead.deadline, paths=lead.deadline.paths or kinds_in(kind[1] if kind else ""))
    duties = duties_in(sentence, sentence.words, deadline, listed=True)
    return [*duties] or [*updates_in(sentence, sentence.words, deadline)]


def _due_in(passage: Passage, sentence: Sentence) -> list[Order]:
    found = deadline_in(sentence)
    return _due(passage, sentence, found, None) if found else []


def _subject(sentences: Sequence[Sentence], leads: Sequence[Sentence]) -> Sentence | None:
    """The sentence whose opening code "it" stands for, as long as no other code has come since."""
    named = [each for each in sentences[:-1] if each.codes]
    if len(named) > 1:
        return None
    first = next(iter([*named, *(sentences[-1:] if sentences[-1].words.count("⟦0⟧") else ()), *leads]), None)
    return first if first and _OPENS_WITH_CODE.match(first.words) else None


def _due(passage: Passage, sentence: Sentence, found: Found, subject: Sentence | None) -> list[Order]:
    rest, deadline = found.rest, found.deadline
    is_about_subject = _RUN_IT.search(rest) or (passage.is_code and _RUN_THESE.fullmatch(rest))
    if subject and is_about_subject:
        is_firm = not (HEDGE.search(rest) or AUTOMATIC.search(rest) or SHORTCUT.search(passage.comment))
        return [*duties_in(subject, "run ⟦0⟧", deadline)] if is_firm else []
    if passage.is_code:
        return []
    return [*duties_in(sentence, rest, deadline)] or [*updates_in(sentence, rest, deadline)]


def _clauses(sentence: Sentence) -> list[Sentence]:
    """ "Run A before committing and B before pushing" is two orders."""
    if noted := _NOTED.search(sentence.words):
        return [Sentence(f"{noted[1]} {noted[2]}", sentence.codes)]
    if later := _LATER_ORDER.fullmatch(sentence.words):
        return [sentence, Sentence(later[1], sentence.codes)]
    found = _TWO_DEADLINES.fullmatch(sentence.words)
    parts = (found[1], f"run {found[2]}") if found else (sentence.words,)
    return [Sentence(words, sentence.codes) for words in parts]


def _bans(sentence: Sentence) -> list[Order]:
    choices = list(choices_in(sentence))
    return [*_call_bans(sentence, choices), *path_bans(sentence), *branch_bans(sentence), *choices]


def _call_bans(sentence: Sentence, choices: Sequence[Ban]) -> Iterator[Order]:
    chosen = {command for choice in choices for command in choice.commands}
    yield from (ban for ban in command_bans(sentence) if chosen.isdisjoint(ban.commands))
    yield from pipe_bans(sentence)
    yield from tool_bans(sentence)
