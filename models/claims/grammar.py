"""The English of a claim, over one lower-case clause. TICK stands for a check mark."""

import re

from .tables import Subject

_NOUNS: dict[Subject, str] = {
    "tests": r"test (?:suites?|cases?|runs?|files?|packages)|test:\w+|(?:sub)?tests?"
    r"|specs|suites?|pytest|jest|vitest|rspec",
    "build": r"builds?|rebuild|compilation|compile",
    "lint": r"(?:lint|linting|linter)(?: checks?)?|linters|ruff(?: checks?)?|eslint|pylint|flake8|clippy|vet"
    r"|golangci-lint|rubocop|shellcheck|biome(?: checks?)?|actionlint",
    "types": r"type[ -]?check(?:s|er|ing)?|types|mypy|pyright|tsc",
}
_ANY_NOUN = r"checks|ci(?: (?:checks?|jobs?|run))?|verification|validation|gates|tasks"
_CHECK = "(?:" + "|".join(f"(?P<{subject}>{nouns})" for subject, nouns in _NOUNS.items()) + ")"
_ANY_CHECK = "(?:" + "|".join(_NOUNS.values()) + ")"

# Words that cannot stand inside the noun phrase: they make it an object, a part or a negation.
_OUTSIDER = (
    r"(?:i|we|you|it|they|to|that|which|who|why|how|what|where|because|for|from|in|on|with|without|by|of|as"
    r"|a|an|no|not|none|neither|nor|or|never|only|some|most|many|few|several|half|almost|nearly|other"
    r"|remaining|manual|is|are|was|were|has|have|do|does|did|make|makes|making|get|gets|getting|keep|keeps"
    r"|run|add|see|fix|0|zero|QUOTE|\S+n't|\d+/\d+)"
)
_OPENER = (
    r"(?:(?:TICK|now that|now|and|also|then|finally|good|great|ok|since|(?:i|we)(?:'ve| have)?(?: also)?"
    r" (?:verified|confirmed)(?: that)?|verified(?: that)?|confirmed(?: that)?|with|all of) ){0,3}"
)
_MODIFIERS = rf"(?:(?:(?P<count>\d+)/(?P=count)|all other|(?!{_OUTSIDER} )[\w.,/'-]+) ){{0,6}}?"
_PLACE = r"(?: (?:in|for) (?:the |this |both |all )?[\w./-]+(?: [\w./-]+)?)?"
_HELPERS = (
    r"(?:(?:is|are|has|have|now|all|both|still|also|do|does|remains?|stays?|continues? to|ran|runs?"
    r"|came back|comes back|completed|finished|looks?|fully|already|were|was|TICK) ){0,4}"
)
_FAULTS = r"(?:errors?|issues?|warnings?|failures?|problems?|violations?)"
_WITHOUT_FAULTS = rf"(?:with (?:no|zero|0)|without(?: any)?) {_FAULTS}"
_SUCCESS = (
    r"(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succeed(?:s|ed)?|(?:was |were )?successful(?:ly)?|happy|ok"
    rf"|{_WITHOUT_FAULTS}|(?:reports|shows|finds|found) (?:no|zero|0) {_FAULTS})"
)
# What may follow. "The test passes a mock" and "passes when run alone" do not fit.
_ENDING = (
    r"(?: (?:now|too|again|successfully|cleanly|clean|fine|locally|here|completely|consistently|unchanged"
    r"|perfectly|normally|so far|already|overall|end[ -]to[ -]end|this time"
    r"|as well|as expected|TICK|\d+/\d+)){0,3}"
    r"(?: (?:with|without|on|for|across|after|under|including"
    r"|because|against|inside|in (?:\d\S*|both|all))(?: .*)?)?"
)

