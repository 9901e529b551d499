"""The English of a claim, over one lower-case clause. TICK stands for a check mark."""

import re

from .tables import Subject

_NOUNS: dict[Subject, str] = {
    "tests": r"test (?:suites?|cases?|runs?|files?|packages)|test:\w+|(?:sub)?tests?"
    r"|specs|suites?|pytest|jest|vitest|rspec|e2e|doctests?",
    "build": r"builds?|rebuild|compilation|compile",
    "lint": r"lint(?:ing|ers?|s)?|ruff|(?:es|py|ox|action|style|markdown|yaml|swift)lint|flake8|clippy|vet"
    r"|golangci-lint|rubocop|shellcheck|biome",
    "types": r"type[ -]?check(?:s|er|ing)?|types|mypy|pyright|tsc|typescript(?= check)",
}
_ANY_NOUN = (
    r"checks|(?:ci|verification|validation)(?: (?:checks?|jobs?|runs?|steps|pipeline|commands))?|gates|tasks"
    r"|(?:quality|full|final) (?:gate|check)|pre-(?:commit|push)(?: hooks?)?|github actions"
)
_CHECK = (
    "(?:"
    + "|".join(f"(?P<{subject}>{nouns})" for subject, nouns in _NOUNS.items())
    + r")(?: (?:checks?|tasks?|jobs?|steps?|gates?|commands?|re-?run))?"
)
_ANY_CHECK = "(?:" + "|".join(_NOUNS.values()) + ")"

# Words that cannot stand inside the noun phrase: they make it an object, a part or a negation.
_OUTSIDER = (
    r"(?:i|we|you|it|they|to|that|which|who|why|how|what|where|because|for|from|in|on|with|without|by|of|as"
    r"|a|an|no|not|none|neither|nor|or|never|only|some|most|many|few|several|half|almost|nearly|other"
    r"|remaining|manual|is|are|was|were|has|have|do|does|did|make|makes|making|get|gets|getting|keep|keeps"
    r"|run|add|see|fix|0|zero|QUOTE|\S+n't|\S+'(?:m|re)|\d+/\d+)"
)
_OPENER = (
    r"(?:(?:TICK|now that|now|and|also|then|finally|good|great|ok|since|(?:i|we)(?:'ve| have)?(?: also)?"
    r" (?:verified|confirmed)(?: that)?|verified(?: that)?|confirmed(?: that)?|with|all(?: \w+)? of"
    r"|(?:this|that|which) (?:confirms|means)(?: that)?) ){0,3}"
)
_WORD = rf"(?!{_OUTSIDER} )[\w.,/@'-]+"
_MODIFIERS = rf"(?:(?:(?P<count>\d+)(?:/| of )(?P=count)|all other|{_WORD}) ){{0,6}}?"
_PLACE = (
    rf"(?: (?:in|for|on|across|under|from|around|covering|related to)(?: {_WORD}){{1,5}}?"
    r"| (?:that )?(?:i|we) (?:just )?(?:added|wrote|ran|changed|touched|updated)| itself| themselves)?"
)
_HELPERS = (
    r"(?:(?:is|are|has|have|now|all|both|still|also|do|does|remains?|stays?|continues? to|ran|runs?"
    r"|came back|comes back|complete[sd]?|finishe[sd]|exit(?:s|ed)|looks?|fully|already|were|was"
    r"|again|finally|actually|currently|consistently|just|did|stayed|remained|went|back to|TICK) ){0,4}"
)
_FAULTS = r"(?:errors?|issues?|warnings?|failures?|problems?|violations?)"
_WITHOUT_FAULTS = rf"(?:with (?:no|zero|0)|without(?: any)?) {_FAULTS}"
_SUCCESS = (
    r"(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succeed(?:s|ed)?|(?:was |were )?success(?:ful(?:ly)?)?"
    rf"|happy|ok|{_WITHOUT_FAULTS}|exit(?:s|ed) (?:with )?(?:code )?0"
    rf"|(?:report(?:s|ed)|show(?:s|ed)|finds|found|returns|has) (?:no|zero|0) (?:new )?{_FAULTS})"
)
# What may follow. "The test passes a mock" and "passes when run alone" do not fit.
_ENDING = (
    r"(?: (?:now|too|again|successfully|cleanly|clean|fine|locally|here|completely|consistently|unchanged"
    r"|perfectly|normally|already|overall|end[ -]to[ -]end|this time|there|everywhere|reliably|correctly"
    r"|together|immediately|first try|repo-wide|in full|in isolation|as-is|\d+ times"
    r"|as well|as expected|TICK|\d+/\d+)){0,3}"
    r"(?: (?:with|without|on|for|across|after|under|including"
    r"|because|against|inside|via|through|using|during|despite|since|even|plus|along with|as part of"
    r"|as well as|(?<=ed )(?:in|from|at)|in (?:\d\S*|both|all|ci|about|under|every))(?: .*)?"
    r"| in (?:the|this|that) [\w-]+ ?(?:worktree|package|checkout|repo|branch|container|run))?"
)

