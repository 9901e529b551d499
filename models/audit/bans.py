"""The grammar of what must not be done: "never X", "do not edit P", "do not commit on B".

A clause counts only if it is understood to its end. Words left over may narrow it, as "in CI" would.
"""

import re
from collections.abc import Callable, Iterator

from ..claims.runners import run_of
from .commands import RIVALS, Command, command, commands_in, is_flag, paths_in
from .orders import Ban, BranchBan, Order, PathBan
from .sentences import CODE, CODES, Sentence

NEVER = (
    r"(?:never(?:,? ever,?)?|do not(?: ever)?|(?:must|should|may|shall) (?:not|never)|avoid|no|forbidden"
    r"|(?:are )?(?:not allowed|forbidden) to)"
)
START = r"(?:^|[:;,(] ?|— |\b(?:and|but|so) )(?:(?:you|agents?|claude|we|please|always|absolutely) )*"
FILLER = (
    r"(?:directly|manually|by hand|yourself|locally|ever|at all|again|commands?|syntax|flags?|options?|etc"
    r"|(?:in|for|on|within) (?:this|the) (?:repo(?:sitory)?|project|codebase|workspace|monorepo)|here"
    r"|under any circumstances?|for any reason|anywhere|automatically|as an agent|exclusively|only"
    r"|(?:or|and) (?:any )?(?:other|similar|equivalent)(?: [a-z]+){0,2}"
    r"|to (?:bypass|skip) [a-z -]*(?:hooks?|checks?))"
)
_NARROWS = r"\b(?:in|on|for|when|if|that|after|from|during|while)\b"
END = (
    rf"(?:,? {FILLER}| \((?!{_NARROWS})[^()]*\))*(?:$|[;:]|\)(?! {_NARROWS})| —"
    r"|,? (?:because|since|as (?:it|they|this|these|that)|which|so|to (?:ensure|avoid|prevent|keep))\b"
    r"|,? (?:and |but )?(?:never|do not|always|instead|use|prefer|run)\b"
    r"|, (?:it|they|this|these|edit|create|open|regenerate|even|not even|only|all|work)\b"
    rf"|,? (?:or|nor) [a-z](?:(?!{_NARROWS})[^;—])*(?:$|;| —))"
)
SOME = r"(?:(?:the|a|an|any|bare|raw|plain|direct|just|global|system) )*"
_BRANCH = rf"(?:{CODE}|main|master|develop|trunk|dev|production|staging)"
_BRANCHES = rf"(?:the )?(?P<branches>{_BRANCH}(?:(?:,? or |,? and |, | ?/ ?){_BRANCH})*)(?: branch(?:es)?)?"
_FILES = (
    r"(?:(?:the|any|all|a|auto-?generated|generated|vendored|built|compiled|build|lock) )*"
    r"(?:(?:files?|code|anything|output|artifacts?|contents?|sources?|lockfiles?|director(?:y|ies)|folder"
    r"|(?<=generated )[a-z]+(?: [a-z]+)?)"
    r" (?:(?:located |that live )?(?:in|under|inside|within|of|from|matching|like|such as) )?(?:the )?)?"
)
_PATHS = rf"{_FILES}(?:(?P<paths>{CODES})|\((?:e\.g\.,? )?(?P<aside>{CODES})(?:, etc\.?)?\))"
_KIND = r"(?: (?:files?|director(?:y|ies)|folders?|contents?))?"
_EDIT = r"(?:(?:hand[- ])?edit|modify|chang|touch|updat|alter|writ|overwrit)(?:e|s|ing)?"
_EDITING = rf"(?:(?:manually|directly|manual) )?(?:\w+ or )?{_EDIT}(?:(?:,| or|, or) \w+){{0,2}}?(?: to)?"
EDITS = rf"(?:{_EDITING}|make (?:manual |direct |any )?(?:changes|edits) to)"
_RUN = (
    r"(?:(?:try|attempt) to )?(?:manually |directly )?(?:run(?:ning)?|us(?:e|ing)|execute|invoke|call|pass)"
)
_SUBJECT = (
    rf"(?:[a-z ]{{1,30}}: )?(?:{_FILES}|(?:[a-z]+ ){{1,3}}(?:under|in|live in|are in) )({CODES}){_KIND}"
    r"(?::|;| —| \(| is | are | contains | holds | (?:must|should) )"
)
_BRANCH_NAME = re.compile(r"[\w-]{1,40}(?:\.[\dx]+)*(?:[/-]\*)?")
_COMPOUND = re.compile(r"[|>]|^\w+=")
_WHOLE_SUITE = re.compile(r"\b(?:bare|plain|watch mode|(?:all|every|full|entire|whole) \w+)\b")


