"""Files that must not be edited, read or committed: "do not edit P", "`P` is generated; never edit it"."""

import re
from collections.abc import Iterator, Sequence

from ...text.lazy_pattern import lazy_pattern
from ..commands import is_file
from ..orders import PathBan
from ..sentences import CODE, CODES, Sentence
from .phrases import (
    FILLER,
    FORBIDS,
    LABEL,
    NARROWS,
    NEVER,
    NEXT_CLAUSE,
    REASON,
    START,
    clause,
    forbidding,
    orders_like,
    paths_at,
)

_EDIT = r"(?:(?:hand[- ])?edit|modify|chang|touch|updat|alter|writ(?=e to|e or|ing to)|overwrit)(?:e|s|ing)?"
_EDITING = (
    rf"(?:(?:manually|directly|manual) )?(?:\w+(?:, \w+,?)? or )?{_EDIT}"
    r"(?:(?:,| or|, or) (?:delete|remove|create|commit|add|read|rename|move|edit|modify)){0,2}(?: to)?"
)
EDITS = rf"(?:{_EDITING}|make (?:manual |direct |any )?(?:changes|edits) (?:to|in))"
_VERBS = rf"(?P<verbs>{EDITS}|read|commit(?:ting)?|stage|check in)"
_ACTIONS = {"edit": _EDIT, "read": r"\bread", "stage": "commit|stage|check in"}

# The object runs to the end of the clause, and may be a list after a colon.
_BRACKET = r"\([^()]*\)"
_CLAUSE_END = (
    rf"$|;| —|\)|:(?! ⟦)|{REASON}|{NEXT_CLAUSE}|, or (?:push|run|use) |(?<=⟧) (?:is|are) (?:auto-)?generated"
)
_BAN = lazy_pattern(rf"{FORBIDS}{_VERBS}:? (?P<object>(?:{_BRACKET}|[^()])+?)(?={_CLAUSE_END})")
_EDIT_ANOTHER = clause(rf"{START}(?:edit|modify) {CODE}(?:,| —)? (?:not|never|instead of) (?P<paths>{CODES})")
_EDIT_THE_SOURCE = clause(
    r"^(?:always )?edit [^;,]*, (?:not|never) the (?:generated|compiled|built) \w+ (?:in"
    rf"|under) (?P<paths>{CODES})"
)
_IN_WORDS = {
    forbidding(rf"{EDITS} (?:the )?lock ?files?(?! \(⟦|: ⟦)"): (
        "*.lock",
        "package-lock.json",
        "pnpm-lock.yaml",
    ),
    forbidding(rf"{EDITS} the changelog(?! \(⟦|: ⟦)"): ("CHANGELOG.md",),
}
_BETWEEN_ITEMS = lazy_pattern(r"(?:,? (?:or|and|nor) |, )(?![^()]*\))")
_NOUNS = rf"(?:(?!{NARROWS}|under |inside |within |of |to |like |such |as |into )[a-z/-]+ ?)"
_PLACE = (
    r"(?:located |that live )?(?:in|under|inside|within|of|from|at|matching|(?:that end|ending) (?:in|with))"
)
_NAMELY = r"(?:like |such as |: |\((?:e\.g\.,? |like |such as |in |under )?)"
_ITEM = lazy_pattern(
    rf"(?P<before>(?>{_NOUNS}){{0,6}}?)(?:(?P<place>{_PLACE}) (?:the )?|{_NAMELY})?"
    rf"(?P<paths>{CODES})(?:,? etc\.?)?\)?(?P<after>(?: [a-z]+){{0,2}}?)"
    rf"(?: {FILLER}| to (?:git|version control|the repo(?:sitory)?)| \((?!{NARROWS})[^()]*\))*"
)
_WHOLE_FILES = lazy_pattern(
    r"\b(?:(?:lock)?files?|code|anything|everything|outputs?|artifacts?|contents?|sources?|snapshots?|assets"
    r"|director(?:y|ies)|dirs?|folders?|bundles?|bindings|stubs|submodules?|tree|secrets|credentials"
    r"|the|any|all|a|generated|vendored|built|compiled|local|real|your) ?$"
)
_SOME_OF_THEM = lazy_pattern(
    r"\b(?:existing|old|applied|merged|previous|other|unrelated|large|new|released)\b"
)
PART_OF_A_FILE = lazy_pattern(
    r"\b(?:sections?|blocks?|tables?|parts?|partly|partially|markers?|between|fields?|versions?|headers?"
    r"|regions?|lines?|some|most)\b"
)
_HAND_WRITTEN = ("src", "lib", "app", "pkg", "internal", "docs", "packages", "tests")

_EDITS_IT = (
    clause(rf"{START}{NEVER} {EDITS}(?: (?:it|them|these|this|those|its)(?: files?| contents| directory)?)?"),
    clause(r"\b(?:must|should) (?:not|never) be (?:manually |hand-|directly )?(?:edited|modified|changed)"),
)
_COMMITS_IT = clause(
    rf"{START}(?:never|do not) commit(?: (?:it|them|this file|these files))?"
    r"|\b(?:must|should) (?:not|never) be committed"
)
_PRIVATE = lazy_pattern(r"(?:^|/)(?:\.env(?:\.local)?|\.dev\.vars|[\w.-]+\.local\.\w+)$")
_SUBJECT = lazy_pattern(
    rf"{LABEL}(?P<before>(?:[a-z-]+ ){{0,5}}?)(?:(?P<place>under|in|into|inside|within|at) (?:the )?|\()?"
    rf"(?P<paths>{CODES})\)?(?P<after>(?: (?:files?|directory|folder))?)"
    r"(?:$|:|;|,| —| \(| is | are | contains | holds | (?:must|should) | (?:auto-?)?generated )"
)
_IS_MADE = lazy_pattern(r"generated|built|managed|copied|synced|vendored|output|artifact")
_IS_A_SOURCE = lazy_pattern(r"\b(?:generates|source of truth|(?:generated|compiled) (?:in)?to)\b")
_LIVES = lazy_pattern(r"(?:(?:is|are|lives?|goes|go|located|written|stored) )+$")


