"""Orders found by their parts, where no form fits the whole sentence.

They may stand anywhere. Any sign of a description, an example, a condition or an alternative rules one out.
"""

import re
from collections.abc import Sequence

from ...text.lazy_pattern import lazy_pattern
from ..commands import commands_in
from ..orders import Duty, PathBan
from ..sentences import CODE, CODES, Sentence
from .deadlines import deadline_in
from .duties import SHORTCUT, duties_in
from .path_bans import EDITS, PART_OF_A_FILE
from .phrases import AUTOMATIC, HEDGE, NEVER, paths_at

_FORCE = lazy_pattern(
    r"\b(?:always|must|should|required|mandatory|make sure|be sure|ensure|remember|needs? to|crucial"
    r"|essential|run|re-?run|execute|finish with"
    r"|(?:validate|verify|format|lint|check) (?:\w+ ){0,3}(?:with|using|via|by))\b"
)
_DOUBT = lazy_pattern(
    r"\b(?:runs|(?:is|are|will be|gets?) (?:run|executed)|will|would|enforce[sd]|typically|usually|often"
    r"|useful|handy|helpful|good|try|prefer\w*|like|instead|rather|or|not|no|skip\w*|avoid|but|while"
    r"|during|until|once|first|initial|setup|install\w*"
    r"|we|configured|set up|unnecessary|free|encouraged|welcome|wise|advis\w+|suggest\w*"
    r"|(?:the|a|our) (?!agent|assistant)\w+ (?:should|must) run"
    r"|relevant|appropriate|affected|applicable|related|practical|possible|some|major|large|significant\w*"
    r"|ask|tell|user|humans?|maintainers?|manual\w*|releas\w+|touch\w*|involv\w+|affect\w*)\b|\?"
    r"|\b(?:for|in|on|within|inside|under|against) (?!(?:this|the) (?:repo|project|root)|order\b|sequence"
    r"|full\b|errors|issues|violations|problems)"
)
# Those that follow after other words mostly explain the first, or mend what it finds.
_FIRST_COMMANDS = lazy_pattern(rf"{CODE}(?:(?:,? (?:and then|and|then)|,| \+) (?:run )?{CODE})*")
_TO_BE_RUN = lazy_pattern(r"(?:^|[:—(]|\b(?:run|running|execute|with|using|via|pass|command)) ?$")
_TO_PASS = lazy_pattern(r" (?:\w+ ){0,2}(?:pass(?:es)?|succeeds?|green|clean)\b")
_PURPOSE = lazy_pattern(r"^to run (?:the|all|them|these)\b[^,]*, ")

_NO_EDITS = lazy_pattern(
    rf"\b{NEVER} (?:be )?(?:{EDITS}|(?:hand-|manually )?edited)(?: (?:it|them|these|those|this)(?: files?)?)?"
    r"(?: (?:by hand|manually|directly))*(?:$|[;,)]| —)"
)
_MADE = r"(?:auto-?|automatically |machine-|code-)?generated"
_GENERATED = (
    lazy_pattern(rf"(?:^|[;:,] |— |\b(?:the|files (?:in|under)) )({CODES})(?: files?)? (?:is|are) {_MADE}"),
    lazy_pattern(
        rf"\b{_MADE} (?:\w+ )?(?:files|code|output|sources|clients?|types|bindings) "
        rf"(?:(?:lives?|goes|go|is|are)(?: \w+)? (?:in|under|to|at) |\()({CODES})"
    ),
)


def duties_by_parts(sentence: Sentence, following: Sentence | None) -> list[Duty]:
    """A moment, a word of force and commands. The commands may come in the next sentence."""
    if not (found := deadline_in(sentence)) or not is_firm(found.rest):
        return []
    words = found.rest
    if following and not sentence.codes_in(words):
        sentence, words = following, _PURPOSE.sub("", following.words)
        if not re.match(r"(?:run|execute)\b", words) or not is_firm(words):
            return []
    first = _FIRST_COMMANDS.search(words)
    if not first or not all(map(commands_in, sentence.codes_in(words))):
        return []
    if not (_TO_BE_RUN.search(words[: first.start()]) or _TO_PASS.match(words, first.end())):
        return []
    return duties_in(sentence, " and ".join(re.findall(CODE, first[0])), found.deadline, listed=True)


def is_firm(words: str) -> bool:
    return bool(_FORCE.search(words)) and not any(
        sign.search(words) for sign in (HEDGE, AUTOMATIC, SHORTCUT, _DOUBT)
    )


def path_bans_by_parts(sentence: Sentence, earlier: Sequence[Sentence]) -> list[PathBan]:
    """A ban on editing with no object of its own, beside paths that are said to be generated."""
    said = [sentence, *earlier[:1]]
    if not _NO_EDITS.search(sentence.words) or any(_is_partly(each.words) for each in said):
        return []
    for each in said:
        if found := next(filter(None, (form.search(each.words) for form in _GENERATED)), None):
            paths = paths_at(each, found[1])
            # Generated code may be a small part of the file or folder that it lives in.
            is_shared = found.re.pattern == _GENERATED[1].pattern and not all(
                re.search("gen|dist|build", path) for path in paths
            )
            is_shorthand = "/" in found[1]  # As in "`ios/`/`macos/Classes`".
            return [PathBan("edit", paths)] if paths and not (is_shared or is_shorthand) else []
        if each.codes:
            break
    return []


def _is_partly(words: str) -> bool:
    return bool(PART_OF_A_FILE.search(words) or re.search(r"\bbut\b", words))
