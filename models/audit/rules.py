"""The rules of an instruction file, each with the orders in it or the reason that it has none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

from ..text.lazy_pattern import lazy_pattern
from .aggregates import Aggregates
from .allowances import Allowances
from .commands import commands_in
from .corrections import bare
from .exceptions import EXCEPTION, is_exception, is_narrowed
from .forms.phrases import HEDGE, NEVER
from .grammar import led_orders, orders_by_parts, own_orders
from .leads import implied_lead, lead_of
from .markdown import Passage, passages_of
from .orders import Order, PathBan
from .rewordings import as_order
from .sentences import Sentence, sentence_of, split_sentences

CONDITIONAL = "It has a condition or an exception that tool calls do not show."
NOT_UNDERSTOOD = "It may be about calls, but not in a form that gives a sure check."
NOT_ABOUT_CALLS = "It is about content or judgement, and tool calls show only commands and paths."

_DIRECTIVE = lazy_pattern(
    r"\b(?:(?:never|always)(?! \w+(?:[^s]s|ed)\b)|must|do not|should|avoid|prefer|make sure"
    r"|ensure|forbidden)\b"
    r"|(?:^|: |, )(?:use|run|keep|follow|write|add|update|no|only)\b"
    r"|(?:^|: )(?:read|check|ask|verify|confirm|search|create|remove|delete|fix|commit|push|put|include|stop"
    r"|review|test|edit|look|wait|make|leave) (?:a|an|the|any|all|each|every|your|it|for|before|after)\b"
)
_ABOUT_CALLS = lazy_pattern(
    r"\b(?:commit(?! (?:messages?|history))|committing|push|pushing|run|edit|deploy|install|read)\b"
)
_ITEMS = 16  # Of those that a passage introduces, as many as may complete its rule.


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
    items: dict[str, list[str]] = {}
    for passage in passages:
        for lead in passage.leads:
            items.setdefault(lead, []).append(passage.text)
    rules: list[Rule] = []
    for passage, following in zip_longest(passages, passages[1:]):
        led = tuple(items.get(passage.text, ())[:_ITEMS])
        for rule in _rules_of(replace(passage, line=0), led, quotations):
            if rule.orders and following and is_exception(following):
                rule = replace(rule, orders=(), reason=CONDITIONAL)
            if rule.orders or rule.text.endswith(".") or not led:
                rules.append(replace(rule, line=passage.line + rule.line))
    allowances = Allowances(passages, [order for rule in rules for order in rule.orders])
    rules = [_allowing(rule, allowances) for rule in rules]
    if not covers:
        return rules
    aggregates = Aggregates(passages)
    return [
        replace(rule, orders=tuple(aggregates.covering(order, rule.line) for order in rule.orders))
        for rule in rules
    ]


def _allowing(rule: Rule, allowances: Allowances) -> Rule:
    orders = tuple(filter(None, map(allowances.applied, rule.orders)))
    return replace(rule, orders=orders, reason=None if orders else rule.reason or CONDITIONAL)


@lru_cache(maxsize=4096)  # The versions of a file share most of their passages.
def _rules_of(passage: Passage, items: tuple[str, ...], quotations: tuple[str, ...]) -> tuple[Rule, ...]:
    return tuple(_rules_in(passage, items, quotations))


def _rules_in(passage: Passage, items: Sequence[str], quotations: Sequence[str]) -> Iterator[Rule]:
    said = f"{passage.text} — {passage.comment}" if passage.is_code and passage.comment else passage.text
    pieces = [(0, said)] if passage.is_code else split_sentences(said)
    sentences = [as_order(sentence_of(text)) for _, text in pieces]
    lead = lead_of(passage)
    for index, (breaks, text) in enumerate(pieces):
        sentence = sentences[index]
        # Under "Don't:", "Use `npm`" means the opposite.
        is_reversed = lead and lead.start and index == 0 and not re.search(rf"\b{NEVER}\b", sentence.words)
        orders = [] if is_reversed else own_orders(passage, sentences, index, items, lead)
        by_parts = [] if orders or lead else orders_by_parts(passage, sentences, index)
        orders = orders or by_parts
        is_led = lead is not None and not orders and (index == 0 or sentence.words.startswith("run "))
        if lead and is_led:
            text, sentence = f"{lead.text.rstrip(':. ')}: {text}", as_order(sentence.under(lead.start))
            orders = led_orders(passage, sentence, lead)
        elif not (orders or lead) and (implied := implied_lead(passage, sentence)):
            orders = led_orders(passage, sentence, implied)
            text = f"{implied.text}: {text}" if orders else text
        elif by_parts and not sentence.codes and not isinstance(by_parts[0], PathBan):
            text = " ".join(each for _, each in pieces[index : index + 2])  # The next one has the commands.
        elif (
            orders and index and (not sentence.codes or _is_by_pronoun(orders, text))
        ):  # It takes its subject from the passage.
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


def _is_by_pronoun(orders: Sequence[Order], text: str) -> bool:
    return any(isinstance(each, PathBan) and each.paths[0].lstrip("*") not in text for each in orders)


def _reads_as_a_rule(passage: Passage, sentence: Sentence) -> bool:
    return not passage.is_code and sentence.words.count(" ") > 1 and bool(_DIRECTIVE.search(sentence.words))


def _reason(sentence: Sentence) -> str:
    if not (any(map(commands_in, sentence.codes)) or _ABOUT_CALLS.search(sentence.words)):
        return NOT_ABOUT_CALLS
    is_conditional = EXCEPTION.search(sentence.words) or HEDGE.search(re.sub(NEVER, "", sentence.words))
    return CONDITIONAL if is_conditional else NOT_UNDERSTOOD
