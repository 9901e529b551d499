"""A moment in any wording. It is known by its key word, if no word beside it says anything special."""

import re

from ...text.lazy_pattern import lazy_pattern
from ..sentences import CODE
from .triggers import KINDS

# A word that is not here, such as "major" or "migration", may narrow the moment.
_PLAIN = """
    a an the any every each all your you you're you've have are is has been it its them this that anything
    something or and as of to for up new own final code source changes? edits? work tasks? files?
    modifications? implementation make makes making made do doing git github upstream remote origin branch
    user repo repository codebase project
"""
_DONE = r"done|complete|completed|completing|completion|finish|finished|finishing|finali[sz]ing|hand-?off"
_STEPS = {
    "committing": r"commit|commits|commit?ting|committed",
    "pushing": r"push|pushes|pushing|pushed",
    "opening a pr": r"prs?|mrs?|(?:pull|merge)[- ]requests?|submit|submitting|submitted|submission",
    "finishing": rf"{_DONE}|wrap|wrapping|handing|yielding",
}
_OF_STEPS = r"""
    (?:open|creat|rais|send|propos|present|stag|request)(?:e|ing|ed)? for\sreview
    (?:consider|declar|mark|call|claim|report|say)(?:e|ing|ed)?
    patch patches contribution contributions back off over success can be feature fix
    being try trying attempting
"""
_CHANGE = r"changes?|edits?|modifications?|(?:chang|edit|modify|touch)(?:e|ed|ing)?|modified"
_PLACES = "in|under|inside|directory|folder"
_OF_CHANGES = "done finish finished finishing complete completing applying writing set batch round series"


def _phrase(*vocabularies: str) -> str:
    word = "|".join(vocabularies)
    return rf"(?:[ /](?:{word})(?![\w'-])){{1,12}}"


def _any_of(words: str) -> str:
    return "|".join(words.split())


_ENDS = r"(?=$|[,:;)]| —| \(| (?:run|always|please|you must|make sure|ensure|so|with|using|by|to \w+)\b)"
_BEFORE = lazy_pattern(
    rf"\b(?:before|prior to|ahead of)({_phrase(_any_of(_PLAIN + _OF_STEPS), *_STEPS.values())}){_ENDS}"
)
_AFTER = lazy_pattern(
    rf"\b(?:after|whenever|once(?= you)|(?:each|every|any) ?time)"
    rf"({_phrase(_any_of(_PLAIN + _OF_CHANGES), _CHANGE, KINDS, CODE, _PLACES)}){_ENDS}"
)


def with_plain_moments(words: str) -> str:
    """ "Before you hand the work back to the user" becomes "before finishing"."""
    return _AFTER.sub(_after, _BEFORE.sub(_before, words))


def _before(found: re.Match[str]) -> str:
    steps = [step for step, keys in _STEPS.items() if re.search(rf"\b(?:{keys})\b", found[1])]
    # "Before you call a pull request done" is neither of the two, and "a new feature" is not all work.
    is_unclear = (len(steps) > 1 and not re.search(r" or | and |/", found[1])) or re.search(
        r"\b(?:new (?!commit|pr|pull)|final (?:commit|push))", found[1]
    )
    return f"before {' or '.join(steps)}" if steps and not is_unclear else found[0]


def _after(found: re.Match[str]) -> str:
    phrase = found[1]
    if not re.search(rf"\b(?:{_CHANGE})\b", phrase) or re.search(
        r"\b(?:new|this|that|them|it|its)\b", phrase
    ):
        return found[0]
    if re.search(r"\b(?:git|github|upstream|remote|origin|branch|user|tasks?|project)\b", phrase):
        return found[0]
    if re.search(r"\bthe (?:file|change|edit)$", phrase):  # One that was just spoken of.
        return found[0]
    codes, kinds = re.findall(CODE, phrase), re.findall(rf"\b{KINDS}\b", phrase)
    if codes and kinds:  # "Go files in `api/`" are fewer than either.
        return found[0]
    return f"after changing {' or '.join(codes or kinds)}" if codes or kinds else "after changes"
