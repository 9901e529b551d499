"""Choosing between commands: "use X, not Y", and "use pnpm", which rules out its rivals."""

import re
from collections.abc import Iterator

from ...claims.runners import run_of
from ...claims.tables import SUBJECT_OF, TASK_RUNNERS, names
from ...text.lazy_pattern import lazy_pattern
from ..commands import MANAGERS, RIVALS, Command, are_rivals, command, is_launched
from ..orders import Ban
from ..sentences import CODE, CODES, Sentence
from .phrases import FILLER, FIRM, LABEL, SOME, START, clause, commands_at

_USE = rf"{START}(?:(?:must|should|only) )?(?:use|prefer|run)"
_PURPOSE = r"(?: (?:for|to|as|when) [^,;:(—]{1,70}?(?:(?:, [a-z ]{1,30}){1,3}, etc\.?)?)"
_NOT = (
    r"(?:,| —|;|:)? \(?(?:and |but )?(?:not|never|(?:never|do not) use|instead of|rather than|over)"
    r"(?: (?:using|running|calling|invoking|with|via))?"
)
_CHOICE = clause(
    rf"(?P<wanted>{CODES})(?: \([^()]*\))?(?: {FILLER}| wrapper| is used| scripts?| targets?)*"
    rf"(?P<purpose>{_PURPOSE})?"
    rf"{_NOT} {SOME}(?P<unwanted>{CODES})(?:(?: directly)?\)?(?P<later>{_PURPOSE}))?"
)
_BEFORE_CHOICE = lazy_pattern(
    rf"(?:{_USE}|\buses|^|:|—|\bis|\bwith|\bvia|\busing|\bthrough|^ensure) ?{SOME}"
    r"(?:(?:project's|provided) )?$"
)
_KEYWORDS = names("import from use const let var export new as type pub return async await mod impl dyn mut")
_WHOLE_JOB = lazy_pattern(r" (?:for|to|when) (?:run |running )?(?:all )?\w+(?: the \w+(?: \w+)?)?")

_MANAGER = rf"(?P<wanted>{CODE})(?: v?[\d.x+]+)?(?: workspaces)?(?: {FILLER})*"
_JOB = r"(?P<purpose> (?:for|to|as|when) [^,;:()—]+)?"
_ONLY_MANAGER = (
    clause(rf"{START}(?:(?:must|should|only) )?use {_MANAGER}{_JOB}"),
    clause(rf"^(?:the )?(?P<purpose>(?:package|dependency) manage(?:r|ment))(?::| is| —) {_MANAGER}"),
    clause(rf"^{_MANAGER}(?P<purpose> (?:only|is the (?:only |required )?package manager))"),
)
_MANAGING = lazy_pattern(r"package (?:manage|and|operations|install)|dependenc|\ball\b|everything|^ only")
_INSTALLS = {
    "npm": ("npm install", "npm i", "npm ci", "npm run"),
    "pnpm": ("pnpm",),
    "yarn": ("yarn",),
    "bun": ("bun install", "bun add"),
    "uv": (),
    "poetry": ("poetry",),
}


def choices_in(sentence: Sentence) -> Iterator[Ban]:
    for found in _CHOICE.finditer(sentence.words):
        before = sentence.words[: found.start()]
        # "Run the evals in `x/` with A, not B" leaves B for other work.
        is_for_some = re.search(r"\b(?:in|under|for) ⟦[^;—:]*$", before)
        if _BEFORE_CHOICE.search(before) and not is_for_some and (ban := _choice(sentence, found)):
            yield ban


def _choice(sentence: Sentence, found: re.Match[str]) -> Ban | None:
    sides = [commands_at(sentence, found[side], is_run=True) for side in ("wanted", "unwanted")]
    if not all(sides):
        return None
    wanted, unwanted = commands_at(sentence, found["wanted"]), commands_at(sentence, found["unwanted"])
    if _are_subcommands(sides[0][0], sides[1][0]):
        wanted, unwanted = sides
    if not wanted:
        return None
    jobs = set(run_of(wanted[0].words).subjects) if len(wanted[0].words) > 1 else set[str]()
    unwanted = unwanted or tuple(
        each
        for each in sides[1]
        if is_launched(each, wanted[0])
        or jobs & set(run_of(each.words).subjects)
        or (wanted[0].text in TASK_RUNNERS and each.text in SUBJECT_OF and " directly" in sentence.words)
    )
    purpose = found["purpose"] or found["later"]
    is_general = not purpose or all(_do_one_job(wanted[0], each, purpose) for each in unwanted)
    return Ban(unwanted, instead=wanted) if unwanted and is_general else None


def _are_subcommands(one: Command, other: Command) -> bool:
    """Then their program need not be a known one."""
    are_words = all(re.fullmatch(r"[a-z][\w-]+ [a-z][\w:-]+(?: -.*)?", each.text) for each in (one, other))
    are_words = are_words and not one.words[1].startswith(f"{one.program}-")  # CSS classes: `btn btn-red`.
    return are_words and one.program == other.program and one.program not in _KEYWORDS


def _do_one_job(wanted: Command, unwanted: Command, purpose: str) -> bool:
    """Then the purpose only names that job."""
    if are_rivals(wanted, unwanted) or is_launched(unwanted, wanted):
        return True
    if {wanted.program, unwanted.program} <= MANAGERS and _MANAGING.search(purpose):
        return True
    if wanted.text in TASK_RUNNERS and unwanted.text in SUBJECT_OF and _WHOLE_JOB.fullmatch(purpose):
        return True
    shared = set(unwanted.words[1:]) & set(wanted.words[1:]) - {"run"}
    shared |= set(run_of(wanted.words).subjects) & set(run_of(unwanted.words).subjects)
    if wanted.words[:2] == unwanted.words[:2] == ("git", "push") and unwanted.flags:
        return True
    return bool(shared and _WHOLE_JOB.fullmatch(purpose))


def only_manager(sentence: Sentence) -> Iterator[Ban]:
    found = next(filter(None, (form.search(sentence.words) for form in _ONLY_MANAGER)), None)
    if not found or (name := sentence.codes_in(found["wanted"])[0].partition("@")[0]) not in _INSTALLS:
        return
    # "Package manager: pnpm" only describes.
    is_order = FIRM.search(sentence.words) or re.match(rf"{LABEL}use ", sentence.words)
    if not is_order or (found["purpose"] and not _MANAGING.search(found["purpose"])):
        return
    family = next(family for family in RIVALS if name in family)
    if any(code.partition(" ")[0] in family - {name} for code in sentence.codes):
        return
    others = ["pip install"] if "pip" in family else []
    others += [text for rival, texts in _INSTALLS.items() if rival in family - {name} for text in texts]
    yield Ban(tuple(map(command, others)), instead=(command(name),), implied=True)
