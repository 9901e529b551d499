"""Finds a rule in the instruction files that a harness loads, where no coin could withhold it."""

import re
from collections.abc import Iterator
from pathlib import Path

from ....models.rules.markdown import split_lines
from ....workspace.instruction_files import find_files, read_files
from ...textfiles import read_text

_PERSONAL_FOLDERS = (".claude", ".codex")


def words_of(text: str) -> str:
    """Case, emphasis, punctuation and line breaks do not make another rule."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold())) or text.strip()


def lines_holding(rule: str, workspace: Path, rules_file: Path) -> Iterator[tuple[Path, int]]:
    """Each file and line at which the rule's words begin."""
    workspace, wanted = workspace.absolute(), words_of(rule)
    folders = [workspace, *workspace.parents, *(Path.home() / name for name in _PERSONAL_FOLDERS)]
    paths = [
        *filter(Path.is_file, [rules_file]),
        *(path for each in folders for path in find_files(each, None)),
    ]
    for file in read_files(workspace, paths, read_text, lambda _path, _error: None):
        lines = [(n, words) for n, line in enumerate(split_lines(file.text), 1) if (words := words_of(line))]
        for index, (number, words) in enumerate(lines):
            onward = " ".join(words for _, words in lines[index : index + len(wanted.split())])
            if 0 <= f" {onward} ".find(f" {wanted} ") < len(words):
                yield file.path, number