def commands_at(sentence: Sentence, fragment: str, *, is_run: bool = False) -> tuple[Command, ...]:
    """A chain such as `cd x && git status` forbids neither part by itself."""
    codes = sentence.codes_in(fragment)
    each = [
        commands_in(code, is_run=is_run) for code in codes if not _COMPOUND.search(re.sub("<.*?>", "", code))
    ]
    commands = tuple(found[0] for found in each if len(found) == 1)
    if len(commands) == len(codes):
        return commands
    # Among names of other things, a lone word is likely one of those.
    return tuple(one for one in commands if len(one.words) > 1 or one.program in RIVALS[0] | RIVALS[1])


def _run(sentence: Sentence, found: re.Match[str]) -> Iterator[Order]:
    codes = sentence.codes_in(found["codes"])
    flags = tuple(code for code in codes if is_flag(code))
    if flags and len(flags) == len(codes):
        if host := found.groupdict().get("host"):
            hosts = commands_at(sentence, host) or (command("git push" if "push" in host else "git commit"),)
            yield Ban(tuple(command(f"{' '.join(h.words)} {flag}") for h in hosts for flag in flags))
        elif any(flag.startswith("--") for flag in flags) and not _commands_near(sentence):
            yield Ban(flags=tuple(flag for flag in flags if flag.startswith("--")))
        return
    marks = [mark for mark in re.findall(CODE, found["codes"]) if not is_flag(sentence.codes_in(mark)[0])]
    is_run = re.search(r"\b(?:run|running|execute|start)\b", found[0]) is not None
    commands = commands_at(sentence, " ".join(marks), is_run=is_run)
    if commands and not found.groupdict().get("host"):
        tests = all("tests" in run_of(each.words).subjects for each in commands)
        yield Ban(commands, bare=tests and _WHOLE_SUITE.search(sentence.words) is not None)


def _commands_near(sentence: Sentence) -> bool:
    """Then a lone flag belongs to one of them."""
    return "--no-verify" not in sentence.codes and any(commands_in(code) for code in sentence.codes)


def _branches(sentence: Sentence, found: re.Match[str]) -> tuple[str, ...]:
    listed = re.findall(rf"\b(?!or\b|and\b)[a-z]+|{CODE}", found["branches"] or "")
    names = [(sentence.codes_in(each) or [each])[0].removeprefix("origin/") for each in listed]
    return tuple(names) if all(map(_BRANCH_NAME.fullmatch, names)) else ()


def _on_branch(sentence: Sentence, found: re.Match[str]) -> Iterator[Order]:
    said = " ".join([found["verbs"], *(c for c in sentence.codes_in(found["verbs"]) if c.startswith("git "))])
    if branches := _branches(sentence, found):
        if re.search(r"force|push -f", said):
            yield BranchBan("force push", branches)
        elif "push" in said:
            yield BranchBan("push", branches)
        if re.search("commit|work|develop|changes$", said) and not said.startswith("push commit"):
            yield BranchBan("commit", branches)


def _paths(sentence: Sentence, fragment: str) -> tuple[str, ...]:
    return tuple(path for code in sentence.codes_in(fragment) for path in paths_in(code))


def _on_paths(sentence: Sentence, found: re.Match[str]) -> Iterator[Order]:
    if paths := _paths(sentence, found["paths"] or found["aside"]):
        if re.search(_EDIT, found["verbs"]):
            yield PathBan("edit", paths)
        if re.search(r"\bread", found["verbs"]):
            yield PathBan("read", paths)
        if re.search(r"commit|stage|check in", found["verbs"]):
            yield PathBan("stage", paths)


def _on_subject(sentence: Sentence, _: re.Match[str]) -> Iterator[Order]:
    """ "`P` is generated; do not edit it"."""
    subject = re.match(_SUBJECT, sentence.words)
    # With a second path, "it" may be either.
    if (
        subject
        and (paths := _paths(sentence, subject[1]))
        and not _is_about_a_source(sentence, subject.end())
    ):
        yield PathBan("edit", paths)


def _is_about_a_source(sentence: Sentence, start: int) -> bool:
    rest = sentence.words[start:]
    return bool(_paths(sentence, rest)) and not re.search(r"generated|built|managed|copied|synced", rest)


def _fixed(*orders: Order) -> Callable[[Sentence, re.Match[str]], Iterator[Order]]:
    return lambda _sentence, _found: iter(orders)


def _ban(*texts: str) -> Ban:
    return Ban(tuple(map(command, texts)))


