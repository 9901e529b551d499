"""Other ways to say what a form reads: "never commit without X" means "run X before commit"."""

from ..text.lazy_pattern import lazy_pattern
from .forms.phrases import NARROWS
from .forms.triggers import KINDS
from .sentences import CODE, CODES, Sentence

_REWORDINGS = {
    lazy_pattern(pattern): plain
    for pattern, plain in {
        r"(?:never|do not) (?P<verb>commit|push|finish|(?:open|create|submit) a (?:pr|pull request))"
        r"(?: code| changes)? "
        r"(?:without (?:first )?(?:running )?|until |unless (?=⟦)|that (?:fails|does not pass) (?=⟦))"
        r"(?P<what>.*?)(?: first| passing| pass(?:es)?| succeeds)?$": r"run \g<what> before \g<verb>",
        rf"\bonly (?P<verb>commit|push) (?:after|once|when|if) (?P<what>{CODES}) "
        r"(?:pass(?:es)?|succeeds?)$": r"run \g<what> before \g<verb>",
        rf"^ci (?:runs|checks|enforces) (?P<what>{CODES})(?:,| —|;) (?:so )?(?:always )?run (?:it|them)\b": (
            r"run \g<what>"
        ),
        r"^(?:always )?(?:finish|end) (?:every|each) (?:task|change) (?:by running|with) "
        rf"(?P<what>{CODES})$": r"run \g<what> before finishing",
        rf"^(?:treat|consider) (?P<what>.*?{CODES}) (?:as )?read-only\b": r"never edit \g<what>",
        rf"^leave (?P<what>{CODES}) (?:alone|untouched)\b": r"never edit \g<what>",
        rf"\bkeep (?P<what>[^;,]*?{CODES}(?: files)?) out of (?:git|version control|commits)\b": (
            r"never commit \g<what>"
        ),
        rf"(?<=not |ver )add (?P<what>{CODES}) to (?:git|version control)\b": r"commit \g<what>",
        rf"^(?:start|begin) by reading (?P<what>{CODES})$": r"read \g<what> before starting",
        r"^(?:always )?commit (?:after )?(?:every|each) turn(?: —.*)?$": "always commit after changes",
        r"^(?:every|each) (?:pr|pull request) (?:needs|requires|must (?:have|include)) an? "
        r"(?:changelog )?entry "
        rf"in (?P<what>{CODE})$": r"update \g<what> in every pr",
        r"\bbefore and after\b": "after",
        r"\b(?:never|do not) skip(?: running)?\b(?=.* before )": "run",
        r"(?:(?:a|the|your) )?(?:work|task|change) is not (?:done|complete|finished) until "
        rf"(?P<what>{CODE}.*?) "
        r"(?:pass(?:es)?|succeeds?|completes? successfully)$": r"run \g<what> before finishing",
        rf"\balways (?:format|lint|check|type-?check|verify|validate) (?:(?:any|all|your|new|the) )*"
        rf"(?P<kind>(?:{KINDS} )?)(?:code|changes)(?: you write)? (?:with|using|by running) "
        rf"(?P<what>{CODE})$": r"run \g<what> after \g<kind>changes",
        rf"\balways run (?P<what>{CODES}) to (?:verify|validate|check) (?:(?:your|any|all) )?"
        r"(?:changes|work)(?=$|;| —)": r"run \g<what> after changes",
    }.items()
}
_VERB = r"(?:run|use|edit|modify|commit|push|skip) "
_ITEM = rf"{_VERB}(?:(?!{NARROWS})[^,;—])+"
_SEVERAL_BANS = lazy_pattern(rf"(?:never|do not)(?:: |(?=.*, or {_VERB}) ){_ITEM}(?:, (?:or )?{_ITEM})+")
_BETWEEN_BANS = lazy_pattern(r", (?:or )?")


def as_order(sentence: Sentence) -> Sentence:
    words = sentence.words
    if _SEVERAL_BANS.fullmatch(words):
        words = _BETWEEN_BANS.sub("; never ", words)
    for pattern, plain in _REWORDINGS.items():
        words = pattern.sub(plain, words)
    return Sentence(words, sentence.codes)
