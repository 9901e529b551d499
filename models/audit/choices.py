"""The grammar of choosing: "use X, not Y", "always use X", "always pass --flag to X"."""

import re

from .bans import END, FILLER, SOME, START, commands_at
from .commands import RIVALS, Command, are_rivals, command, is_flag
from .orders import Ban
from .sentences import CODE, CODES, Sentence

_USE = rf"{START}(?:(?:must|should|only) )?(?:use|prefer|run)"
_PURPOSE = r"(?: (?:for|to|as|when) [^,;:(—]{1,70}?)"
_NOT = (
    r"(?:,| —|;)? \(?(?:and |but )?(?:not|never|(?:never|do not) use|instead of|rather than|over)"
    r"(?: (?:using|running|calling|invoking))?"
)
_CHOICE = re.compile(
    rf"(?P<wanted>{CODES})(?: \([^()]*\))?(?: {FILLER})*(?P<purpose>{_PURPOSE})?"
    rf"{_NOT} {SOME}(?P<unwanted>{CODES})(?:\)?(?P<later>{_PURPOSE}))?(?={END})"
)
_BEFORE_CHOICE = re.compile(rf"(?:{_USE}|\buses|^|:|\bis|\bwith|\bvia) ?{SOME}$")
_ONLY = re.compile(
    rf"{_USE} (?P<wanted>{CODE})(?: prefix)?(?: {FILLER})*"
    rf"(?P<purpose> (?:for|to|as|when) [^,;:()—]+)?(?={END})"
)
_FIRM = re.compile(r"\b(?:always|only|exclusively|must)\b")
_MANAGING = re.compile(r"package (?:manage|and|operations)|dependenc|\ball\b|everything")
_LAUNCHING = re.compile(r"\b(?:all|python|ruby|commands)\b")
_INSTALLS = {
    "npm": ("npm install", "npm i", "npm ci", "npm run"),
    "pnpm": ("pnpm",),
    "yarn": ("yarn",),
    "bun": ("bun install", "bun add"),
    "uv": (),
    "poetry": ("poetry",),
}
_LAUNCHES = {
    "uv run": ("python", "pytest"),
    "poetry run": ("python", "pytest"),
    "bundle exec": ("rspec", "rubocop", "rake"),
}
_PASS = r"(?:use|pass|add|include) (?:the )?"
_FLAG_WANTED = [
    re.compile(rf"{form}(?={END})")
    for form in (
        rf"{START}{_PASS}(?P<flag>{CODE})(?: flag)? (?:with|to|on|for|when \w+) (?P<host>{CODE})",
        rf"{_USE} (?P<host>{CODE}) with (?:the )?(?P<flag>{CODE})",
        rf"^when \w+ (?P<host>{CODE}), always {_PASS}(?P<flag>{CODE})",
    )
]
_SIGN_OFF = re.compile(r"\b(?:always|must|all|every)\b.*\b(?:sign|dco)|\bsign[- ]off (?:all|every)")


def choices_in(sentence: Sentence) -> list[Ban]:
    chosen = (_choice(sentence, found) for found in _CHOICE.finditer(sentence.words))
    return [*filter(None, chosen), *_flags_wanted(sentence)]


def _choice(sentence: Sentence, found: re.Match[str]) -> Ban | None:
    wanted = commands_at(sentence, found["wanted"])
    if not wanted or not _BEFORE_CHOICE.search(sentence.words[: found.start()]):
        return None
    possible = commands_at(sentence, found["unwanted"], is_run=True)
    unwanted = commands_at(sentence, found["unwanted"]) or tuple(
        e for e in possible if _is_launched(e, wanted[0])
    )
    # Where both do one job, a purpose only names that job.
    same_job = all(
        are_rivals(wanted[0], each)
        or _is_launched(each, wanted[0])
        or set(each.words[1:]) & set(wanted[0].words[1:]) - {"run"}
        for each in unwanted
    )
    has_purpose = found["purpose"] or found["later"]
    return Ban(unwanted, instead=wanted) if unwanted and (same_job or not has_purpose) else None


def _is_launched(bare: Command, launched: Command) -> bool:
    """As `pytest` is by `uv run pytest`."""
    return bare.program in launched.words[1:]


def only_choice(sentence: Sentence) -> Ban | None:
    """ "Always use `pnpm`" rules out the other package managers, though it names none."""
    found = _ONLY.search(sentence.words)
    if not found or "prefer" in found[0] or not (wanted := commands_at(sentence, found["wanted"])):
        return None
    name, purpose = " ".join(wanted[0].words).removesuffix(" *"), found["purpose"]
    job = _LAUNCHING if name in _LAUNCHES else _MANAGING
    if not (job.search(purpose) if purpose else _FIRM.search(sentence.words)):
        return None
    others = list(_LAUNCHES.get(name, ()))
    if name in _INSTALLS:
        family = next(family for family in RIVALS if name in family)
        others = ["pip install"] if "pip" in family else []
        others += [text for rival, texts in _INSTALLS.items() if rival in family - {name} for text in texts]
    return Ban(tuple(map(command, others)), instead=wanted) if others else None


def _flags_wanted(sentence: Sentence) -> list[Ban]:
    bans: list[Ban] = []
    for found in filter(None, (form.search(sentence.words) for form in _FLAG_WANTED)):
        hosts, [flag] = commands_at(sentence, found["host"], is_run=True), sentence.codes_in(found["flag"])
        if hosts and is_flag(flag) and _FIRM.search(sentence.words):
            bans.append(Ban(hosts, without=flag))
    if _SIGN_OFF.search(sentence.words) and {"git commit -s", "git commit --signoff"} & set(sentence.codes):
        bans.append(Ban((command("git commit"),), without="--signoff"))
    return bans
