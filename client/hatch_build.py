"""Builds the small client from Probanda's own modules, so that masking has one source.

Their imports are all relative, so they work unchanged under `probanda_client`, where no file clashes with one
of the full package.
"""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ENTRY = "app/client/__init__.py"


def imported_by(module: Path) -> Iterator[Path]:
    """The files that it may need. Imports inside functions count, and those for type checkers."""
    yield from (folder / "__init__.py" for folder in module.parents[:2])
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            named = module.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for path in (named, *(named / each.name for each in node.names)):
                yield from (path.with_name(f"{path.name}.py"), path / "__init__.py")


def needed_modules(repository: Path) -> list[Path]:
    needed, waiting = set[Path](), [repository / ENTRY]
    while waiting:
        module = waiting.pop()
        if module not in needed and module.is_relative_to(repository) and module.is_file():
            needed.add(module)
            waiting += imported_by(module)
    return sorted(needed)


class SharedModules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project = Path(self.root).resolve()
        if (project / "src/probanda_client" / ENTRY).exists():  # An unpacked sdist has them.
            return
        if not (modules := needed_modules(project.parent)):
            raise FileNotFoundError(f"{project.parent / ENTRY}: the client is built inside a whole checkout")
        package = "src/probanda_client" if self.target_name == "sdist" else "probanda_client"
        for module in modules:
            inside = module.relative_to(project.parent).as_posix()
            build_data["force_include"][str(module)] = f"{package}/{inside}"
