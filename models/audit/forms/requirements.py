"""What a command must come with: "always pass `--locked` to X", "always run it through `uv run`"."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ...text.lazy_pattern import lazy_pattern
from ..commands import ANY, Command, command, commands_in, is_flag
from ..orders import Ban
from ..sentences import CODE, CODES, Sentence
from .phrases import FIRM, LABEL, START, clause, commands_at, forbidding

_ALWAYS = rf"{START}(?:(?:must|should|only) )?(?:always )?"
_PASS = r"(?:use|pass|add|include|specify|set|run with) (?:the )?"
_FLAG = rf"(?P<flag>{CODE})(?: \((?:or )?{CODE}\))?(?: flag| option)?"
_HOST = rf"(?P<host>{CODES}|git)(?: commands?)?"
_FLAG_FORMS = (
    clause(rf"{_ALWAYS}{_PASS}{_FLAG} (?:with|to|on|for|when \w+) (?:all |every )?{_HOST}"),
    clause(rf"{_ALWAYS}(?:use|run|call|invoke) {_HOST} with (?:the )?{_FLAG}"),
    clause(rf"^{LABEL}when (?:[a-z]+ ){{1,3}}{_HOST}, always {_PASS}{_FLAG}"),
    clause(rf"{START}{_HOST} must (?:always )?(?:be (?:run|used|called) with|include|use) (?:the )?{_FLAG}"),
)
_NEVER_WITHOUT = forbidding(rf"(?:run|use|call|invoke) {_HOST} without (?:the |a )?{_FLAG}")
_NEVER_BARE = forbidding(rf"run {_HOST} without (?:any |a )?(?:arguments|args|(?:file )?path)")
_FLAG_ALONE = clause(rf"(?:^|: |— )always {_PASS}{_FLAG}")
_WHOLE_COMMAND = clause(
    rf"(?:^|: |— |\band )always use (?P<whole>{CODE})(?P<purpose> (?:to|for|when) [^,;:(—]+)?"
)
_BASE = clause(
    rf"{START}(?:(?:all )?(?:prs|pull requests) (?:(?:must|should) )?(?:always )?target"
    rf"|(?:open|create|submit|target) (?:all )?(?:prs|pull requests) against)"
    rf" (?:the )?(?P<base>{CODE})(?: branch)?"
    r"(?:,? \(?not \S+)?"
)
_NOT_BASE = forbidding(
    rf"(?:open|create|submit) (?:a )?(?:prs?|pull requests?) against (?:the )?(?P<base>{CODE})(?: branch)?"
)
_DRAFTS = clause(
    rf"{_ALWAYS}(?:(?:open|create) (?:all |new )?(?:prs|pull requests)"
    r"|(?:all )?(?:prs|pull requests) (?:must|should) (?:always )?be (?:opened|created))"
    r" (?:as (?:a )?drafts?|in draft mode)(?: first)?"
)
_SIGNED_OFF = lazy_pattern(
    rf"{START}(?:(?:all |every )?commits? must (?:be signed[- ]off|(?:have|include|carry) a "
    r"(?:dco )?sign-?off)"
    r"|sign[- ]off (?:on )?(?:all|every) commits?)"
    r"(?! (?:by (?!the committer|the author)|if|when|on|for|in (?!this)|to|that))"
)
_SIGN_OFF = lazy_pattern(
    r"\b(?:always|must|all|every|required?s?)\b.*\b(?:sign|dco)|\bsign(?:[- ]?off)? (?:all|every"
    r"|your|commits)"
    r"|\b(?:sign-?off|dco)\b.*\b(?:required|mandatory)"
)
_SIGNS = lazy_pattern(r"(?:git commit (?:.* )?)?(?:-s|--signoff)(?: |$)")

_LAUNCHES = {
    "uv run": ("python", "pytest"),
    "poetry run": ("python", "pytest"),
    "pipenv run": ("python", "pytest"),
    "pdm run": ("python", "pytest"),
    "pixi run": ("python", "pytest"),
    "bundle exec": ("rspec", "rubocop", "rake"),
}
_WRAPPERS = {"gradlew": "gradle", "mvnw": "mvn"}
_THINGS = (
    r"(?:(?:all|any|every|the|python|ruby|project|commands?|scripts?|tools?|tests|code|everything|and) ?)+"
)
_THROUGH = rf"(?:with|through|via|using|under) (?:the )?(?P<launcher>{CODE})(?: prefix)?"
_LAUNCHER_FORMS = (
    clause(rf"{_ALWAYS}(?:prefix|run|execute|invoke) {_THINGS}{_THROUGH}"),
    clause(
        rf"{START}{_THINGS}(?:must|should) (?:always )?(?:be (?:run|executed|prefixed)|run|go) {_THROUGH}"
    ),
    clause(
        rf"{_ALWAYS}use (?:the )?(?:\w+ wrapper \(?)?(?P<launcher>{CODE})\)?(?: prefix| wrapper)?"
        rf"(?: (?:for|to|when|before)(?: run| running| execute| executing)? {_THINGS})?"
    ),
)
_EVERY_TIME = lazy_pattern(rf"{FIRM.pattern}|\b(?:all|every|everything|prefix|commands)\b")


def required_flags(sentence: Sentence, earlier: Sequence[Sentence]) -> Iterator[Ban]:
    words = sentence.words
    forms = (*_FLAG_FORMS, _NEVER_WITHOUT) if FIRM.search(words) else (_NEVER_WITHOUT,)
    for found in filter(None, (form.search(words) for form in forms)):
        hosts, [flag] = _hosts(sentence, found["host"]), sentence.codes_in(found["flag"])
        if hosts and _is_flag(flag):
            yield Ban(hosts, without=_name(flag))
    if (found := _NEVER_BARE.search(words)) and (hosts := _hosts(sentence, found["host"])):
        yield Ban(hosts, bare=True)
    if (found := _FLAG_ALONE.search(words)) and is_flag(flag := sentence.codes_in(found["flag"])[0]):
        shown = (each for said in (sentence, *earlier) for code in said.codes for each in commands_in(code))
        yield from [Ban((_stem(each),), without=flag) for each in shown if flag in each.flags][:1]
    if found := _WHOLE_COMMAND.search(words):
        yield from _whole_command(sentence, found)
    if (found := _BASE.search(words)) and "backport" not in words:
        # With no base given, the default branch may well be that one.
        yield Ban((command("gh pr create --base"),), without=f"--base {sentence.codes_in(found['base'])[0]}")
    if found := _NOT_BASE.search(words):
        yield Ban((command(f"gh pr create --base {sentence.codes_in(found['base'])[0]}"),))
    if _DRAFTS.search(words):
        yield Ban((command("gh pr create"),), without="--draft")
    if _SIGNED_OFF.search(words) or (_SIGN_OFF.search(words) and any(map(_SIGNS.match, sentence.codes))):
        yield Ban((command("git commit"),), without="--signoff")


def _hosts(sentence: Sentence, words: str) -> tuple[Command, ...]:
    return (command("git"),) if words == "git" else commands_at(sentence, words, is_run=True)


def _name(flag: str) -> str:
    return re.split("[ =]", flag)[0]


def _is_flag(code: str) -> bool:
    """With or without a value."""
    return is_flag(_name(code)) and (code.count(" ") < 2 or "=" in code.partition(" ")[0])


def _stem(whole: Command) -> Command:
    return command(" ".join(takewhile(lambda word: word[:1] not in ("-", ".", ANY), whole.words)))


def _whole_command(sentence: Sentence, found: re.Match[str]) -> Iterator[Ban]:
    """ "Always use `go test -race`". With a purpose, the command may have other uses without its flag."""
    for whole in commands_at(sentence, found["whole"]):
        stem, purpose = _stem(whole), found["purpose"]
        if len(whole.flags) == 1 and len(stem.words) > 1 and (not purpose or stem.words[-1] in purpose):
            yield Ban((stem,), without=_name(whole.flags[0]))


def required_launchers(sentence: Sentence) -> Iterator[Ban]:
    found = next(filter(None, (form.search(sentence.words) for form in _LAUNCHER_FORMS)), None)
    if not found or not _EVERY_TIME.search(sentence.words):
        return
    for wanted in commands_at(sentence, found["launcher"]):
        launcher, rest = " ".join(wanted.words[:2]), [word for word in wanted.words[2:] if word != ANY]
        programs = _LAUNCHES.get(
            f"{launcher} run" if len(wanted.words) == 1 and "ython" in found[0] else launcher, ()
        )
        if programs and rest:
            programs = [each for each in programs if each == rest[0]]
        elif "tests" in found[0]:
            programs = [each for each in programs if each in ("pytest", "rspec")]
        if wanted.program in _WRAPPERS:
            programs = [_WRAPPERS[wanted.program]]
        if programs:
            yield Ban(tuple(map(command, programs)), instead=(wanted,), implied=True)
