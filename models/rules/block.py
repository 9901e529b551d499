"""The marked block of rules in an agent's instruction file: text in, text out.

A rule is one list item, which ends with a comment naming the hypotheses that hold it. Every other
line, inside the block or outside it, belongs to people and is never changed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from ..errors import BadInput
from ..limits import MAX_ID_CHARS, MAX_PROSE_CHARS
from .legacy import holds, old_block
from .markdown import find_fences, line_ending, split_lines

VERSION = "1"
BEGIN = f"<!-- probanda:begin v{VERSION} -->"
END = "<!-- probanda:end -->"
HEADING = "## Rules confirmed with Probanda"

_MARKER = re.compile(r" {0,3}<!--\s*probanda:(?P<side>begin|end)(?:\s+v(?P<version>[0-9]{1,9}))?\s*-->\s*")
_RULE = re.compile(r"(?P<item> {0,3}[-*+] (?P<text>.*))<!-- probanda:rule (?P<ids>[\w%.~ -]+) -->\s*")
# These make text read one way to a reviewer and another to an agent. Joiners stay: scripts need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Rule:
    id: str  # The hypothesis's id. One hypothesis may have several rules.
    text: str


class DamagedBlock(BadInput):
    """The block cannot be found for certain, so nothing may be written."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"line {index + 1}: {cause}")


def clean_rule(text: str) -> str:
    """One line that opens no comment, so it cannot close or forge the block or another rule."""
    cleaned = _normalise(text) if len(text) <= MAX_PROSE_CHARS else text
    if len(cleaned) > MAX_PROSE_CHARS:
        raise BadInput(f"the rule has {len(cleaned):,} characters, and the limit is {MAX_PROSE_CHARS:,}")
    if all(unicodedata.category(character) in ("Cf", "Zs") for character in cleaned):
        raise BadInput("the rule is empty")
    return cleaned


def read_rules(text: str) -> list[Rule]:
    """The rules in the file's order. A line that two hypotheses hold gives two."""
    lines = split_lines(text)
    block = _find_block(lines)
    entries = _entries(lines, block).values() if block else ()
    return list(dict.fromkeys(Rule(holder, entry.text) for entry in entries for holder in entry.holders))


def marked_rules(text: str) -> list[Rule]:
    """The rules in a text as a model got it. A harness may drop the block's markers, or cut its end."""
    lines = split_lines(text) if "probanda:rule" in text else []
    matches = filter(None, map(_RULE.fullmatch, lines))
    return [
        Rule(unquote(each), _normalise(match["text"])) for match in matches for each in match["ids"].split()
    ]


def read_old_rules(text: str) -> list[str] | None:
    """The lines of the DSH plugin's block, if there is one."""
    lines = old_block(split_lines(text))
    return None if lines is None else [_normalise(line) for line in lines]


def edit_rules(text: str, add: Sequence[Rule] = (), remove: Sequence[Rule] = ()) -> str:
    """The text with every rule of `add`, and none that is only in `remove`.

    A rule that the DSH plugin's block has already is not written again.
    """
    wanted = list(dict.fromkeys(map(_checked, add)))
    unwanted = {Rule(rule.id, _normalise(rule.text)) for rule in remove}.difference(wanted)
    old_rules = read_old_rules(text) or []
    wanted = [rule for rule in wanted if not holds(old_rules, rule.text)]
    lines = split_lines(text)
    block = _find_block(lines)
    if block is None:
        return edit_rules(_with_empty_block(text, lines), wanted) if wanted else text

    old = _entries(lines, block)
    for entry in old.values():
        entry.holders = [holder for holder in entry.holders if Rule(holder, entry.text) not in unwanted]
    new = _hold(wanted, list(old.values()), line_ending(lines[block.start]))
    for index, entry in old.items():
        lines[index] = entry.line()
    if new:
        last = max(index for index in block if lines[index].strip())
        if lines[last].strip() == HEADING and last + 1 in block:
            last += 1  # Keep the blank line under the heading.
        lines[last] += "".join(entry.line() for entry in new)
    return "".join(lines)


