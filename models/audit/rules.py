"""The rules of an instruction file, each with the orders in it or the reason that it has none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from .aggregates import Aggregates
from .bans import NEVER, bans_in
from .choices import choices_in, only_choice
from .commands import commands_in
from .corrections import bare
from .deadlines import deadline_in
from .duties import HEDGE, duties_in
from .exceptions import EXCEPTION, is_narrowed
from .leads import Lead, lead_of
from .markdown import Passage, passages_of
from .orders import Ban, Duty, Order
from .sentences import CODE, Sentence, sentence_of, split_sentences

CONDITIONAL = "It has a condition or an exception that tool calls do not show."
NOT_UNDERSTOOD = "It may be about calls, but not in a form that gives a sure check."
NOT_ABOUT_CALLS = "It is about content or judgement, and tool calls show only commands and paths."

_DIRECTIVE = re.compile(
    r"\b(?:(?:never|always)(?! \w+(?:[^s]s|ed)\b)|must|do not|should|avoid|prefer|make sure"
    r"|ensure|forbidden)\b"
    r"|(?:^|: |, )(?:use|run|keep|follow|write|add|update|no|only)\b"
)
_ABOUT_CALLS = re.compile(
    r"\b(?:commit(?! (?:messages?|history))|committing|push|pushing|run|edit|deploy|install)\b"
)
_WITHOUT = re.compile(
    r"(?:never|do not) (?P<verb>commit|push)(?: code| changes)? without (?:first )?(?:running )?"
    r"(?P<what>.*?)(?: first| passing)?$"
)
_SKIP = re.compile(r"\b(?:never|do not) skip(?: running)?\b")
# "`make fmt` formats the code. Run it before committing", and the same in a comment.
_RUN_IT = re.compile(r"(?:^|[(,;—] ?)(?:always |must (?:be )?)?(?:run|use|required|pass)(?: it| this)? ?\)?$")
_TWO_DEADLINES = re.compile(
    rf"(.*? before [^⟦]*?)(?:[,;]|,? and) (?:run )?({CODE}.* (?:before|after|when) .*)"
)
_NEARBY = 6  # Sentences at the start of a passage that may name what a choice rules out.
_SUBJECT = re.compile(rf"(?:[a-z ]{{1,30}}: )?({CODE})")


@dataclass(frozen=True)
class Rule:
    line: int
    text: str
    orders: tuple[Order, ...] = ()
    reason: str | None = None
    """Why it has no orders."""


def read_rules(text: str, quoted: Sequence[str] = (), *, covers: bool = True) -> list[Rule]:
    """A sentence that holds one of `quoted` is a rule, whatever its form."""
    passages, quotations = passages_of(text), tuple(map(bare, quoted))
    # Under a heading or a label, the items are the rules.
    introductions = {text for each in passages for text in each.leads}
    rules = [
        replace(rule, line=passage.line + rule.line)
        for passage in passages
        for rule in _rules_of(replace(passage, line=0), quotations)
        if rule.orders or rule.text.endswith(".") or passage.text not in introductions
    ]
    if not covers:
        return rules
    aggregates = Aggregates(passages)
    return [
        replace(rule, orders=tuple(aggregates.covering(order, rule.line) for order in rule.orders))
        for rule in rules
    ]


@lru_cache(maxsize=4096)  # The versions of a file share most of their passages.
def _rules_of(passage: Passage, quotations: tuple[str, ...]) -> tuple[Rule, ...]:
    return tuple(_rules_in(passage, lead_of(passage), quotations))


def _rules_in(passage: Passage, lead: Lead | None, quotations: Sequence[str]) -> Iterator[Rule]:
    said = f"{passage.text} — {passage.comment}" if passage.is_code and passage.comment else passage.text
    pieces = [(0, said)] if passage.is_code else split_sentences(said)
    sentences = [sentence_of(text) for _, text in pieces]
    for index, (breaks, text) in enumerate(pieces):
        sentence = _as_order(sentences[index])
        orders = _own_orders(sentence, sentences[max(index - 1, 0) : index], sentences, passage.is_code)
        is_led = lead is not None and not orders and (index == 0 or sentence.words.startswith("run "))
        if lead and is_led:
            text, sentence = f"{lead.text.rstrip(':. ')}: {text}", _as_order(sentence.under(lead.start))
            orders = _led_orders(sentence, lead, passage)
        elif orders and index and not sentence.codes:  # It takes its subject from the passage.
            text = " ".join(earlier for _, earlier in pieces[max(index - 2, 0) : index + 1])
        following = next(iter(sentences[index + 1 : index + 2]), None)
        sure = [
            order for order in dict.fromkeys(orders) if not is_narrowed(order, passage, sentence, following)
        ]
        if orders:
            yield Rule(passage.line + breaks, text, tuple(sure), None if sure else CONDITIONAL)
        elif (
            (is_led and not text.endswith(":"))
            or _reads_as_a_rule(passage, sentence)
            or any(each in bare(text) for each in quotations)
        ):
            yield Rule(passage.line + breaks, text, reason=_reason(sentence))


def _as_order(sentence: Sentence) -> Sentence:
    """ "Never commit without X" means "run X before commit"."""
    words = _WITHOUT.sub(r"run \g<what> before \g<verb>", sentence.words)
    return Sentence(_SKIP.sub("run", words) if " before " in words else words, sentence.codes)


def _own_orders(
    sentence: Sentence, earlier: Sequence[Sentence], passage: Sequence[Sentence], is_code: bool
) -> list[Order]:
    orders = [] if is_code else _bans(sentence)
    if earlier and not sentence.codes and not orders:  # "`P` is generated. Do not edit it."
        joined = bans_in(Sentence(f"{earlier[-1].words}; {sentence.words}", earlier[-1].codes))
        orders = [order for order in joined if order not in bans_in(earlier[-1])]
    if not is_code and (only := only_choice(sentence)) and not any(map(_bans, passage[:_NEARBY])):
        orders.append(only)
    subject = _SUBJECT.match(passage[0].words)
    for found in filter(None, map(deadline_in, _clauses(sentence))):
        if subject and _RUN_IT.search(found.rest) and not HEDGE.search(found.rest):
            orders += duties_in(passage[0], f"run {subject[1]}", found.deadline)
        elif not is_code:
            orders += duties_in(sentence, found.rest, found.deadline)
    return orders


def _clauses(sentence: Sentence) -> list[Sentence]:
    """ "Run A before committing and B before pushing" is two orders."""
    found = _TWO_DEADLINES.fullmatch(sentence.words)
    parts = (found[1], f"run {found[2]}") if found else (sentence.words,)
    return [Sentence(words, sentence.codes) for words in parts]


def _bans(sentence: Sentence) -> list[Order]:
    choices = choices_in(sentence)
    chosen = {command for choice in choices for command in choice.commands}
    plain = [ban for ban in bans_in(sentence) if not isinstance(ban, Ban) or chosen.isdisjoint(ban.commands)]
    return [*plain, *choices]


def _led_orders(sentence: Sentence, lead: Lead, passage: Passage) -> list[Order]:
    if lead.deadline is None:
        return _own_orders(sentence, (), [sentence], is_code=False)
    comment = sentence_of(passage.comment).words
    if HEDGE.search(comment) or re.match(r"or\b", comment or sentence.words):
        return []
    duties: list[Duty] = duties_in(sentence, sentence.words, lead.deadline, listed=True)
    return [*duties]


def _reads_as_a_rule(passage: Passage, sentence: Sentence) -> bool:
    return not passage.is_code and sentence.words.count(" ") > 1 and bool(_DIRECTIVE.search(sentence.words))


def _reason(sentence: Sentence) -> str:
    if not (any(map(commands_in, sentence.codes)) or _ABOUT_CALLS.search(sentence.words)):
        return NOT_ABOUT_CALLS
    is_conditional = EXCEPTION.search(sentence.words) or HEDGE.search(re.sub(NEVER, "", sentence.words))
    return CONDITIONAL if is_conditional else NOT_UNDERSTOOD