def path_bans(sentence: Sentence) -> Iterator[PathBan]:
    for found in orders_like(_BAN, sentence):
        # "Never commit in `vendor/x`" is about another checkout, and not about what is staged here.
        if re.match(
            rf"commit\w* (?:in|inside|within|from) (?:the )?{CODE}", sentence.words[found.start("verbs") :]
        ):
            continue
        if paths := _object(sentence, found["object"]):
            yield from _bans(found["verbs"], paths)
    yield from (
        PathBan("edit", paths) for form, paths in _IN_WORDS.items() if any(orders_like(form, sentence))
    )
    found = _EDIT_ANOTHER.search(sentence.words) or _EDIT_THE_SOURCE.search(sentence.words)
    if found and (paths := paths_at(sentence, found["paths"])):
        yield PathBan("edit", paths)


def _bans(verbs: str, paths: tuple[str, ...]) -> Iterator[PathBan]:
    for action in ("edit", "read", "stage"):
        if re.search(_ACTIONS[action], verbs):
            yield PathBan(action, paths)


def _object(sentence: Sentence, words: str) -> tuple[str, ...]:
    """Nothing, unless each item of the list is understood."""
    paths: list[str] = []
    for item in _BETWEEN_ITEMS.split(words):
        if not re.search(CODE, item):
            if re.search(rf"{NARROWS}|\bto\b", item):
                return ()
            continue
        found = _ITEM.fullmatch(item)
        if not found or not _is_whole(sentence, found):
            return ()
        paths += paths_at(sentence, found["paths"])
    return tuple(paths)


def _is_whole(sentence: Sentence, found: re.Match[str]) -> bool:
    """ "The files in `dist/`" are all of it, and "the version in `setup.py`" is not."""
    paths = paths_at(sentence, found["paths"])
    before, after = _LIVES.sub("", found["before"]).strip(), found["after"].strip()
    if _SOME_OF_THEM.search(before) or PART_OF_A_FILE.search(f"{before} {after}"):
        return False
    if after and not _WHOLE_FILES.search(after):
        return False
    if not before or (not found["place"] and "generated" in before):
        return True
    is_named_so = any(before.split()[-1].removesuffix("s") in path.lower() for path in paths)
    if "generated" in before and found["place"]:
        is_own_file = any(map(is_file, paths)) and not (is_named_so or re.search("gen", " ".join(paths)))
        return not is_own_file and not any(path in _HAND_WRITTEN for path in paths)
    return _WHOLE_FILES.search(before) is not None or (is_named_so and not any(map(is_file, paths)))


def ban_by_pronoun(sentence: Sentence, earlier: Sequence[Sentence]) -> Iterator[PathBan]:
    """ "Do not edit it" is about the path that opens this sentence, or the nearest `earlier` with a path."""
    found = next((each for form in _EDITS_IT for each in orders_like(form, sentence)), None)
    if not found or sentence.words[found.end() :].startswith(": ⟦"):
        return
    own = Sentence(sentence.words[: found.start()].strip(), sentence.codes)
    # "Them" may be anything that was said of the path, unless it was said to be made by a tool.
    is_made = any(_IS_MADE.search(each.words) for each in (sentence, *earlier))
    if re.search(r" (?:them|these|those)$", found[0]) and not is_made:
        return
    for said in (own, *earlier):
        if PART_OF_A_FILE.search(said.words):
            return
        if paths_at(said, said.words):
            if paths := _subject(said):
                yield PathBan("edit", paths)
            return
        if said is not own and not _IS_MADE.search(said.words):
            return


def private_file_bans(sentence: Sentence, earlier: Sequence[Sentence]) -> Iterator[PathBan]:
    """ "Keep keys in `.env`, and never commit it". Only such a file is surely what "it" stands for."""
    found = next(orders_like(_COMMITS_IT, sentence), None)
    if found and re.match(r"$|[;)]| —", sentence.words[found.end() :]):
        before = paths_at(sentence, sentence.words[: found.start()])
        paths = before or next((paths_at(each, each.words) for each in earlier[:1]), ())
        is_ignored = len(before) == 1 and "gitignored" in sentence.words
        if paths and (is_ignored or all(map(_PRIVATE.search, paths))):
            yield PathBan("stage", paths)


def _subject(sentence: Sentence) -> tuple[str, ...]:
    found = _SUBJECT.match(sentence.words)
    if not found or not _is_whole(sentence, found):
        return ()
    rest = sentence.words[found.end("paths") :]
    # With a second path, "it" may be either, unless that is what the first is made from.
    is_unclear = paths_at(sentence, rest) and not _IS_MADE.search(rest.partition("⟦")[0])
    return () if is_unclear or _IS_A_SOURCE.search(rest) else paths_at(sentence, found["paths"])
