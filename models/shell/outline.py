"""Takes secrets and free text out of a script, and keeps what the rules need."""

import re
from functools import lru_cache

from .. import limits
from ..text.lazy_pattern import lazy_pattern
from .arguments import files, split, takes_files
from .programs import names
from .secrets import MASK, PASSWORD_FLAGS, mask_secrets, names_a_secret
from .tree import ELLIPSIS, HOLE, Command, Nested, Script, Word, is_writable
from .wrappers import SETTING, name_of, program_index

_SAY = names("echo printf print write-output write-host write-error say yes")
_SET_VARIABLES = names("export local declare readonly alias set setx")
_SAY_FROM_SECOND_OPERAND = names("set-content add-content setx convertto-securestring htpasswd")
_ALWAYS_TEXT = names("""
    --message --body --title --notes --description --comment --prompt --text --eval --expression
    --data --data-raw --data-binary --data-urlencode --header --form --raw-field --field --from-literal
    -value -inputobject -body -encodedcommand
""")
# The flags whose values are text, scripts or credentials, from the word that names the program on.
_TEXT_FLAGS = {
    name: names(flags)
    for programs, flags in {
        "git hg jj svn": "-m",
        "gh glab": "-b -t -m -f -F",
        "python python3 node deno bun ruby perl php lua osascript psql": "-c -e -E -p -r",
        "curl": "-d -H -F -u -U -b --user --proxy-user --json",
        "mysql mysqldump mysqladmin mariadb": "-e -p",
        "sshpass login mongo mongosh ssh-keygen zip unzip": "-p -P -N",
        "mongodump mongorestore mongoimport mongoexport": "-p",
        "sqlcmd": "-P -Q",
        "openssl": "-k -passin -passout",
        "claude codex gemini": "-p exec",
    }.items()
    for name in programs.split()
}
_NO_FLAGS = frozenset[str]()
for _program, _letters in PASSWORD_FLAGS.items():
    _TEXT_FLAGS[_program] = _TEXT_FLAGS.get(_program, _NO_FLAGS) | {f"-{letter}" for letter in _letters}
_PLAIN = lazy_pattern(r"[a-zA-Z_./-]{1,14}")
_FLAG = lazy_pattern(r"-[A-Za-z]|--[a-z-]++(?:=.*)?")
_CLUSTER = lazy_pattern(r"-[A-Za-z]{2,3}|-[A-Za-z]{3,8}[uUHd]")
_CLUSTER_WITH_USER = lazy_pattern(r"-[A-Za-z]{1,8}?[uU][^:]*+:")
_TOKEN = lazy_pattern(r"[\w@%+=:,./~^!*?$\[\]{}\\…\0-]*+")
_SED_LINES = lazy_pattern(r"(?:--expression=)?[0-9,$+;p ]++|-[a-zA-Z.]{1,8}|--[a-z-]++|")
_UPPER_CASE_SETTING = lazy_pattern(r"[A-Z_][A-Z0-9_]*+=")
_LABEL = lazy_pattern(r"(?:--?|\$env:|\$)?[A-Za-z_][\w.-]{0,40}+\+?=|-[A-Za-z]")
_URL_QUERY = lazy_pattern(r"(://[^?#]*+)[?#].*", re.DOTALL)
_MAX_WORD_CHARS = 80
_MAX_PATH_CHARS = limits.MAX_COMMAND_CHARS // 4
_masked = lru_cache(maxsize=4096)(mask_secrets)  # The same paths come up again and again.


def outline(script: Script) -> Script:
    return tuple([_outline(command) for command in script])


def _outline(command: Command) -> Command:
    words = command.words
    is_small = (
        not command.nested and sum([len(word.text) + 1 for word in words]) <= limits.MAX_REMEMBERED_CHARS
    )
    words = _remembered(words) if is_small else tuple(map(_with_nested, _shortest(words)))
    redirects = [
        (operator, _with_nested(_drop(target) if operator.endswith("<<<") else _keep_path(target)))
        for operator, target in command.redirects
    ]
    return Command(words, tuple(redirects), command.operator)


def _shortest(words: tuple[Word, ...]) -> tuple[Word, ...]:
    while (shorter := _shorten(words)) != words:  # Dropping a word can change how the next is read.
        words = shorter
    return words


_remembered = lru_cache(maxsize=4096)(_shortest)  # Lines differ more often than the commands in them.


def _with_nested(word: Word) -> Word:
    if not word.nested:
        return word
    return Word(word.text, False, tuple(Nested(opener, outline(script)) for opener, script in word.nested))


