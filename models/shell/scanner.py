"""Reads sh and PowerShell in one pass. Text that no shell would accept still gives a tree."""

import re
from functools import lru_cache

from .. import limits
from ..text.lazy_pattern import lazy_pattern
from .tree import DROPPED, ELLIPSIS, HOLE, Command, Nested, Script, Word, unwrapped
from .wrappers import TAKE_A_SCRIPT, inline_script, name_of, program_index

_TOKEN = lazy_pattern(
    r"(?:[^\S\n]++|[\\`]\r?\n|#[^\n]*+)*+"
    r"(?:(?P<plain>[\w@%+=:,./~^!-]++)(?=[\s;|&]|\Z)"
    r"|(?P<operator>&&|\|\||\|&?|&(?!>)|[;\n])"
    r"|(?P<redirect>(?:[0-9]{1,2}|&(?=>)|\*(?=>))?(?>>[>|&]?|<<[<-]?|<[&>]?)(?!(?<=[<>])\())"
    r"|(?P<end>\Z))?"
)
_PIECE = lazy_pattern(
    r"""(?P<text>(?:[^\s;|&<>(){}'"`$\\*?\[@]++|@(?!['"]\r?\n)|\\(?=[\w.*]))++)"""
    r"""|'(?P<quoted>[^']*+)'?"""
    r"""|(?P<opaque>\$?\(\((?:[^()]++|\([^()]*+\))*+\)\)|\$'(?:[^'\\]++|\\.)*+'?"""
    r"""|@(?P<mark>['"])\r?\n.*?(?:\n(?P=mark)@|\Z))"""
    r"""|(?P<pattern>\$\{[^{}]*+\}|\{[^\s{};|&()<>'"$]*+\}|\$(?!\()|[*?\[])"""
    r"""|(?P<opener>\$\(|[({])"""
    r"""|(?P<other>["`\\}])""",
    re.DOTALL,
)
_IN_QUOTES = {
    "\\": lazy_pattern(r'(?:[^"\\$`]++|\\.?|\$(?!\())*+', re.DOTALL),
    "`": lazy_pattern(r'(?:[^"$`]++|`.?|\$(?!\())*+', re.DOTALL),
}
_ESCAPED = {"\\": lazy_pattern(r'\\(?:([$`"\\])|\n)'), "`": lazy_pattern(r"`(.)", re.DOTALL)}
_CAPITAL_AFTER_DASH = lazy_pattern(r"-[A-Z]")
_POWERSHELL = lazy_pattern(
    r"(?:^|[;|&(=\n]) ?(?:Get|Set|New|Add|Out|Remove|Copy|Move|Test|Write|Select|Invoke)-[A-Z]|\$env:"
)
_WINDOWS_PATH = lazy_pattern(r'"?(?:[A-Za-z]:|\.\.?)\\|\\\\\w')
_PATCHED_FILE = lazy_pattern(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")


class _Budget:
    def __init__(self) -> None:
        self.tokens = limits.MAX_COMMAND_TOKENS


class _Draft:
    """A word being read."""

    def __init__(self, escape: str) -> None:
        self.escape = escape
        self.pieces: list[str] = []
        self.nested: list[Nested] = []
        self.fixed = True

    def add_unknown(self, text: str) -> None:
        self.pieces.append(text)
        self.fixed = False


def scan(command: str) -> Script:
    """Masking, roles, checks and steps all start here, so the trees of recent lines are kept."""
    return _remembered(command) if len(command) <= limits.MAX_REMEMBERED_CHARS else _scan(command)


def _scan(command: str) -> Script:
    if command.lstrip().startswith("*** Begin Patch"):  # Codex gives a patch as a `command`.
        command = f"apply_patch <<{ELLIPSIS}\n{command}"
    return unwrapped(_Scanner(command.replace(HOLE, "").removeprefix("\ufeff"), _Budget()).script("", 0))


_remembered = lru_cache(maxsize=4096)(_scan)


def _is_powershell(opening: str) -> bool:
    may_be = "$env:" in opening or _CAPITAL_AFTER_DASH.search(opening)
    return bool(may_be and _POWERSHELL.search(opening))


class _Scanner:
    def __init__(self, text: str, budget: _Budget) -> None:
        self._text = text
        self._at: int = 0
        self._budget = budget
        self._escape = "`" if _is_powershell(text[:1000]) else "\\"
        self._here_documents: list[str] = []
        self._patch_read = False

    def script(self, closer: str, depth: int) -> Script:
        commands: list[Command] = []
        more = True
        while more:
            words: list[Word] = []
            redirects: list[tuple[str, Word]] = []
            operator = self._fill(words, redirects, closer, depth)
            more = operator is not None
            if words or redirects:
                commands.append(Command(self._opened(words, depth), tuple(redirects), operator or ";"))
        if self._budget.tokens <= 0 and not closer:
            commands.append(Command((DROPPED,)))
        return tuple(commands)

    def _fill(
        self, words: list[Word], redirects: list[tuple[str, Word]], closer: str, depth: int
    ) -> str | None:
        """Reads one command. Gives the operator after it, or None at the end of the script."""
        redirect, budget, text, next_token = "", self._budget, self._text, _TOKEN.match
        while True:
            budget.tokens -= 1
            if budget.tokens <= 0 or not (token := next_token(text, self._at)):
                break
            if (kind := token.lastgroup) == "end":
                break
            self._at = token.end()
            if kind == "plain":
                word = Word(token[kind])
            elif kind == "operator":
                return self._operator(token[kind])
            elif kind == "redirect":
                redirect = token[kind].rstrip("|-")
                continue
            elif (character := text[self._at]) in (closer, ")"):
                self._at += 1
                return None if character == closer else ";"  # A lone ")" ends a `case` label.
            else:
                word = self._word(closer, depth)
            if not redirect:
                words.append(word)
                continue
            if redirect.lstrip("0123456789") == "<<":
                self._here_documents.append(word.text.removeprefix("\\"))
                word = DROPPED
            redirects.append((redirect, word))
            redirect = ""
        return None

    def _spend(self) -> bool:
        self._budget.tokens -= 1
        return self._budget.tokens > 0

    def _operator(self, text: str) -> str:
        if text != "\n":
            return "|" if text == "|&" else text
        for delimiter in self._here_documents:
            self._skip_here_document(delimiter)
        self._here_documents.clear()
        return ";"

    def _skip_here_document(self, delimiter: str) -> None:
        text = self._text
        while self._at < len(text):
            start, self._at = self._at, text.find("\n", self._at) + 1 or len(text)
            line = text[start : self._at].lstrip("\t").rstrip("\r\n")
            if line == delimiter:
                return
            if line.removesuffix('"').removesuffix(")") == delimiter and ")" in line:  # `EOF)"` closes both.
                self._at = text.rfind(")", start, self._at)
                return

    def _word(self, closer: str, depth: int) -> Word:
        text, start = self._text, self._at
        draft = _Draft("`" if _WINDOWS_PATH.match(text, start) else self._escape)
        if text.startswith(("<(", ">("), start):
            self._at += 2
            self._nest(draft, text[start : self._at], ")", depth)
        while (piece := _PIECE.match(text, self._at)) and piece[0] != closer and self._spend():
            self._at = piece.end()
            self._add(draft, piece, depth)
        self._at = max(self._at, start + 1)
        spelled = "".join(draft.pieces)
        return Word(spelled, draft.fixed and ELLIPSIS not in spelled, tuple(draft.nested))

    def _add(self, draft: _Draft, piece: re.Match[str], depth: int) -> None:
        kind, text = piece.lastgroup, piece[0]
        if kind in ("text", "quoted"):
            draft.pieces.append(piece[kind])
        elif kind in ("pattern", "opaque"):
            draft.add_unknown(text if kind == "pattern" else ELLIPSIS)
        elif kind == "opener":
            self._nest(draft, text, "}" if text == "{" else ")", depth)
        elif text == '"':
            self._double_quoted(draft, depth)
        elif text == draft.escape:
            escaped = (
                "\r\n" if self._text.startswith("\r\n", self._at) else self._text[self._at : self._at + 1]
            )
            self._at += len(escaped)
            draft.pieces.append(escaped.strip("\r\n"))
        elif text == "`":
            self._nest(draft, "$(", "`", depth)
        else:
            draft.pieces.append(text)

    def _double_quoted(self, draft: _Draft, depth: int) -> None:
        escaped = _ESCAPED[draft.escape]
        while self._spend() and (run := _IN_QUOTES[draft.escape].match(self._text, self._at)):
            draft.pieces.append(escaped.sub(r"\1", run[0]) if draft.escape in run[0] else run[0])
            if "$" in run[0] and "$" in escaped.sub("", run[0]):
                draft.fixed = False
            stop = self._text[run.end() : run.end() + 1]
            self._at = run.end() + len(stop)
            if stop in ('"', ""):
                return
            if stop == "`":
                self._nest(draft, "$(", "`", depth)
            elif piece := _PIECE.match(self._text, run.end()):
                self._at = piece.end()
                self._add(draft, piece, depth)

    def _nest(self, draft: _Draft, opener: str, closer: str, depth: int) -> None:
        if depth >= limits.MAX_COMMAND_NESTING:
            self._budget.tokens = 0
            draft.add_unknown(ELLIPSIS)
            return
        draft.nested.append(Nested(opener, self.script(closer, depth + 1)))
        draft.add_unknown(HOLE)

    def _opened(self, words: list[Word], depth: int) -> tuple[Word, ...]:
        """Turns `bash -c SCRIPT` into a subshell, and a patch into the files that it names."""
        start = program_index(words)
        name = name_of(words[start].text) if start < len(words) else ""
        if name == "apply_patch" and not self._patch_read:
            self._patch_read = True
            files = [path.strip() for path in _PATCHED_FILE.findall(self._text)[: limits.MAX_COMMAND_TOKENS]]
            if files:
                return (*words[: start + 1], *(Word(path, ELLIPSIS not in path) for path in files))
        script = inline_script(name, words[start + 1 :]) if name in TAKE_A_SCRIPT else None
        if script is None:
            return tuple(words)
        if depth >= limits.MAX_COMMAND_NESTING:
            return (DROPPED,)
        body = _Scanner(script.replace(HOLE, "$_"), self._budget).script("", depth + 1)
        inside = [Nested("(", body), *(nested for word in words for nested in word.nested)]
        return tuple(Word(HOLE, False, (nested,)) for nested in inside)
