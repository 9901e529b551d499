"""Adds the parts of a line up to one act."""

from collections.abc import Mapping, Sequence

from ..roles.acts import Act, Read, Role
from ..roles.paths import is_absolute, resolve
from .arguments import files, split
from .effects import NOTHING, Effect, effect_of, is_device
from .programs import CHANGE_FOLDER
from .reads import SOME, WHOLE, Lines
from .tree import DROPPED, Command, Script, Word
from .wrappers import name_of, program_index

# The line takes the first of these that any part has.
_PRECEDENCE: tuple[Role, ...] = ("mutating", "ask", "delegate", "planning", "read", "probing", "neutral")


def judge(script: Script, cwd: str | None, added: Mapping[str, Role]) -> Act:
    line = _Line(added)
    line.run(script, cwd or "", shown=True, piped=False)
    role: Role = next(role for role in _PRECEDENCE if role in line.roles)
    reads = tuple(dict.fromkeys(line.reads))
    return Act(role, role in ("read", "probing"), reads, tuple(line.changes), line.may_change_anything)


class _Line:
    """A folder of None is one that the text does not tell, as after `cd $DIR`."""

    def __init__(self, added: Mapping[str, Role]) -> None:
        self._added = added
        self.roles: set[Role | None] = {"neutral"}
        self.reads: list[Read] = []
        self.changes: dict[str, None] = {}
        self.may_change_anything = False

    def run(self, script: Script, folder: str | None, *, shown: bool, piped: bool) -> str | None:
        """Gives the folder that the script ends in. `shown`: the agent sees the script's output."""
        pipeline_reads = len(self.reads)
        for command in script:
            words = _from_program(command)
            redirected = self._redirect(command, words, folder)
            own_reads = len(self.reads)
            effect = NOTHING
            if words and name_of(words[0].text) in CHANGE_FOLDER:
                folder = _entered(words, folder)
            elif words and not _is_group(words[0]):
                effect = effect_of(words, piped, self._added)
            if piped:
                self._narrow(pipeline_reads, own_reads, effect)
            moved = effect.files and any(
                word.text in ("-C", "--chdir", "--cd") for word in command.words[: -len(words) or None]
            )
            self._note(effect, None if moved else folder, shown and not redirected)
            for nested in command.nested:
                visible = shown and not redirected and nested.is_group
                looked = self.roles & {"read", "probing"}
                end = self.run(nested.script, folder, shown=visible, piped=piped and nested.is_group)
                folder = end if nested.opener == "{" else folder
                if effect.role == "neutral":  # What it looked at went to the program, not to the agent.
                    self.roles -= {"read", "probing"} - looked
            piped = command.operator == "|"
            pipeline_reads = pipeline_reads if piped else len(self.reads)
        return folder

    def _redirect(self, command: Command, words: Sequence[Word], folder: str | None) -> bool:
        """Notes the files written, and tells whether standard output goes elsewhere."""
        if words and "[[" in words[0].text:
            return False  # Here `>` compares.
        redirected = False
        for operator, target in command.redirects:
            if ">" not in operator or (operator.endswith("&") and target.text.isdigit()):
                continue
            redirected = redirected or operator[0] in ">1&*"
            if not is_device(target.text) and not any(nested.opener == ">(" for nested in target.nested):
                self._note(Effect("mutating", (target,)), folder, shown=False)
        return redirected

    def _note(self, effect: Effect, folder: str | None, shown: bool) -> None:
        self.roles.add("probing" if effect.role == "read" and not shown else effect.role)
        for word in effect.files:
            path = _located(word, folder)
            if effect.role == "read":
                self.reads += [Read(path, *lines) for lines in effect.lines if path and shown]
            elif path:
                self.changes[path] = None
            else:
                self.may_change_anything = True

    def _narrow(self, start: int, end: int, effect: Effect) -> None:
        """The reads so far in a pipeline pass through one more program."""
        passed = effect.lines if effect.role is None and effect.lines else [SOME]
        if end - start != 1 and passed != [WHOLE]:
            passed = [SOME]
        self.reads[start:end] = [
            Read(read.path, *Lines(read.first, read.last, read.exact).narrowed(lines))
            for read in self.reads[start:end]
            for lines in passed
        ]


def _from_program(command: Command) -> tuple[Word, ...]:
    """The program and its operands, with those that come from `xargs` or `< file`."""
    start = program_index(command.words)
    words = command.words[start:]
    if words and start and any(name_of(word.text) == "xargs" for word in command.words[:start]):
        return (*words, DROPPED)
    if words and name_of(words[0].text) in ("cat", "head", "tail", "nl"):
        return (*words, *(target for operator, target in command.redirects if operator == "<"))
    return words


def _is_group(word: Word) -> bool:
    return bool(word.nested) and word.nested[0].is_group and word.text.startswith("\0")


def _entered(words: Sequence[Word], folder: str | None) -> str | None:
    name = name_of(words[0].text)
    if name == "cd" and len(words) == 1:
        return "~"
    targets = files(name, split(name, words[1:]))
    return _located(targets[-1], folder) if targets else None


def _located(word: Word, folder: str | None) -> str | None:
    if not word.fixed or (folder is None and not is_absolute(word.text)):
        return None
    return resolve(word.text, folder)
