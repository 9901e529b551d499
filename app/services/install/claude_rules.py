"""The link through which Claude Code gets the rules file, wherever in the workspace a session starts."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ....workspace.atomic import explained, real_path
from ....workspace.harness_homes import claude_code_home
from ....workspace.harness_settings import Edit, edit_text
from ....workspace.reach.claude_code import CLAUDE_FILES, RULES_LINK, ClaudeFiles
from ....workspace.rules_file import RulesFile

# A link cannot hold a comment, so this start of its target tells Probanda's from the user's own.
_MARK = "././"
_OUR_IMPORT = "<!-- Added by probanda install, so that confirmed rules reach Claude Code. -->"


@dataclass(frozen=True)
class Link:
    path: Path
    what: str
    before: str | None
    after: str | None
    """None: there is no such link."""

    @property
    def changes(self) -> bool:
        return self.before != self.after

    def apply(self) -> None:
        if not self.changes:
            return
        with explained(f"cannot write the link {self.path}"):
            if self.before:
                self.path.unlink()
            if self.after:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.symlink_to(self.after)
        for folder in self.path.parents[:2]:
            if folder.name in ("rules", ".claude"):
                with suppress(OSError):
                    folder.rmdir()  # Only if that emptied it.


def install(rules: RulesFile) -> list[Edit | Link]:
    """An earlier install's import gives way to a link, as an import is not loaded from a subfolder."""
    without_import, ours = _import(rules, wanted=False), _our_links(rules)
    going = {*ours, *([without_import.path] if without_import.changes and not without_import.after else [])}
    places = _places(rules, going)
    free = [place for place in places if place in going or not os.path.lexists(place)]
    if places and (os.name == "nt" or not free):  # On Windows a link takes a privilege.
        return [_import(rules, wanted=True)]
    wanted = {place: _MARK + _way(place, rules) for place in free[:1]}
    links = [_link(rules, place, ours.get(place), wanted.get(place)) for place in ours | wanted]
    return [*([without_import] if without_import.changes else []), *links]


def uninstall(rules: RulesFile) -> list[Edit | Link]:
    """Confirmed rules stay in force."""
    if rules.rules():
        return []
    links = (_link(rules, place, target, None) for place, target in _our_links(rules).items())
    return [*filter(lambda edit: edit.changes, [_import(rules, wanted=False)]), *links]


def _places(rules: RulesFile, going: set[Path]) -> list[Path]:
    """Where a link would help, best first. `going` are the files that an install made."""
    files = ClaudeFiles(rules.workspace, rules.name, frozenset(going))
    if files.include_the_rules:
        return []
    # Any CLAUDE.md stops every AGENTS.md from loading, so the first is made only where that loses nothing.
    is_needed = not files.rules_are_agents_md or files.nested(CLAUDE_FILES)
    names = CLAUDE_FILES if files.in_use or (is_needed and not files.other_agents_md) else [RULES_LINK]
    personal = real_path(claude_code_home())  # What is there would reach all of the user's projects.
    places = (rules.workspace / name for name in names)
    return [place for place in places if not real_path(place.parent).is_relative_to(personal)]


def _our_links(rules: RulesFile) -> dict[Path, str]:
    places = (rules.workspace / name for name in (*CLAUDE_FILES, RULES_LINK))
    targets = {place: os.readlink(place) for place in places if place.is_symlink()}  # noqa: PTH115
    return {place: target for place, target in targets.items() if target.startswith(_MARK)}


def _link(rules: RulesFile, place: Path, before: str | None, after: str | None) -> Link:
    return Link(place, f"the link to {rules.name}", before, after)


def _import(rules: RulesFile, *, wanted: bool) -> Edit:
    def changed(text: str) -> str:
        ending = "\r\n" if f"{_OUR_IMPORT}\r\n" in text else "\n"
        ours = ending.join((_OUR_IMPORT, "@" + rules.name.replace(" ", "\\ "), ""))
        if not wanted:
            return text.replace(ending + ours, "").replace(ours, "")
        if ClaudeFiles(rules.workspace, rules.name).import_the_rules:
            return text
        return f"{text}\n{ours}" if text else ours

    return edit_text(rules.workspace / "CLAUDE.md", f"the import of {rules.name}", changed)


def _way(place: Path, rules: RulesFile) -> str:
    """Relative, so that the link can be committed."""
    return os.path.relpath(real_path(rules.workspace) / rules.name, real_path(place.parent))
