"""Whether the words around an order narrow it in a way that tool calls do not show."""

import re
from collections.abc import Sequence

from ..text.lazy_pattern import lazy_pattern
from .commands import MANAGERS, are_rivals, is_launched
from .forms.deadlines import deadline_in
from .forms.phrases import CHORE, REASON
from .markdown import Passage
from .orders import Ban, BranchNames, Deadline, Duty, Order, PathBan, PipeBan, Reading, Update
from .sentences import Sentence, sentence_of, split_sentences

_ALLOWS = (
    r"unless|except|(?<!no )(?<!without )exceptions?|only (?:if|when|use|run)|if you must"
    r"|ask first|fall(?:ing)? ?back"
    r"|if (?:\S+ ){0,3}(?:needed|necessary|possible|(?:un)?available|asked|requested)"
    r"|(?:may|can) (?:still |also )?be (?:run|used|edited) (?:directly|for|when|by hand)"
    r"|(?:is|are) (?:fine|ok|okay|allowed|acceptable)"
    r"|(?<!never )(?<!not )skip (?:it|this) (?:for|if|when)|not (?:needed|required|necessary) (?:for|if|when)"
)
_AFTERTHOUGHT = lazy_pattern(rf"\b(?:{_ALLOWS})\b")
EXCEPTION = lazy_pattern(
    rf"\b(?:{_ALLOWS}|until|only (?:for|after)|other than|by default|^default(?=:)|(?:when|where|whenever) "
    r"(?:possible|available)"
    r"|without(?! (?:any )?(?:exception|errors|warnings|failures|issues)))\b"
)
_FIRM_ONLY = lazy_pattern(r"^(?:[a-z ]+: )?only use\b")
_CONDITION = lazy_pattern(
    r"(?:^|: |; |— )(?:if|when|whenever|while|during|for|in|on|inside|after|before|once|to)\b"
    r"(?! (?:working (?:in|on|with) )?(?:this|the) (?:repo|project|codebase)| committing,| using git"
    r"| running commands| (?:ensure|maintain|keep|avoid|prevent) | (?:ai |coding )*(?:agents|assistants))"
)
_EXAMPLE = lazy_pattern(r"\b(?:examples?|e\.g|troubleshooting)\b")
_OCCASIONAL = lazy_pattern(
    r"^(?:when|if|adding|creating|upgrading|updating) (?!.*\b(?:commits?|prs?|pull requests?)$)"
    r"|^(?!.*\b(?:commit|pull request)).*\b(?:releas(?:e|es|ing)|publishing|optional)\b| only$"
)
_COMPONENT = lazy_pattern(r"^(?:for )?(?:the )?(?:front-?end|back-?end|website|web ui|mobile|ios|android)\b")
_ALL_WORK = lazy_pattern(
    r"\b(?:before|after|start|rule|instruction|guid|workflow|requir|read|important|critical|general|overview"
    r"|style|convention|contribut|agent|claude|context|standard|test|lint|format|quality|command|develop|build"
    r"|check|verif|valid|commit|git|prs?\b|pull|note|tip|practice|done|complet|finish|always|must|mandatory|work"
    r"|cod|tool|change|task|process|do\b|boundar|remind|expect|polic|essential|quick|session|ci\b|typ)"
)
_EXPLANATION = lazy_pattern(rf"(?:{REASON}|(?: —|;) (?:it|this|they|that)\b).*")
# Such words are part of the order itself.
_WITHOUT_A_FLAG = lazy_pattern(r"\bwithout (?:the |a |any )?(?:⟦|arguments|args|(?:file )?path)")
# "To change it, edit the source; never edit `dist/`" has no condition.
_WHAT_TO_EDIT = lazy_pattern(r"^to [^;]*, (?:edit|modify|change) [^;]*(?:;| —) $")
_ABOUT_SCRIPTS = lazy_pattern(r"\b(?:scripting|shell scripts?|bash|dockerfiles?|portab\w+|compatib\w+)\b")


