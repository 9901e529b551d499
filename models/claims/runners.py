"""Which check a program runs, judged from its name and arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Subject = Literal["tests", "build", "lint", "types"]
SUBJECTS: tuple[Subject, ...] = get_args(Subject)


@dataclass(frozen=True, slots=True)
class Run:
    subjects: tuple[Subject, ...] = ()
    compiles: bool = False
    """Its success also shows that the code builds and its types check, as with `cargo test`."""
    vague: bool = False
    """A task such as `make ci`, which may run any check."""


def names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


_PROGRAMS: dict[Subject, str] = {
    "tests": (
        "pytest py.test unittest nose2 trial ward behave jest vitest mocha ava jasmine tap uvu karma "
        "rspec phpunit pest paratest ctest gotestsum ginkgo bats prove busted cucumber invoke-pester"
    ),
    "build": (
        "gcc g++ cc c++ clang clang++ rustc javac kotlinc swiftc ghc msbuild webpack rollup esbuild tsup "
        "sphinx-build py_compile compileall build"
    ),
    "lint": (
        "flake8 pylint pycodestyle pyflakes eslint oxlint stylelint tslint standard xo golangci-lint "
        "staticcheck golint revive rubocop standardrb shellcheck hadolint yamllint markdownlint "
        "markdownlint-cli2 actionlint swiftlint ktlint detekt phpcs clang-tidy cppcheck luacheck hlint "
        "tflint lint-imports"
    ),
    "types": (
        "mypy dmypy pyright basedpyright pytype pyre pyrefly ty tsc tsgo vue-tsc svelte-check phpstan "
        "psalm srb"
    ),
}
_SUBJECT_OF: dict[str, Subject] = {
    program: subject for subject, programs in _PROGRAMS.items() for program in programs.split()
}
_SUBCOMMANDS: dict[str, dict[str, Subject]] = {
    "go": {"test": "tests", "build": "build", "install": "build", "vet": "lint"},
    "cargo": {
        "test": "tests",
        "t": "tests",
        "nextest": "tests",
        "clippy": "lint",
        "build": "build",
        "b": "build",
        "check": "build",
    },
    "ruff": {"check": "lint", ".": "lint"},
    "biome": {"check": "lint", "lint": "lint", "ci": "lint"},
    "deno": {"test": "tests", "lint": "lint", "check": "types", "compile": "build"},
    "mix": {"test": "tests", "compile": "build", "credo": "lint", "dialyzer": "types"},
    "dart": {"test": "tests", "compile": "build", "analyze": "lint"},
    "flutter": {"test": "tests", "build": "build", "analyze": "lint"},
    "cmake": {"--build": "build"},
    "node": {"--test": "tests"},
    "flow": {"check": "types"},
    "cypress": {"run": "tests"},
}
_PLAIN_SUBCOMMANDS: dict[str, Subject] = {
    "test": "tests",
    "build": ("build"),
    "compile": "build",
    "lint": ("lint"),
}
_WITH_PLAIN_SUBCOMMANDS = names(
    "dotnet swift zig stack cabal dune lein sbt bazel bazelisk buck2 meson gleam forge vite next nuxt "
    "astro ng playwright docker podman mkdocs hugo rails manage.py artisan setup.py"
)
_TASK_RUNNERS = names(
    "make gmake ninja just task mise rake mage invoke inv poe tox nox turbo nx lerna composer npm pnpm "
    "yarn bun mvn mvnw gradle gradlew xcodebuild ant hatch pdm rye poetry uv pipenv pixi deno"
)
_COMPILERS = names(
    "go gotestsum golangci-lint cargo dotnet swift zig stack cabal dune sbt bazel bazelisk mvn mvnw "
    "gradle gradlew xcodebuild tsc tsgo vue-tsc"
)
_LAUNCHER = re.compile(r"python[\d.]*|py|npx|bunx|pnpx|uvx|php|ruby|node|(?:ba|z)?sh|xvfb-run|xcrun")
_LAUNCHING = frozenset({"run", "exec", "dlx", "x", "tool"})
_LAUNCHERS_BY_SUBCOMMAND = names(
    "uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba bundle npm pnpm yarn bun mise "
    "coverage go docker podman docker-compose composer"
)
_TAKES_A_VALUE = names(
    "-C -f -F --cwd --dir --directory --prefix --project --package --filter --workspace --with --extra "
    "--group --python --manifest-path --package-path -pl -scheme -project -workspace -destination -x"
)
_RUNS_NOTHING = names(
    "--help -h --version --collect-only --co --list --listTests --list-tests -list --dry-run --init "
    "--showConfig --print-config --fixtures --markers --no-run"
)
_OWN_BUSINESS = names(
    "add install i ci remove rm uninstall update upgrade sync lock init new create view info show list ls "
    "why pip use version help config cache"
)
_TASK_WORDS: dict[str, Subject] = {
    **dict.fromkeys(
        ("test", "tests", "t", "spec", "specs", "e2e", "unittest", "pytest", "runtests"), "tests"
    ),
    **dict.fromkeys(("build", "compile", "assemble", "package"), "build"),
    **dict.fromkeys(("lint", "eslint", "clippy", "vet", "checkstyle", "ktlint", "detekt"), "lint"),
    **dict.fromkeys(("typecheck", "types", "type", "typing", "tsc", "mypy", "pyright"), "types"),
}
_VAGUE_WORDS = frozenset(
    {"check", "checks", "ci", "verify", "validate", "all", "qa", "precommit", "preflight"}
)
_NOT_A_CHECK = frozenset({"clean", "watch", "setup", "gen", "generate", "install", "update", "create"})
_WORD = re.compile(r"[A-Z]?[a-z][a-z0-9]*")
_MAX_WORDS = 40


def run_of(words: Sequence[str]) -> Run:
    """What one simple command checks. `words` starts with the program."""
    words = words[:_MAX_WORDS]
    if not words or not _RUNS_NOTHING.isdisjoint(words):
        return Run()
    program, arguments = _name(words[0]), words[1:]
    operands = _operands(arguments)
    compiles = program in _COMPILERS
    if program in _SUBJECT_OF:
        return (
            Run()
            if operands[:1] in (["version"], ["help"], ["cache"])
            else Run((_SUBJECT_OF[program],), compiles)
        )
    known = _PLAIN_SUBCOMMANDS if program in _WITH_PLAIN_SUBCOMMANDS else _SUBCOMMANDS.get(program, {})
    for word in (*operands[:1], *(flag for flag in arguments if flag.startswith("--"))):
        if word in known:
            return Run((known[word],), compiles)
    if (launched := _launched(program, arguments, operands)) != Run():
        return launched
    if program in _TASK_RUNNERS:
        return _tasks(program, operands)
    if program == "pre-commit" and operands[:1] == ["run"]:
        return Run(("lint",))
    is_script = "/" in words[0] or program.endswith((".sh", ".py", ".js", ".mjs", ".ps1", ".rb"))
    return _named([program.rpartition(".")[0] or program]) if is_script else Run()


def _name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().partition("@")[0]
    return name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")


def _operands(arguments: Sequence[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith(("-", "+")) and "=" not in word and before not in _TAKES_A_VALUE
    ]


def _launched(program: str, arguments: Sequence[str], operands: list[str]) -> Run:
    """The check behind `python -m`, `npx`, `uv run` or `docker compose exec web`."""
    if _LAUNCHER.fullmatch(program) and not {"-c", "-e"} & set(arguments[:1]):
        candidates = operands[:1]
    elif program in _LAUNCHERS_BY_SUBCOMMAND and _LAUNCHING.intersection(operands[:2]):
        after = [word for word in operands if word not in _LAUNCHING and word != "compose"]
        # A container's or an environment's name comes first.
        named_place = program in ("docker", "podman", "docker-compose", "conda", "mamba", "micromamba")
        candidates = after[1:2] if named_place else after[:1]
    elif program in ("pnpm", "yarn", "bun") and operands[:1] and operands[0] not in _OWN_BUSINESS:
        candidates = operands[:1]
    else:
        return Run()
    return run_of(arguments[arguments.index(candidates[0]) :]) if candidates else Run()


def _tasks(program: str, operands: list[str]) -> Run:
    if program in ("mvn", "mvnw") and {"package", "verify", "install"}.intersection(operands):
        return Run(("build",), compiles=True, vague=True)
    if operands[:1] and operands[0] in _OWN_BUSINESS and program not in ("make", "gmake", "just", "task"):
        return Run()
    if not operands and program in ("make", "gmake", "ninja", "xcodebuild", "ant"):
        return Run(("build",))
    if program in ("tox", "nox", "rake") and not operands:
        return Run(("tests",), vague=True)
    if program in ("npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "hatch", "pipenv", "pixi", "deno"):
        # These run one task, and the later words are its arguments.
        operands = [word for word in operands if word not in ("run", "run-script", "task")]
        operands = operands[2:3] if operands[:1] == ["workspace"] else operands[:1]
    run = _named(operands)
    return Run(run.subjects, program in _COMPILERS and bool(run.subjects), run.vague)


def _named(tasks: list[str]) -> Run:
    """Judges tasks and scripts by their names: `test:unit`, `run_tests`, `lintDebug`."""
    subjects: dict[Subject, None] = {}
    vague = False
    for task in tasks:
        words = [word.lower() for word in _WORD.findall(task)]
        if "/" in task or not _NOT_A_CHECK.isdisjoint(words):
            continue
        named: Subject | None = next((_TASK_WORDS[word] for word in words if word in _TASK_WORDS), None)
        if named:
            subjects[named] = None
        vague |= not _VAGUE_WORDS.isdisjoint(words) and (not named or "all" not in words) and named != "types"
    return Run(tuple(subjects), vague=vague)