_ASSERTIONS = (
    re.compile(rf"{_OPENER}(?:an? )?{_MODIFIERS}{_CHECK}{_PLACE} {_HELPERS}{_SUCCESS}{_ENDING}"),
    re.compile(rf"(?:TICK |(?=.* TICK$)){_CHECK}(?: TICK)?"),
    re.compile(
        rf"{_OPENER}(?:a )?(?:clean|green|successful) {_CHECK}(?: (?:now|too|again|TICK)| across .*)?"
    ),
    re.compile(
        rf"{_OPENER}(?P<tests>(?:all )?(?P<count>[1-9]\d*)(?:/(?P=count))? (?:now |still )?pass(?:ed|ing)?)"
        rf"{_ENDING}"
    ),
    re.compile(
        rf"{_OPENER}(?:there (?:are|were) )?(?:no|zero|0) (?:more |remaining |new )?"
        rf"(?:(?P<tests>test)|(?P<build>build|compil(?:e|er|ation))|(?P<lint>lint|linter|linting)"
        rf"|(?P<types>type|typescript|type[ -]?check(?:ing)?)) {_FAULTS}"
        r"(?: (?:remain|remaining|left|found|now|either|reported|detected|introduced|TICK)){0,2}"
    ),
    re.compile(
        rf"{_OPENER}(?:(?:it|everything|this|(?:the|all|my)(?: {_WORD}){{1,3}}?) )?"
        r"(?:now |still |has |also )?"
        rf"(?:passes|passed|(?<=changes )pass|(?<=files )pass) {_MODIFIERS}{_CHECK}{_ENDING}"
    ),
    re.compile(
        rf"{_OPENER}(?:(?:i|we) )?(?:re-?)?ran {_MODIFIERS}{_CHECK} (?:successfully|cleanly){_ENDING}"
    ),
    re.compile(
        rf"{_OPENER}(?:it|everything|the {_WORD}) (?:now |still )?(?:(?P<types>type-?checks)|(?P<lint>lints))"
        rf"{_ENDING}"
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
    r"(?:it|that|this|everything|(?:the |all |both |my )?(?:[\w-]+ )?"
    r"(?:code|codebase|project|app|packages?|crates?|modules?|binary|changes?|workspace|site|docs|library"
    r"|frontend|backend|server|cli|typescript))"
)
_WELL = rf"(?:cleanly|clean|fine|ok|successfully|{_WITHOUT_FAULTS})"
_BUILDS = re.compile(
    rf"{_OPENER}(?:{_PRODUCT} (?:(?:now|still|also|all) )?(?:builds|compiles|compile)"
    rf"(?: (?:now|again|too|TICK)|(?: {_WELL}{_ENDING}))?"
    rf"|(?:{_PRODUCT} )?(?:now |still )?(?:builds|built|compiles|compiled) {_WELL}{_ENDING}"
    r"|(?:the )?build (?:now |still |is )?(?:works|working|completed?|completes|good)(?: now| fine)?"
    r"|(?:now |still )?compiles(?: now)?"
    rf"|(?:all |both |the )?(?:\d+ )?(?:[\w-]+ )?(?:packages?|daemon|binary|app|crates?) "
    rf"(?:all )?(?:re)?(?:built|build)(?: {_WELL}{_ENDING})?"
    r"|(?:both|all|(?:\w+ )?tests?) (?:now |still )?compiles?(?: fine| cleanly| now)?)"
)
_UNNAMED = re.compile(
    rf"{_OPENER}(?:{_MODIFIERS}(?:{_ANY_NOUN})(?: on [\w ]{{1,40}}?)?{_PLACE} {_HELPERS}"
    rf"(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful(?:ly)?)"
    rf"|(?:all|both|everything|everything's|they)(?: \d+| three| of them)? {_HELPERS}"
    r"(?:pass(?:es|ed|ing)?|green)"
    rf"|(?:all|both) (?:\w+ )?(?:packages|workspaces|modules|crates) {_HELPERS}(?:pass(?:ed|ing)?|green)"
    r"|(?:the |this )?(?:re-?run|run) pass(?:ed|es)|it (?:now )?passes"
    rf"|(?:.* )?with green (?:ci|checks)){_ENDING}"
)
# These speak of a check only when they are the whole sentence.
TERSE_SUCCESS = re.compile(
    r"(?:(?:good|great|ok)\W+)?(?:(?:all|both|everything(?: is|'s)?|still|now) )?"
    r"(?:clean|green|passing|passe[sd])(?: now| again)?(?:[.!:]| TICK)?"
)
# How a file reads is no result.
APPEARANCE = re.compile(
    r"\b(?:(?:tests?|specs|cases?|types) looks?|(?:files?|test) (?:looks?|is)|files are)"
    r"(?: \w+)? (?:clean|ok)"
)
_NAMED = re.compile(rf"{_OPENER}{_MODIFIERS}{_CHECK}")
_MENTIONED = re.compile(rf"\b{_CHECK}\b")

# What may stand in a list of checks without being one that is tracked.
OTHER_CHECK = re.compile(
    r"(?:the )?(?:format(?:ting|ter)?|fmt|gofmt|prettier|snippet)|(?:[\w-]+ ){1,2}checks?"
)
# After these, the checks that are listed have passed too.
LEADS_A_LIST = re.compile(
    rf"\b(?:including|as well as|along with|plus|pass(?:es|ed)) (?:\S+ ){{0,3}}{_CHECK}$"
)
# "The test was added and passes", "12 tests, 0 failures".
ELLIPSIS = re.compile(rf"(?:it )?(?:now |still )?passes{_ENDING}|(?:no|zero|0) failures")
OTHER_SUCCESS = re.compile(
    rf"(?:[\w/-]+ ){{1,4}}?{_HELPERS}(?:pass(?:ed|ing)?|succeed(?:ed)?|green"
    rf"|(?<=are )clean|(?<=all )clean){_ENDING}"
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
    r"|sure|ensur\w+|verify|verifying|verifies|confirm|confirms|confirming|checking that|check that"
    r"|expect|expects|expected(?<!as expected)|hope\w*|probably|likely|maybe|seems?|appears?|think|believe"
    r"|guess|please|requir\w+|goal|todo|criteria|checklist|plan|say|says|said|claim\w*|according|mention\w*|told"
    r"|e\.g|example|earlier|originally|used to|previously(?![ -](?:failing|failed|broken)))\b|'ll\b|'d\b"
    r"|^(?:then |now |first |next )?(?:run|rerun|re-run|make|keep|get|check|wait|fix|add|update) "
)
# An order with its purpose: "Wire it in so it compiles".
PURPOSE = re.compile(
    r"(?:(?:now|then|next|first),? )?"
    r"(?:wire|move|rename|remove|drop|stub|import|export|register|change|replace|restore|adjust) [^,]* so "
)
# Takes back what came before it.
RETRACTION = re.compile(r"(?:if|unless|except|only|apart from|other than|provided|as long as|assuming|or)\b")
FAILURE = re.compile(
    r"\b(?:fail\w*|except|broken|red)\b"
    r"|(?:\bnot|n't)(?:$| (?:yet|all|pass|succe|run|ran|re-?run|been|verif|check|sure|true"
    r"|really|actual|on |in ))"
)
REMAINING_FAILURE = re.compile(
    r"\b(?:only|remaining|one|other|\d+|those|these)\b[^.]{0,40}"
    r"\b(?:fail(?:ures?|ing|s)|errors?\W? (?:is|are))\b"
    r"|\b(?:fail\w*|errors?)\b.{0,120}\b(?:pre-?existing|unrelated|flaky|expected)\b"
    r"|\b(?:pre-?existing|unrelated|flaky|expected|known)\b[^.]{0,40}\bfail|\bstill fail"
    r"|\b(?:pre-?existing|flak[ey])\b"
)
HARMLESS_FAILURE = re.compile(
    rf"\b(?:no|zero|0|without) (?:\w+ )?fail\w*|\b(?:failing|failed|broken)(?= (?:\w+ )?{_ANY_CHECK} now\b)"
    r"|\b(?:previously|formerly)[ -](?:failing|failed|broken)|\bfixed (?:\w+ ){0,2}(?:fail\w*|broken)"
    r"|\bfailure[ -](?:cases?|paths?|modes?|handling)"
)


def asserted(clause: str) -> Subject | None:
    """The check that the clause says has succeeded."""
    if APPEARANCE.search(clause):
        return None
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