def _shorten(words: tuple[Word, ...]) -> tuple[Word, ...]:
    start = program_index(words)
    lead = [_drop(word, labelled=True) if SETTING.match(word.text) else _keep(word) for word in words[:start]]
    if start == len(words):
        return tuple(lead)
    program, rest = words[start], words[start + 1 :]
    name = name_of(program.text)
    if name in _SAY or (rest and rest[0].text == "="):
        label = rest[:1] if name not in _SAY else ()
        said = [_drop(word) for word in rest[len(label) :]]
        return (*lead, _keep(program), *label, *([word for word in said if word.nested] or said[:1]))
    return (*lead, _keep(program), *_arguments(name, rest))


def _arguments(name: str, words: tuple[Word, ...]) -> list[Word]:
    has_files = takes_files(name)
    paths = {id(word) for word in files(name, split(name, words))} if has_files else ()
    text_flags = _TEXT_FLAGS.get(name, _NO_FLAGS)
    configures = name in _SET_VARIABLES
    kept: list[Word] = []
    previous = ""
    for word in words:
        text = word.text
        if id(word) in paths:
            kept.append(_keep_path(word))
        elif _is_text(name, text, previous, text_flags):
            kept.append(_drop(word, labelled=name == "sed" and text.startswith("-")))
        elif not has_files and _is_secret(text, previous, configures):
            kept.append(_drop(word, marker=MASK))
        elif _holds_text(name, text, text_flags):
            kept.append(_drop(word, labelled=True))
        else:
            kept.append(_keep_path(word) if name == "sed" else _keep(word))
        if text in _TEXT_FLAGS:
            text_flags |= _TEXT_FLAGS[text]
        configures = configures or text in ("set", "config")
        previous = text
    return kept


def _is_secret(text: str, previous: str, configures: bool) -> bool:
    """The value in `--token VALUE` or `config set token VALUE`."""
    return (configures or previous[:1] == "-") and names_a_secret(previous) and not _FLAG.fullmatch(text)


def _is_text(name: str, text: str, previous: str, text_flags: frozenset[str]) -> bool:
    if name == "sed":
        return not _SED_LINES.fullmatch(text) and not text.startswith("--in-place=")
    if text.startswith("-") and " " not in text:
        return False
    if name in _SAY_FROM_SECOND_OPERAND:
        return True
    if text_flags and _CLUSTER.fullmatch(previous) and f"-{previous[-1]}" in text_flags:
        return True
    return previous in text_flags or previous.lower() in _ALWAYS_TEXT


def _holds_text(name: str, text: str, text_flags: frozenset[str]) -> bool:
    """`--message=text`, `-mtext` and `NAME=value`."""
    if text.startswith("--"):
        flag, equals, _ = text.partition("=")
        return bool(equals) and (flag in _ALWAYS_TEXT or flag in text_flags)
    if "-u" in text_flags and _CLUSTER_WITH_USER.match(text):
        return True
    if text.startswith("-"):
        return text[:2] in text_flags and text not in text_flags and (len(text) > 4 or not text[1:].isalpha())
    return "=" in text and bool((SETTING if name in _SET_VARIABLES else _UPPER_CASE_SETTING).match(text))


def _keep(word: Word) -> Word:
    """The word, unless it reads like prose, code or data."""
    text = word.text
    if word.fixed and _PLAIN.fullmatch(text):
        return word
    if "://" in text:
        word = _respelled(word, _URL_QUERY.sub(rf"\1?{ELLIPSIS}", text[: _MAX_PATH_CHARS + 1], count=1))
        text = word.text
    is_path = "/" in text or "\\" in text
    if not _TOKEN.fullmatch(text) or not (is_path or len(text) <= _MAX_WORD_CHARS):
        return _drop(word, labelled=True)
    if not is_path and "." not in text and not text.replace(ELLIPSIS, "").isascii():
        return _drop(word, labelled=True)  # Some languages put no spaces between words.
    return _keep_path(word)


def _keep_path(word: Word) -> Word:
    if len(word.text) <= _MAX_PATH_CHARS:
        word = _respelled(word, _masked(word.text))
    whole = word.text.count(HOLE) == len(word.nested) and len(word.text) <= _MAX_PATH_CHARS
    return word if whole and is_writable(word) else _drop(word)


def _respelled(word: Word, text: str) -> Word:
    return word if text == word.text else Word(text, False, word.nested)


def _drop(word: Word, *, labelled: bool = False, marker: str = ELLIPSIS) -> Word:
    """Nested scripts stay, since they run. A label is the `--name=` that a word starts with."""
    label = found[0] if labelled and (found := _LABEL.match(word.text)) else ""
    if label and not (word.nested and word.nested[0].opener[0] in "<>") and mask_secrets(label) == label:
        marker = MASK if label.endswith("=") and names_a_secret(label[:-1]) else marker
    else:
        label = ""
    return Word(label + (HOLE * len(word.nested) or marker), False, word.nested)
