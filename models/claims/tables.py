"""The programs, subcommands and task names that run checks."""

import re
from typing import Literal, get_args

Subject = Literal["tests", "build", "lint", "types"]
SUBJECTS: tuple[Subject, ...] = get_args(Subject)
UNNAMED = "checks"
"""The subject of a claim that names none of them, such as "All green"."""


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
SUBJECT_OF: dict[str, Subject] = {
    program: subject for subject, programs in _PROGRAMS.items() for program in programs.split()
}
SUBCOMMANDS: dict[str, dict[str, Subject]] = {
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
    "pre-commit": {"run": "lint"},
    "flow": {"check": "types"},
    "cypress": {"run": "tests"},
}
PLAIN_SUBCOMMANDS: dict[str, Subject] = {
    "test": "tests",
    "build": "build",
    "compile": "build",
    "lint": "lint",
}
WITH_PLAIN_SUBCOMMANDS = names(
    "dotnet swift zig stack cabal dune lein sbt bazel bazelisk buck2 meson gleam forge vite next nuxt "
    "astro ng playwright docker podman mkdocs hugo rails manage.py artisan setup.py"
)
TASK_RUNNERS = names(
    "make gmake ninja just task mise rake mage invoke inv poe tox nox turbo nx lerna composer npm pnpm "
    "yarn bun mvn mvnw gradle gradlew xcodebuild ant hatch pdm rye poetry uv pipenv pixi deno"
)
COMPILERS = names(
    "go gotestsum golangci-lint cargo dotnet swift zig stack cabal dune sbt bazel bazelisk mvn mvnw "
    "gradle gradlew xcodebuild tsc tsgo vue-tsc"
)
LAUNCHER = re.compile(r"python[\d.]*|py|npx|bunx|pnpx|uvx|php|ruby|node|(?:ba|z)?sh|xvfb-run|xcrun")
LAUNCHING = frozenset({"run", "exec", "dlx", "x", "tool"})
LAUNCHERS_BY_SUBCOMMAND = names(
    "uv poetry pipenv pdm hatch rye pixi pipx conda mamba micromamba bundle npm pnpm yarn bun mise "
    "coverage go docker podman docker-compose composer"
)
TAKES_A_VALUE = names(
    "-C -f -F --cwd --dir --directory --prefix --project --package --filter --workspace --with --extra "
    "--group --python --manifest-path --package-path -pl -scheme -project -workspace -destination -x"
)
RUNS_NOTHING = names(
    "--help -h --version --collect-only --co --list --listTests --list-tests -list --dry-run --init "
    "--showConfig --print-config --fixtures --markers --no-run"
)
OWN_BUSINESS = names(
    "add install i ci remove rm uninstall update upgrade sync lock init new create view info show list ls "
    "why pip use version help config cache"
)
TASK_WORDS: dict[str, Subject] = {
    **dict.fromkeys(
        ("test", "tests", "t", "spec", "specs", "e2e", "unittest", "pytest", "runtests"), "tests"
    ),
    **dict.fromkeys(("build", "compile", "assemble", "package"), "build"),
    **dict.fromkeys(("lint", "eslint", "clippy", "vet", "checkstyle", "ktlint", "detekt"), "lint"),
    **dict.fromkeys(("typecheck", "types", "type", "typing", "tsc", "mypy", "pyright"), "types"),
}
VAGUE_WORDS = frozenset(
    {"check", "checks", "ci", "verify", "validate", "all", "qa", "precommit", "preflight"}
)
NOT_A_CHECK = frozenset({"clean", "watch", "setup", "gen", "generate", "install", "update", "create"})
OTHER_TASKS = NOT_A_CHECK | names("fmt format dev start serve")
RUNS_NO_CHECK = names(
    "git gh echo printf cd pushd test [ rm cp mv mkdir touch chmod ln cat tee sed awk tail head grep export "
    "pip pip3 brew apt apt-get kill pkill curl go cargo ruff"
)
# Programs and subcommands that run something in another terminal or agent, or show what ran there.
OTHER_TERMINALS = names("tmux screen zellij ssh capture attach logs claude codex gemini copilot opencode")
