"""Phrases that several forms share.

A clause counts only if it is understood to its end. Words left over may narrow it, as "in CI" would.
"""

import re
from collections.abc import Iterator

from ...text.lazy_pattern import lazy_pattern
from ..commands import MANAGERS, Command, commands_in, paths_in
from ..sentences import Sentence

NEVER = (
    r"(?:never(?:,? ever,?)?|do not(?: ever)?|(?:must|should|may|shall) (?:not|never)|avoid|no|forbidden"
    r"|(?:are )?(?:not allowed|forbidden) to|under no circumstances(?: should you)?)"
)
START = r"(?:^|[:;,(] ?|— |\b(?:and|but|so) )(?:(?:you|(?:ai )?agents?|claude|we|please|always|absolutely) )*"
FILLER = (
    r"(?:directly|manually|by hand|yourself|locally|ever|at all|again|commands?|syntax|flags?|options?|etc"
    r"|(?:in|for|on|within) (?:this|the) (?:repo(?:sitory)?|project|codebase|workspace|monorepo)|here"
    r"|under any circumstances?|for any reason|anywhere|automatically|as an agent|exclusively|only|cli"
    r"|in your responses?|(?:when|while) working (?:in|on) this (?:repo(?:sitory)?|project)|in any case"
    r"|in automation|(?:in|during) (?:an |the )?agent sessions?|on your own|at any (?:time|point)"
    r"|without exception"
    r"|(?:in|from) the (?:terminal|shell|command line)"
    r"|(?:or|and) (?:any )?(?:other|similar|equivalent)(?: [a-z]+){0,2}"
    r"|to (?:bypass|skip|get (?:around|past)|work around|circumvent) [a-z -]*(?:hooks?|checks?))"
)
NARROWS = r"\b(?:in|on|for|when|if|that|after|before|from|during|while|with)\b"
REASON = (
    r"(?:, as|,? (?:because|since|as (?:it|they|this|these|that|the \w+ (?:\w+ )?is)|which|so"
    r"|to (?:ensure|avoid|prevent|keep)))\b"
)
NEXT_CLAUSE = (
    r"(?:,? (?:and |but )?(?:never|do not|always|instead|use|prefer|run)"
    r"|, (?:it|they|this|these|edit|create|open|regenerate|update|modify|change|even|not even|only|all|work"
    r"|let|ask|assume|just|stage))\b"
)
_OTHER_BAN = rf",? (?:or|nor) [a-z](?:(?!{NARROWS})[^;—])*(?:$|;| —)"
END = (
    rf"(?:,? {FILLER}| \((?!{NARROWS})[^()]*\))*"
    rf"(?:$|[;:]|\)(?! {NARROWS})| —|{REASON}|{NEXT_CLAUSE}|{_OTHER_BAN})"
)
SOME = r"(?:(?:the|a|an|any|bare|raw|plain|direct|just|global|globally installed|system) )*"
RUN = (
    r"(?:(?:try|attempt) to )?(?:manually |directly )?"
    r"(?:run(?:ning)?|us(?:e|ing)|execut(?:e|ing)|invok(?:e|ing)|call(?:ing)?|pass|do)"
)
IS_BANNED = r"(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not (?:allowed|permitted))"
LABEL = r"(?:[a-z /&-]{1,30}(?::| —) )?"
FIRM = lazy_pattern(r"\b(?:always|only|exclusively|must|required|mandatory)\b")

