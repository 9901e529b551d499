"""Whether the words around an order narrow it in a way that tool calls do not show."""

import re
from collections.abc import Sequence

from .commands import RIVALS, are_rivals
from .deadlines import deadline_in
from .markdown import Passage
from .orders import Ban, Duty, Order
from .sentences import Sentence, sentence_of, split_sentences

_ALLOWS = (
    r"unless|except|(?<!no )(?<!without )exceptions?|only (?:if|when|use|run)|if you must|fall(?:ing)? ?back"
    r"|if (?:\S+ ){0,3}(?:needed|necessary|possible|(?:un)?available|asked|requested)"
    r"|(?:is|are) (?:fine|ok|okay|allowed|acceptable)"
)
_AFTERTHOUGHT = re.compile(rf"\b(?:{_ALLOWS})\b")
EXCEPTION = re.compile(
    rf"\b(?:{_ALLOWS}|until|only (?:for|after)|other than|by default|(?:when|where|whenever) "
    r"(?:possible|available)"
    r"|without(?! (?:any )?(?:exception|errors|warnings|failures|issues)))\b"
)
_FIRM_ONLY = re.compile(r"^(?:[a-z ]+: )?only use\b")
_CONDITION = re.compile(
    r"(?:^|: |; |— )(?:if|when|whenever|while|during|for|in|on|inside|after|before|once|to)\b"
    r"(?! (?:working (?:in|on|with) )?(?:this|the) (?:repo|project|codebase)| committing,| using git)"
)
_EXAMPLE = re.compile(r"\b(?:examples?|e\.g|troubleshooting)\b")
_OCCASIONAL = re.compile(
    r"^(?:when|if|adding|creating|upgrading|updating) |\b(?:releas(?:e|es|ing)|publishing|optional)\b"
)
_ABOUT_SCRIPTS = re.compile(r"\b(?:scripting|shell scripts?|bash|dockerfiles?|portab\w+|compatib\w+)\b")


def is_narrowed(order: Order, passage: Passage, own: Sentence, following: Sentence | None) -> bool:
    closing = [said[-1][1] for lead in passage.leads if (said := split_sentences(lead))]
    # A paragraph that ends as any other does, and not with a colon, binds a list only by its first clause.
    leads = [sentence_of(text.partition(";")[0] if text.endswith(".") else text) for text in closing]
    around = [*leads, *map(sentence_of, passage.headings[1:])]
    if any(_EXAMPLE.search(each.words) for each in around):
        return True
    if any(EXCEPTION.search(_FIRM_ONLY.sub("", each.words)) for each in (own, *leads[:1])):
        return True
    if following and _AFTERTHOUGHT.search(
        _FIRM_ONLY.sub("", following.words) if _is_general(order) else following.words
    ):
        return True
    if isinstance(order, Duty):
        return _any_narrows([each for each in leads if " " in each.words], _CONDITION) or _any_narrows(
            around, _OCCASIONAL
        )
    if _is_general(order):
        return False
    if _may_be_about_scripts(order) and any(_ABOUT_SCRIPTS.search(each.words) for each in around):
        return True
    opening = re.split(r"\b(?:never|not|avoid|instead)\b", own.words, maxsplit=1)[0]
    return any(_CONDITION.search(words) for words in (opening, *(each.words for each in leads)))


def _any_narrows(sentences: Sequence[Sentence], sign: re.Pattern[str]) -> bool:
    return any(sign.search(each.words) and not deadline_in(each) for each in sentences)


def _is_general(order: Order) -> bool:
    """Such a ban can come up on one occasion only, so a condition before it just names that occasion."""
    if not isinstance(order, Ban):
        return False
    is_choice = bool(order.instead) and all(are_rivals(order.instead[0], each) for each in order.commands)
    return is_choice or order.without is not None or order.flags == ("--no-verify",)


def _may_be_about_scripts(order: Order) -> bool:
    managers = RIVALS[0] | RIVALS[1] | {"git"}
    return isinstance(order, Ban) and any(each.program not in managers for each in order.commands)
