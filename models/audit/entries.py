"""The lines of an audit: one for each check of a rule, and one for a rule that has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import orjson

from ..errors import BadInput
from ..rules.block import marked_rules
from ..text.json_object import Json
from .aggregates import is_run_by
from .checks import check_of
from .corrections import FILE_NAME, Correction, bare, declared_probe
from .orders import Duty, Order
from .rules import Rule, read_rules
from .scopes import Scope, anchored

_OUT_OF_SCOPE = "It applies to some files only, and a command does not show which files it is about."
_TOO_LARGE = "Its check would pass the limits of a declared probe."


@dataclass(frozen=True)
class Entry:
    file: str
    line: int
    text: str
    key: str
    """The same for a rule that is moved, or reworded to the same effect."""
    scope: Scope
    probe: Json | None = None
    words: str | None = None
    reason: str | None = None
    silenced: bool = False


def entries_of(
    file: str,
    text: str,
    scope: Scope,
    corrections: Sequence[Correction] = (),
    hooks: str = "",
    root: str = "",
    project: str = "",
) -> list[Entry]:
    """`hooks` is the text of the repository's git hooks, `root` its folder and `project` its name."""
    entries: list[Entry] = []
    for rule in _with_adopted(read_rules(text, tuple(each.text for each in corrections)), text):
        entry = Entry(file, rule.line, rule.text, _text_key(rule), scope)
        own = list(_derived(entry, rule, hooks, root, project))
        for correction in corrections:
            if correction.is_for(file, rule.text):
                own = _corrected(own, correction, rule)
        entries += own
    return entries


def _with_adopted(rules: list[Rule], text: str) -> list[Rule]:
    """A rule in Probanda's own block needs no check here, as its hypothesis measures it."""
    checked = {rule.line for rule in rules if rule.orders}
    adopted = {
        number: Rule(number, each.text, reason=f"It is measured by `probanda effect {each.id}`.")
        for number, line in enumerate(text.split("\n"), 1)
        if number not in checked
        for each in marked_rules(line)[:1]
    }
    others = [rule for rule in rules if rule.line not in adopted]
    return sorted([*others, *adopted.values()], key=lambda rule: rule.line)


@lru_cache(maxsize=256)
def keys_in(text: str, quoted: tuple[str, ...] = ()) -> frozenset[str]:
    """Of all the checks that a version of a file has, or could be given."""
    rules = read_rules(text, quoted, covers=False)
    return frozenset(key for rule in rules for key in (_text_key(rule), *map(_key, rule.orders)))


def _text_key(rule: Rule) -> str:
    return bare(rule.text)


def _key(order: Order) -> str:
    check = check_of(
        replace(order, covered_by=(), hooked=False) if isinstance(order, Duty) else order, Scope()
    )
    probe = {name: value for name, value in (check.probe if check else {}).items() if name != "among"}
    return orjson.dumps(probe, option=orjson.OPT_SORT_KEYS).decode()


def _derived(entry: Entry, rule: Rule, hooks: str, root: str, project: str) -> Iterator[Entry]:
    if not rule.orders:
        yield replace(entry, reason=rule.reason)
    for key, order in {_key(order): order for order in rule.orders}.items():
        if isinstance(order, Duty) and is_run_by(order, hooks):
            order = replace(order, hooked=True)
        if (check := check_of(order, entry.scope)) is None:
            yield replace(entry, reason=_OUT_OF_SCOPE)
            continue
        probe = anchored(check.probe, root, project) if root else check.probe
        try:
            declared_probe(probe)
        except BadInput:
            yield replace(entry, reason=_TOO_LARGE)
        else:
            yield replace(entry, key=key, probe=probe, words=check.words)


def _corrected(entries: list[Entry], correction: Correction, rule: Rule) -> list[Entry]:
    meant = [each for each in entries if bare(correction.check or "") in bare(each.words or "")]
    if not meant:
        return entries
    first = meant[0]
    if correction.probe is None:
        reason = f"Silenced in {FILE_NAME}" + (f": {correction.reason}" if correction.reason else ".")
        new = replace(first, probe=None, words=None, reason=reason, silenced=True)
    else:
        words = declared_probe(correction.probe).in_words()
        new = replace(first, key=_text_key(rule), probe=correction.probe, words=words, reason=None)
    return [*(each for each in entries if each not in meant), new]