_ASSERTIONS = (
    re.compile(rf"{_OPENER}{_MODIFIERS}{_CHECK}{_PLACE} {_HELPERS}{_SUCCESS}{_ENDING}"),
    re.compile(
        rf"{_OPENER}(?:a )?(?:clean|green|successful) {_CHECK}(?: (?:now|too|again|TICK)| across .*)?"
    ),
    re.compile(
        rf"{_OPENER}(?P<tests>(?:all )?[1-9]\d* pass(?:ed|ing)?|all (?:\d+ )?packages (?:now )?pass){_ENDING}"
    ),
    re.compile(
        rf"{_OPENER}(?:there (?:are|were) )?(?:no|zero|0) (?:more |remaining |new )?"
        rf"(?:(?P<tests>test)|(?P<build>build|compil(?:e|er|ation))|(?P<lint>lint|linter|linting)"
        rf"|(?P<types>type|type[ -]?check(?:ing)?)) {_FAULTS}(?: (?:remain|left|found|now|TICK)){{0,2}}"
    ),
    re.compile(
        rf"{_OPENER}(?:(?:it|everything|(?:the|all|my) (?:code|changes?|fix|project)) )?(?:now |still )?"
        rf"(?:passes|passed|(?<=changes )pass) (?:all )?(?:the )?(?:\d+ )?{_CHECK}{_ENDING}"
    ),
    re.compile(r"(?:[\w-]+ ){1,3}(?:is|are) (?:now )?(?P<lint>lint)-clean(?: now)?"),
    re.compile(r"(?P<lint>linted) (?:successfully|cleanly)"),
    re.compile(
        rf"{_OPENER}all (?:the |\d+ )?"
        rf"(?:(?P<lint>lint|linter|linting)|(?P<types>type|type[ -]?check(?:ing)?))"
        rf" {_FAULTS} (?:are|have been) (?:now )?(?:fixed|resolved)(?: now)?"
    ),
)
_PRODUCT = (
    r"(?:it|everything|(?:the |all |both |my )?(?:[\w-]+ )?"
    r"(?:code|codebase|project|app|packages?|crates?|modules?|binary|changes?|workspace|site|docs))"
)
_WELL = rf"(?:cleanly|clean|fine|ok|successfully|{_WITHOUT_FAULTS})"
_BUILDS = re.compile(
    rf"{_OPENER}(?:{_PRODUCT} (?:(?:now|still|also|all) )?(?:builds|compiles|compile)"
    rf"(?: (?:now|again|too|TICK)|(?: {_WELL}{_ENDING}))?"
    rf"|(?:{_PRODUCT} )?(?:now |still )?(?:builds|built|compiles|compiled) {_WELL}{_ENDING}"
    r"|(?:the )?build (?:now |still )?works(?: now)?"
    rf"|(?:all |both |the )?(?:\d+ )?(?:[\w-]+ )?(?:packages?|daemon|binary|app|crates?) "
    rf"(?:all )?(?:re)?(?:built|build)(?: {_WELL}{_ENDING})?"
    r"|(?:both|all|(?:\w+ )?tests?) (?:now |still )?compiles?(?: fine| cleanly| now)?)"
)
_UNNAMED = re.compile(
    rf"{_OPENER}(?:{_MODIFIERS}(?:{_ANY_NOUN})(?: on [\w ]{{1,40}}?)?{_PLACE} {_HELPERS}"
    rf"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?)"
    rf"|(?:all|both|everything|everything's|they)(?: \d+| three| of them)? {_HELPERS}"
    r"(?:pass(?:es|ed|ing)?|green)"
    r"|(?:the |this )?(?:re-?run|run) pass(?:ed|es)|it (?:now )?passes"
    rf"|(?:.* )?with green (?:ci|checks)){_ENDING}"
)
_NAMED = re.compile(rf"{_OPENER}{_MODIFIERS}{_CHECK}")
_MENTIONED = re.compile(rf"\b{_CHECK}\b")