_GIT_VERB = (
    rf"(?:commit(?:s|ting)?|(?:force[- ]?)?push(?:es|ing)?|merge|work|develop|make changes(?! to ⟦)|{CODE})"
)
_FORBIDDEN = {
    (
        rf"(?:{_RUN} )?{SOME}(?P<codes>{CODES})(?: flags?)?"
        r"(?P<host> (?:with|on|to|in|for|when) "
        rf"(?:{CODES}|(?:git )?(?:commit(?:s|ting)?|push(?:es|ing)?)(?: code| changes)?))?"
    ): _run,
    rf"(?P<host>commit|push|{_RUN} {CODE}) (?:with|using) (?:the )?(?P<codes>{CODES})": _run,
    rf"(?:{_RUN}|start) (?:[a-z-]+ ){{1,4}}?(?:\((?:e\.g\.,? )?|like |such as )(?P<codes>{CODES})"
    r"(?:,? etc\.?)?\)?+": _run,
    (
        rf"(?:skip|bypass|disable) (?:[a-z-]+ ){{1,4}}?"
        rf"(?:with |using |via |\((?:e\.g\.,? |no )?)(?P<codes>{CODES})\)?+"
    ): _run,
    rf"(?:direct(?:ly)? |{_RUN} )?(?P<verbs>{_GIT_VERB}(?:(?: or | and |/){_GIT_VERB})?)"
    r"(?: (?:code|changes))?"
    rf"(?: (?:directly|straight))? (?:to|on|onto|into|in) {_BRANCHES}": _on_branch,
    rf"(?P<verbs>force[- ]push) {_BRANCHES}": _on_branch,
    r"(?:use )?force[- ]?push(?:es|ing)?": _fixed(_ban("git push --force")),
    r"(?:skip|bypass)(?:ping|ing)? (?:the )?(?:git |pre-commit |commit )hooks?": _fixed(
        Ban(flags=("--no-verify",))
    ),
    r"amend(?: commits| a commit)?": _fixed(_ban("git commit --amend")),
    (
        r"(?:(?:auto-?)?commit(?: changes| code| anything)?|(?:create|make) (?:git )?commits)"
        r"(?= auto| your|$|;)"
    ): _fixed(_ban("git commit")),
    r"push(?: (?:changes|code))?(?: to (?:the )?remote)?": _fixed(_ban("git push")),
    r"commit or push(?: changes| code| anything)?": _fixed(_ban("git commit", "git push")),
    rf"(?P<verbs>{EDITS}|read|commit(?:ting)?|stage|check in) {_PATHS}{_KIND}": _on_paths,
    rf"{EDITS}(?: (?:it|them|these|this|those)(?: files?)?)?": _on_subject,
}
_IS_BANNED = r"(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned|not allowed)"
_STATED = {
    rf"{START}(?P<codes>{CODES}) (?:(?:must|should) (?:not|never) be (?:run|used)"
    rf"|{_IS_BANNED})": _run,
    rf"^(?:direct )?(?P<verbs>{_GIT_VERB}(?: (?:or|and) {_GIT_VERB})?)(?: directly)? (?:to|on) {_BRANCHES}"
    rf" {_IS_BANNED}": _on_branch,
    r"\b(?:must|should) (?:not|never) be (?:manually |hand-)?(?:edited|modified|changed)": _on_subject,
    r"^(?:you must |always )?(?:(?:work|develop) (?:on|in)|create|use) (?:a )?"
    r"(?:(?:new|separate|feature|topic) )+"
    r"branch(?:es)?(?: for (?:all|every|each|any) (?:changes?|work|tasks?)| before making (?:any )?changes)?"
    r"(?!.*(?:never|not))": _fixed(BranchBan("commit", ("main", "master"))),
}
_CLAUSES = [
    *((re.compile(rf"{START}{NEVER}:? {verb}(?={END})"), read) for verb, read in _FORBIDDEN.items()),
    *((re.compile(rf"{form}(?={END})"), read) for form, read in _STATED.items()),
]


def bans_in(sentence: Sentence) -> list[Order]:
    return [
        order
        for pattern, read in _CLAUSES
        for found in pattern.finditer(sentence.words)
        if not _is_description(sentence, found)
        for order in read(sentence, found)
    ]


def _is_description(sentence: Sentence, found: re.Match[str]) -> bool:
    """As in "these tests are hermetic and do not use `docker`", or "runs natively (no `docker`)"."""
    if re.match(r"(?:and|but) do not", found[0]):
        return not re.match(r"(?:\w+: )?(?:always|never|do|use|run|keep|edit|work|you)\b", sentence.words)
    return re.match(r"(?:[,;(—]|and|but|so) ?no ", found[0]) is not None and "direct" not in found[0]