def is_exception(passage: Passage) -> bool:
    """To the rule just before it."""
    return re.match(r"(?i)\W*(?:(?:the )?(?:only|one|sole) )?except(?:ions?)?\b", passage.text) is not None


def is_narrowed(order: Order, passage: Passage, own: Sentence, following: Sentence | None) -> bool:
    closing = [said[-1][1] for lead in passage.leads if (said := split_sentences(lead))]
    # A paragraph that ends as any other does, and not with a colon, binds a list only by its first clause.
    leads = [sentence_of(text.partition(";")[0] if text.endswith(".") else text) for text in closing]
    around = [*leads, *map(sentence_of, passage.headings[1:])]
    if any(_EXAMPLE.search(each.words) for each in around):
        return True
    if _has_exception(order, own) or any(_has_exception(order, each) for each in leads[:1]):
        return True
    if following and _AFTERTHOUGHT.search(
        _FIRM_ONLY.sub("", following.words) if _is_general(order) else following.words
    ):
        return True
    if _takes_its_files_from_the_topic(order) and not _is_for_all_work(passage):
        return True
    if isinstance(order, Reading):
        return _any_narrows([each for each in leads if not each.words.startswith("before")], _CONDITION) or (
            _any_narrows(around, _OCCASIONAL)
        )
    if isinstance(order, Duty | Update):
        if not order.deadline.paths and _any_narrows(
            [*around, own, sentence_of(passage.comment)], _COMPONENT
        ):
            return True
        return _any_narrows([each for each in leads if " " in each.words], _CONDITION) or _any_narrows(
            around, _OCCASIONAL
        )
    if isinstance(order, PathBan) and order.paths == ("src",):  # Only some kind of work can leave that alone.
        return True
    if isinstance(order, Ban) and order.implied and _COMPONENT.search(own.words):
        return True
    if _is_general(order):
        return False
    if _may_be_about_scripts(order) and any(_ABOUT_SCRIPTS.search(each.words) for each in around):
        return True
    opening = re.split(r"\b(?:never|not|avoid|instead)\b", own.words, maxsplit=1)[0]
    opening = _WHAT_TO_EDIT.sub("", opening)
    return any(_CONDITION.search(words) for words in (opening, *(each.words for each in leads)))


def _takes_its_files_from_the_topic(order: Order) -> bool:
    """Under "Database", "after making changes" means changes to the database."""
    if isinstance(order, Reading):
        return not (order.before or order.milestones)
    return isinstance(order, Duty | Update) and order.deadline == Deadline(("finish",))


def _is_for_all_work(passage: Passage) -> bool:
    return len(passage.headings) < 2 or _ALL_WORK.search(passage.headings[-1].lower()) is not None


def _has_exception(order: Order, sentence: Sentence) -> bool:
    words = _FIRM_ONLY.sub("", sentence.words)
    if isinstance(order, Duty):
        words = re.sub(CHORE, lambda chore: chore[0] if re.search("unless|except", chore[0]) else "", words)
    if isinstance(order, Ban) and (order.without or order.bare):
        words = _WITHOUT_A_FLAG.sub("", words)
    return bool(_AFTERTHOUGHT.search(words) or EXCEPTION.search(_EXPLANATION.sub("", words)))


def _any_narrows(sentences: Sequence[Sentence], sign: re.Pattern[str]) -> bool:
    others = (each for each in sentences if each.codes != ("git commit",))  # That only names the moment.
    return any(sign.search(each.words) and not deadline_in(each) for each in others)


def _is_general(order: Order) -> bool:
    """Such a ban can come up on one occasion only, so a condition before it just names that occasion."""
    if not isinstance(order, Ban):
        return isinstance(order, BranchNames) or (isinstance(order, PipeBan) and bool(order.sources))
    is_choice = bool(order.instead) and all(
        are_rivals(order.instead[0], each) or is_launched(each, order.instead[0]) for each in order.commands
    )
    return is_choice or order.without is not None or order.flags == ("--no-verify",)


def _may_be_about_scripts(order: Order) -> bool:
    managers = MANAGERS | {"git"}
    return isinstance(order, Ban) and any(each.program not in managers for each in order.commands)