@dataclass
class _Entry:
    """One rule's line."""

    item: str
    text: str
    holders: list[str]
    ending: str
    as_read: tuple[list[str], str] | None = None

    def line(self) -> str:
        if self.as_read and self.as_read[0] == self.holders:
            return self.as_read[1]
        ids = " ".join(quote(holder, safe="") for holder in self.holders)
        return f"{self.item}<!-- probanda:rule {ids} -->{self.ending}" if ids else ""


def _hold(wanted: list[Rule], old: list[_Entry], ending: str) -> list[_Entry]:
    """Adds each rule's id to the line that has its text. Returns the lines that had to be made."""
    by_text = {entry.text: entry for entry in reversed(old)}
    held = {Rule(holder, entry.text) for entry in old for holder in entry.holders}
    new: list[_Entry] = []
    for rule in wanted:
        if rule.text not in by_text:
            by_text[rule.text] = _Entry(f"- {rule.text} ", rule.text, [], ending)
            new.append(by_text[rule.text])
        if rule not in held:
            by_text[rule.text].holders.append(rule.id)
    return new


def _entries(lines: list[str], block: range) -> dict[int, _Entry]:
    code = find_fences(lines).code
    entries: dict[int, _Entry] = {}
    for index in block:
        line = lines[index]
        if index not in code and (match := _RULE.fullmatch(line)):
            holders = [unquote(holder) for holder in match["ids"].split()]
            text = _normalise(match["text"])
            entries[index] = _Entry(match["item"], text, holders, line_ending(line), (list(holders), line))
    return entries


def _find_block(lines: list[str]) -> range | None:
    """The lines from the begin marker up to, but without, the end marker."""
    fences = find_fences(lines)
    found: dict[str, int] = {}
    for index, line in enumerate(lines):
        marker = _MARKER.fullmatch(line)
        if marker is None:
            continue
        if len(found) < 2 and fences.unclosed is not None and index > fences.unclosed:
            raise DamagedBlock(fences.unclosed, "this code fence is never closed, and hides the rules block")
        if index in fences.code:
            continue
        side = marker["side"]
        if marker["version"] not in (None, VERSION):
            raise DamagedBlock(
                index, "this rules block was written by a newer Probanda; upgrade to change it"
            )
        if side in found:
            raise DamagedBlock(
                index, f"a second probanda:{side} marker (the first is on line {found[side] + 1})"
            )
        if side == "end" and not found:
            raise DamagedBlock(index, f"the rules block ends here, but no {BEGIN} comes before")
        found[side] = index
    if len(found) == 1:
        raise DamagedBlock(found["begin"], f"the rules block begins here, but no {END} follows")
    return range(found["begin"], found["end"]) if found else None


def _with_empty_block(text: str, lines: list[str]) -> str:
    unclosed = find_fences(lines).unclosed
    if unclosed is not None:
        raise DamagedBlock(unclosed, "this code fence is never closed, so a rule would land inside it")
    endings = Counter(line_ending(line) for line in lines if line_ending(line))
    ending = endings.most_common(1)[0][0] if endings else "\n"
    block = ending.join((BEGIN, HEADING, "", END))
    if not lines:
        return block + ending
    if not line_ending(lines[-1]):
        return text + ending + ending + block
    return text + (ending if lines[-1].strip() else "") + block + ending


def _checked(rule: Rule) -> Rule:
    if not 0 < len(rule.id) <= MAX_ID_CHARS or _SURROGATE.search(rule.id):
        raise BadInput(f"a rule needs its hypothesis's id, as text of at most {MAX_ID_CHARS} characters")
    return Rule(rule.id, clean_rule(rule.text))


def _normalise(text: str) -> str:
    visible = _SURROGATE.sub("\ufffd", _HIDDEN.sub("", text))
    line = unicodedata.normalize("NFC", " ".join(visible.split())).replace("<!--", "&lt;!--")
    return f"\\{line}" if line.startswith(("```", "~~~")) else line  # It would open a code fence.
