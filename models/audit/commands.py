"""Whether a piece of code is a shell command or a path, and which."""

import re
from dataclasses import dataclass, field

from ..claims import tables
from ..claims.tables import names
from ..shell import parse
from ..text.lazy_pattern import lazy_pattern
from .scopes import expanded

RIVALS = (
    names("npm pnpm yarn bun npx pnpx bunx"),
    names("pip pip3 uv poetry pipenv pdm conda"),
    names("grep rg ag ast-grep"),
    names("find fd"),
    names("make just"),
)
"""Programs that do one job, so that choosing one rules out the others."""
MANAGERS = RIVALS[0] | RIVALS[1]

# Alone, any other word may as well name a library, a function or a keyword.
_ONLY_PROGRAMS = names("""
    git gh glab sudo rm cat sed awk curl wget python python3 node ts-node tsx docker docker-compose podman
    kubectl helm terraform make cargo brew apt apt-get pkill killall xcodebuild mvn gradle black isort flake8
    prettier eslint tsc gofmt rustfmt shfmt cd ruff just tox nox gradlew mvnw
""").union(*RIVALS)
_PROGRAMS = names("""
    mv cp chmod chown kill ssh rsync bash sh php ruby go rails rake bundle prek jj hg nix aws gcloud az
    prisma drizzle-kit alembic wrangler vercel supabase firebase pod swiftformat gofumpt goimports air
    clang-format rustup tofu pulumi cdk psql ls head tail uvx cmake meson bazel buf sqlc mix flutter dart
    swiftlint stylua shellcheck markdownlint pre-commit goreleaser ansible-playbook fly heroku
""").union(
    _ONLY_PROGRAMS,
    tables.SUBJECT_OF.keys() - {"build", "standard", "unittest"},
    tables.SUBCOMMANDS,
    tables.WITH_PLAIN_SUBCOMMANDS,
    tables.TASK_RUNNERS,
)
_NAME = lazy_pattern(r"[a-z][a-z0-9_+-]*")
_SCRIPT = lazy_pattern(
    r"(?:\./|(?:\.?venv/|vendor/|node_modules/\.)?(?:bin|scripts?|hack)/)[\w./-]*\w|[\w./-]+\.sh"
)
_NOT_SHELL = lazy_pattern(r"\w\(|=>|^\S*(?: \w+)?::|\s=\s|^[<\[{/@#-]")
_PLACEHOLDER = lazy_pattern(r"<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|\.\.\.(?<!/\.\.\.)|…|\bpath/to/\S*")
_GIT_LEFT_OUT = lazy_pattern(r"commit --(?:amend|no-verify)|push (?:--force|-f)\b|reset --hard")
_FLAG = lazy_pattern(r"--?[A-Za-z][\w-]*")
_PATH = lazy_pattern(r"[\w.*@/\[\]-]+")
# `req.body` and `process.env` are no files.
_EXTENSIONS = """
    c cc cpp h hpp cs csproj go mod sum rs py pyi rb java kt kts scala swift dart php lua ex exs zig nix tf sh
    [cm]?[jt]sx? vue svelte astro s?css html? xml svg jsonc? ya?ml toml ini cfg conf lockb? txt mdx? rst
    [Rr](?:md|d)? sql csv db pem snap proto prisma gradle properties plist pbxproj xcodeproj graphql
    resolved po pot bazel \\*
"""
_FILE_NAME = lazy_pattern(
    rf"\*?\.[\w.*-]+|[\w.*-]*\.(?:{'|'.join(_EXTENSIONS.split())})"
    r"|node_modules|vendor|dist|Makefile|Dockerfile|Gemfile|LICENSE|CHANGELOG|NAMESPACE"
)
_SUFFIX = lazy_pattern(
    r"\.(?:(?!env\.)(?:d|g|pb|gen|generated|min|freezed|test|spec|received|verified|designer|snap)\.\w+"
    r"|py|pyc|pyi|rs|go|rb|tsx?|jsx?|proto|sql|snap|lock|md|rst|templ|graphql|swift|pem|pbxproj|xcodeproj)"
)
_MAX_CHARS = 160
ANY = "*"


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """The program without its folder, and its arguments. A placeholder is `ANY`."""
    text: str = field(compare=False)

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if word.startswith("-") and word != "--")


def commands_in(code: str, *, is_run: bool = False) -> list[Command]:
    """Empty if it is no command. With `is_run` the text says to run it, so its program may be unknown."""
    if len(code) > _MAX_CHARS or _NOT_SHELL.search(code) or not code.isprintable():
        return []
    if code == "sudo":
        return [Command(("sudo",), code)]
    if _GIT_LEFT_OUT.match(code):
        code = f"git {code}"
    commands: list[Command] = []
    parts, piped = parse(_PLACEHOLDER.sub(ANY, code)), False
    for part in parts:
        known = part.program in (_PROGRAMS if part.arguments else _ONLY_PROGRAMS)
        if not (known or _SCRIPT.fullmatch(part.program) or (is_run and _NAME.fullmatch(part.program))):
            return []
        words = (part.program.rpartition("/")[2], *part.arguments)
        if not piped:
            commands.append(Command(words, code if len(parts) == 1 else " ".join([part.program, *words[1:]])))
        piped = part.operator == "|"
    return commands


def command(text: str) -> Command:
    return Command(tuple(text.split()), text)


def is_flag(code: str) -> bool:
    return _FLAG.fullmatch(code) is not None


def are_rivals(one: Command, other: Command) -> bool:
    return any({one.program, other.program} <= family and one.program != other.program for family in RIVALS)


def is_launched(bare: Command, launched: Command) -> bool:
    """As `pytest` is by `uv run pytest`, `brew` by `./bin/brew` and `gradle` by `./gradlew`."""
    is_own_copy = "/" in launched.text.partition(" ")[0] and launched.program.startswith(bare.program)
    return is_own_copy or bare.program in launched.words[1:]


def is_file(path: str) -> bool:
    """One file, and no folder or glob."""
    return ANY not in path and "." in path.rpartition("/")[2][1:]


def paths_in(code: str) -> list[str]:
    """As globs. A name with no slash counts only if it looks like a file's."""
    code += "/" * code.startswith("./")  # So `./shim` is a path, though `shim` is none.
    spellings = expanded(re.sub(r"<[^<>]*>|\{[^{},]*\}", ANY, code))
    return [path for each in spellings if (path := _path(each))]


def _path(path: str) -> str | None:
    if len(path) > _MAX_CHARS or not _PATH.fullmatch(path) or path.startswith(("@", "..")):
        return None
    if "/" not in path and not _FILE_NAME.fullmatch(path):
        return None
    if _SUFFIX.fullmatch(path):
        return f"*{path}"
    path = path.replace("[", "[[]").removesuffix("/**/*").removesuffix("/**").strip("/")
    return path if path.strip("*/.") else None