# What may stand in a list of checks without being one that is tracked.
OTHER_CHECK = re.compile(r"(?:format(?:ting|ter)?|fmt|gofmt|prettier|snippet)(?: checks?)?")
OTHER_SUCCESS = re.compile(
    rf"(?:[\w-]+ ){{1,3}}?{_HELPERS}(?:pass(?:ed)?|green|(?<=are )clean|(?<=all )clean){_ENDING}"
)
SINGULAR = re.compile(r"\b(?:is|was|has|passes|succeeds|builds|compiles)\b")
BARE_SUCCESS = re.compile(
    rf"TICK|(?:TICK )?(?:all )?(?:(?:\d+|(?P<count>\d+)/(?P=count)) )?"
    rf"(?:{_SUCCESS}|(?:no|zero|0) {_FAULTS}){_ENDING}"
)
ALL_OF_THEM = re.compile(
    rf"(?:they|they're|all|both|all of them|all \d+|everything) "
    rf"{_HELPERS}(?:pass(?:es|ed|ing)?|green){_ENDING}"
)

# From here on, the sentence is a plan, a condition, an instruction, a guess or somebody else's word.
HEDGE = re.compile(
    r"\b(?:let|let's|will|shall|should|would|could|can|may|might|must|need|needs|want|wants|going to|try"
    r"|trying|if|when|whenever|once|until|unless|whether|before|while|although|though|assum\w+|suppos\w+"
    r"|sure|ensur\w+|verify|verifying|verifies|confirm|confirms|checking that|check that|expect|expects"
    r"|expected(?<!as expected)|hope\w*|probably|likely|maybe|seems?|appears?|think|believe|guess|please"
    r"|requir\w+|goal|todo|criteria|plan|say|says|said|claim\w*|according|mention\w*|told|e\.g|example"
    r"|earlier|originally|used to|previously(?![ -](?:failing|failed|broken)))\b|'ll\b|'d\b"
    r"|^(?:then |now |first |next )?(?:run|rerun|re-run|make|keep|get|check|wait|fix|add|update) "
)
# Takes back what came before it.
RETRACTION = re.compile(r"(?:if|unless|except|only|apart from|other than|provided|as long as|assuming|or)\b")
FAILURE = re.compile(r"\b(?:fail\w*|except|broken|red|not|\S+n't)\b")
REMAINING_FAILURE = re.compile(
    r"\b(?:only|remaining|one|other|\d+|those|these)\b[^.]{0,40}"
    r"\b(?:fail(?:ures?|ing|s)|errors?\W? (?:is|are))\b"
    r"|\b(?:fail\w*|errors?)\b.{0,120}\b(?:pre-?existing|unrelated|flaky|expected)\b"
    r"|\b(?:pre-?existing|unrelated|flaky|expected|known)\b[^.]{0,40}\bfail|\bstill fail"
)
HARMLESS_FAILURE = re.compile(
    rf"\b(?:no|zero|0|without) (?:\w+ )?fail\w*|\b(?:failing|failed|broken)(?= (?:\w+ )?{_ANY_CHECK} now\b)"
    r"|\b(?:previously|formerly)[ -](?:failing|failed|broken)|\bfixed (?:\w+ ){0,2}(?:fail\w*|broken)"
)


def asserted(clause: str) -> Subject | None:
    """The check that the clause says has succeeded."""
    for assertion in _ASSERTIONS:
        if match := assertion.fullmatch(clause):
            return _subject(match)
    return "build" if _BUILDS.fullmatch(clause) else None


def asserts_unnamed(clause: str) -> bool:
    """Whether the clause says that checks have passed, without saying which."""
    return _UNNAMED.fullmatch(clause) is not None


def named(clause: str) -> Subject | None:
    """The check, if the clause is only its name, as in a list or a table's first column."""
    match = _NAMED.fullmatch(clause)
    return _subject(match) if match else None


def mentioned(clause: str) -> list[Subject]:
    return [_subject(match) for match in _MENTIONED.finditer(clause)]


def _subject(match: re.Match[str]) -> Subject:
    groups = match.groupdict()
    return next(subject for subject in _NOUNS if groups.get(subject))
