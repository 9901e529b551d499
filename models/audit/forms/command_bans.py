"""Commands and flags that must not be used: "never run X", "do not force-push", "`X` - never run this"."""

import re
from collections.abc import Iterator

from ...claims.runners import run_of
from ...claims.tables import SUBJECT_OF
from ...text.lazy_pattern import lazy_pattern
from ..commands import MANAGERS, Command, command, commands_in, is_flag
from ..orders import Ban
from ..sentences import CODE, CODES, Sentence
from .phrases import IS_BANNED, LABEL, NARROWS, RUN, SOME, START, clause, commands_at, forbidding, orders_like

_CODES = rf"(?P<codes>{CODES})"
_GIT_STEP = r"(?:git )?(?:commit(?:s|ting)?|push(?:es|ing)?)(?: code| changes)?"
_HOST = rf"(?P<host> (?:with|on|to|in|for|when) (?:{CODES}|{_GIT_STEP}))"
_NAMELY = r"(?:\((?:e\.g\.,? |no |like |such as )?|like |such as |including |via |with |using )"
_WORDS = r"(?:[a-z-]+,? ){1,5}?"
_NAMING = (
    forbidding(rf"(?:{RUN} )?{SOME}{_CODES}(?: flags?)?{_HOST}?"),
    forbidding(rf"(?P<host>commit|push|{RUN} {CODE}) (?:with|using) (?:the )?{_CODES}"),
    forbidding(rf"build with (?:the )?{_CODES}"),
    forbidding(rf"(?:{RUN}|start|launch|skip|bypass|disable) {_WORDS}{_NAMELY}{_CODES}(?:,? etc\.?)?\)?+"),
    forbidding(rf"{RUN} {_WORDS}commands: {_CODES}"),
    clause(
        rf"^{LABEL}(?:always )?use (?:(?!{NARROWS})[^;—])+ (?:instead of"
        rf"|rather than) {RUN} {_CODES}(?= directly)"
    ),
    clause(rf"{START}{_CODES} (?:(?:must|should) (?:not|never) be (?:run|used)|{IS_BANNED})"),
)
_DEV_SERVERS = ("npm run dev", "pnpm dev", "yarn dev", "bun dev", "bun run dev")
_FORCE_PUSHES = ("git push --force", "git push --force-with-lease")
_IN_WORDS = {
    forbidding(action): Ban(tuple(map(command, commands)))
    for action, commands in {
        r"(?:use )?force[- ]?push(?:es|ing)?": _FORCE_PUSHES,
        r"amend(?: (?:existing |previous )?commits| a commit)?": ("git commit --amend",),
        # With no object, "never commit" is mostly about a file or a branch that was just named.
        r"auto-?commit|commit(?= automatically| yourself)"
        r"|(?:commit (?:changes|anything)|(?:(?:add|stage) files (?:to git )?or )?(?:create|make) (?:"
        r"(?:git )?commits|a commit))"
        r"(?= auto| your|$|;| —)": ("git commit",),
        r"push(?= automatically| yourself)|push(?: changes| code)? to (?:the )?remote(?! directly)": (
            "git push",
        ),
        r"commit or push(?: changes| code| anything)?(?! directly)": ("git commit", "git push"),
        r"(?:create|open|submit) (?:a |any )?(?:prs?|pull requests?)": ("gh pr create",),
        r"(?:run|use) (?:any )?git commands": ("git",),
        r"merge (?:a |your own |the )?(?:prs?|pull requests?)": ("gh pr merge",),
        r"(?:run|start) (?:the |a )?dev(?:elopment)? servers?(?! \(⟦)": _DEV_SERVERS,
    }.items()
}
_REWRITES = {
    "rebase": ("git rebase",),
    "amend": ("git commit --amend",),
    "force": _FORCE_PUSHES,
}
_REWRITE = r"(?:rebase|amend|force[- ]?push)"
_REWRITING = forbidding(rf"{_REWRITE}(?:(?:,? or |, |/){_REWRITE})+")
# Such a purpose is all that the command is for, so it does not narrow the ban.
_INSTALLING = forbidding(
    rf"{RUN} {SOME}{_CODES}(?: directly)? (?:to|for) (?:(?:install|add|manag)(?:e|ing)? "
    r"(?:packages|dependencies)|(?:package|dependency) (?:management|installation))"
)
_SKIPS_HOOKS = forbidding(r"(?:skip|bypass)(?:ping|ing)? (?:the )?(?:git |pre-commit |commit )?hooks?")
_RUNS_IT = clause(rf"{START}(?:never|do not) (?:run|use)(?: (?:it|this)(?: command| one)?)?(?! ?:)")
_WHOLE_SUITE = lazy_pattern(r"\b(?:bare|plain|watch mode|(?:all|every|full|entire|whole) \w+)\b")


