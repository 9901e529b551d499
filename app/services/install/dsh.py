"""The edit that adds the plugin to a DSH home, for all of its profiles, or takes it out."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import yaml

from ....models.errors import BadInput, ProbandaError
from ....models.limits import MAX_HARNESS_SETTINGS_BYTES
from ....models.text.encodings import decode
from ....workspace.atomic import read_file
from ....workspace.harness_settings import Edit, edit_text

PLUGIN = Path(__file__).absolute().parents[3] / "plugins" / "dsh" / "plugin.mjs"
PATCH_FILE = "cordis.patch.yml"

_BEGIN, _END = "# probanda: begin (rewritten by `probanda install dsh`)", "# probanda: end"
_BLOCK = re.compile(rf"^ *{re.escape(_BEGIN)}\r?\n.*?^ *{_END}(?:\r?\n|\Z)", re.MULTILINE | re.DOTALL)
_REPLACED = ("dsh-agent-self-test", "dsh-ask-evidence-gate", "dsh-agent-reflection", "dsh-autoresearch")


def install(home: Path, program: str, agent: str | None = None) -> Edit:
    """Nothing is written before `apply`, which backs the file up."""
    config = {"command": [program], **({"agent": agent} if agent else {})}
    entry = {"insert": [{"id": "probanda", "name": str(PLUGIN), "config": config}]}
    # JSON is YAML, and reads the same in every YAML dialect.
    lines = _BEGIN, f"- {json.dumps(entry, ensure_ascii=False)}", _END
    return edit_text(home / PATCH_FILE, "the plugin", lambda text: _with_block(text, lines))


def uninstall(home: Path) -> Edit:
    return edit_text(home / PATCH_FILE, "the plugin", _without_block)


def _patches(text: str) -> yaml.SequenceNode | None:
    """Only its shape is read, so DSH's own tags such as `!!js` are fine."""
    try:
        root = cast(yaml.Node | None, cast(Any, yaml).compose(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"not valid YAML: {' '.join(str(error).split())[:300]}") from None
    if root is not None and not isinstance(root, yaml.SequenceNode):
        raise BadInput("expected a YAML list of patches")
    return root


def _with_block(text: str, lines: tuple[str, ...]) -> str:
    root, indent = _patches(text), ""
    if root is not None and not root.value:
        text = text[: root.start_mark.index] + text[root.end_mark.index :].removeprefix("\n")
    elif root is not None:
        if root.flow_style:
            raise BadInput("its list is written in brackets; give each patch a line that starts with `- `")
        indent = " " * root.start_mark.column
    block = "".join(f"{indent}{line}\n" for line in lines)
    # In its place, as the user's patches after it may set the plugin's options.
    changed, found = _BLOCK.subn(lambda _: block, text, count=1)
    if not found:
        if _BEGIN in text or _END in text:
            raise BadInput("one of Probanda's two marker lines is missing; remove the rest of its entry")
        changed = text + "\n" * (text[-1:] not in ("", "\n")) + block
    _patches(changed)
    return changed


def _without_block(text: str) -> str:
    rest = _BLOCK.sub("", text)
    if rest == text or _patches(rest) is not None:
        return rest
    return f"{rest}[]\n" if rest.strip() else ""  # DSH refuses a file of comments alone.


def notes(home: Path) -> list[str]:
    found = sorted({name for text in _settings(home) for name in _REPLACED if name in text})
    if not found:
        return []
    return [
        f"Probanda replaces {', '.join(found)}. Remove these from DSH, as their tools have the same names."
    ]


def _settings(home: Path) -> Iterator[str]:
    for pattern in (PATCH_FILE, f"profiles/*/{PATCH_FILE}", "profiles/*/package.json"):
        for path in home.glob(pattern):
            with suppress(ProbandaError):
                yield decode(read_file(path, MAX_HARNESS_SETTINGS_BYTES) or b"")