_CONDITIONS = (
    "(?<!even )(?:if|when)|whenever|where|unless|except|only|after|before|once|first time|depending|as needed"
)
_SUGGESTIONS = "optional(?:ly)?|consider|may|might|can|could|ideally|recommended|sometimes|as appropriate"
_SAMPLES = r"e\.g|for example|such as|one of|either|alternatively|otherwise|specific|single|individual|watch"
_DENIALS = (
    r"do not(?! (?:skip|cancel|commit|push|forget))|never(?! skip)|no need|not (?:need|requir|necess)\w*"
)
_SOME_WORK = (
    r"for (?!(?:all|every|any|each|errors|issues|formatting|linting|type|code|style|lint)\b)"
    r"(?:\S+ ){1,4}(?:changes|work|files|edits|code)"
    r"|(?:that|which) (?:touch(?:es)?|affects?|involves?)|touching|affecting|for anything"
)
HEDGE = lazy_pattern(rf"\b(?:{_CONDITIONS}|{_SUGGESTIONS}|{_SAMPLES}|{_DENIALS}|{_SOME_WORK})\b")
"""With one of these, a thing is not demanded every time."""
CHORE = (
    r"(?:,? and|,? then|[;,]) (?:also )?(?:update|add|fix|address|resolve|include|commit|stage|describe|note"
    r"|report|mention|write|document|list|link|review|keep) (?![^;]*\b(?:if you|only)\b)[^⟦;]*(?=$|;)"
)
"""Another thing to do, whose conditions are its own."""
AUTOMATIC = lazy_pattern(
    r"\b(?:(?<!to )automatic(?:ally)?|(?<!run pre-commit )(?<!run ⟦0⟧ )hooks?|husky|lint-staged"
    r"|lefthook|(?:it|this|ci) (?:runs|will run))\b"
)
MUST = (
    r"(?:(?:you|agents?|claude|contributors|please|always|also|then|and|first|finally,?|must|should|need to"
    r"|remember to|be sure to|make sure (?:to|you)|ensure you|do not forget to|at minimum,?|have to"
    r"|at least|it is (?:important|required|mandatory) to|are (?:expected|required) to) )*"
)
_VERB = r"(?=(?:run|use|edit|modify|commit|push|force[- ]push|amend|skip|bypass) ?)"
# "Never commit secrets, edit `dist/`, or push to main" forbids each.
_EARLIER_BANS = rf"(?:(?!{NARROWS})[^;—:]){{1,80}}?(?:(?:⟧|[a-z]s),? or |, (?=[^;—]*, or {_VERB})){_VERB}"
FORBIDS = rf"{START}{NEVER}:? (?:{_EARLIER_BANS})??"
_COMPOUND = lazy_pattern(r"[|>]|^\w+=")


def clause(form: str) -> re.Pattern[str]:
    return lazy_pattern(rf"{form}(?={END})")


def forbidding(action: str) -> re.Pattern[str]:
    return clause(rf"{FORBIDS}(?:{action})")


def orders_like(pattern: re.Pattern[str], sentence: Sentence) -> Iterator[re.Match[str]]:
    return (found for found in pattern.finditer(sentence.words) if not _is_description(sentence, found))


def _is_description(sentence: Sentence, found: re.Match[str]) -> bool:
    """As in "these tests are hermetic and do not use `docker`", or "runs natively (no `docker`)"."""
    if re.match(r"(?:and|but) do not", found[0]):
        return not re.match(r"(?:\w+: )?(?:always|never|do|use|run|keep|edit|work|you)\b", sentence.words)
    is_aside = re.match(r"(?:[,;(—]|and|but|so) ?no ", found[0])
    return is_aside is not None and not re.search("direct|manual", found[0])


def commands_at(sentence: Sentence, fragment: str, *, is_run: bool = False) -> tuple[Command, ...]:
    """A chain such as `cd x && git status` forbids neither part by itself."""
    codes = sentence.codes_in(fragment)
    simple = [code for code in codes if not _COMPOUND.search(re.sub("<.*?>", "", code))]
    each = [commands_in(code, is_run=is_run) for code in simple]
    commands = tuple(found[0] for found in each if len(found) == 1)
    if len(commands) == len(codes):
        return commands
    # Among names of other things, a lone word is likely one of those.
    return tuple(one for one in commands if len(one.words) > 1 or one.program in MANAGERS)


def paths_at(sentence: Sentence, fragment: str) -> tuple[str, ...]:
    return tuple(path for code in sentence.codes_in(fragment) for path in paths_in(code))