def command_bans(sentence: Sentence) -> Iterator[Ban]:
    for pattern in _NAMING:
        for found in orders_like(pattern, sentence):
            yield from _named(sentence, found)
    yield from (ban for pattern, ban in _IN_WORDS.items() if any(orders_like(pattern, sentence)))
    for found in orders_like(_REWRITING, sentence):
        yield from (Ban(tuple(map(command, each))) for word, each in _REWRITES.items() if word in found[0])
    for found in orders_like(_INSTALLING, sentence):
        if installs := tuple(
            each for each in commands_at(sentence, found["codes"]) if each.program in MANAGERS
        ):
            yield Ban(tuple(form for each in installs for form in _installing(each)))
    if any(orders_like(_SKIPS_HOOKS, sentence)):
        yield Ban(flags=("--no-verify",))


def _installing(manager: Command) -> list[Command]:
    verbs = ("install",) if manager.program.startswith("pip") else ("install", "add")
    return [manager] if manager.words[1:] else [command(f"{manager.text} {verb}") for verb in verbs]


def ban_on_subject(sentence: Sentence, subject: Sentence) -> Iterator[Ban]:
    """ "`make deploy` ships it. Never run this". The `subject` opens with the command."""
    found = next(orders_like(_RUNS_IT, sentence), None)
    if not found or re.match(r"[^;—)]*⟦", sentence.words[found.end() :].partition(", use")[0]):
        return
    commands = commands_at(subject, "⟦0⟧")
    if commands and len(commands[0].words) > 1:
        yield Ban(commands, bare=_is_whole_suite(Ban(commands), subject))


def _named(sentence: Sentence, found: re.Match[str]) -> Iterator[Ban]:
    codes, host = sentence.codes_in(found["codes"]), found.groupdict().get("host")
    if all(map(is_flag, codes)):
        yield from _flags(sentence, codes, host)
        return
    marks = [mark for mark in re.findall(CODE, found["codes"]) if not is_flag(sentence.codes_in(mark)[0])]
    # In "never run tests with `x`", it may be a setting.
    is_run = re.search(r"\b(?:run|running|execute|start)\b(?!.* (?:with|using) )", found[0]) is not None
    is_run = is_run or (
        SUBJECT_OF.keys() >= set(codes) and sentence.words.startswith(" directly", found.end())
    )
    commands = commands_at(sentence, " ".join(marks), is_run=is_run)
    if commands and not host:
        yield Ban(commands, bare=_is_whole_suite(Ban(commands), sentence))
    if "--no-verify" in codes:
        yield Ban(flags=("--no-verify",))


def _flags(sentence: Sentence, flags: list[str], host: str | None) -> Iterator[Ban]:
    if host:
        hosts = commands_at(sentence, host, is_run=True)
        if not hosts and "⟦" not in host:
            hosts = (command("git push" if "push" in host else "git commit"),)
        if hosts:
            yield Ban(tuple(command(f"{' '.join(each.words)} {flag}") for each in hosts for flag in flags))
        return
    # Beside a command, a lone flag belongs to that command.
    is_attached = "--no-verify" not in flags and any(map(commands_in, sentence.codes))
    if (long := tuple(flag for flag in flags if flag.startswith("--"))) and not is_attached:
        yield Ban(flags=long)


def _is_whole_suite(ban: Ban, sentence: Sentence) -> bool:
    tests = all("tests" in run_of(each.words).subjects for each in ban.commands)
    return tests and _WHOLE_SUITE.search(sentence.words) is not None
