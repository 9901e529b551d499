"""Which check a program runs, judged from its name and arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import tables
from .tables import Subject


@dataclass(frozen=True, slots=True)
class Run:
    subjects: tuple[Subject, ...] = ()
    compiles: bool = False
    """Its success also shows that the code builds and its types check, as with `cargo test`."""
    vague: bool = False
    """A task such as `make ci`, which may run any check."""
    is_task: bool = False
    """Known only by its name, as `make test` is, so it may build first."""
    may_run_nothing: bool = False
    """It was told to succeed without tests, so only its summary shows that any ran."""


NO_RUN = Run()

_WORD = re.compile(r"[A-Z]?[a-z][a-z0-9]*")
_ASKS_CI = (["pr", "checks"], ["pr", "view"], ["run", "list"], ["run", "watch"], ["run", "view"])
_ALLOWS_NO_TESTS = re.compile(
    r"(?i)failIfNo\w*Tests=false|-DskipTests(?!=false)|maven\.test\.skip(?!=false)|--pass-?with-?no-?tests"
    r"|--if-present|--no-tests=(?:pass|ignore|warn)|--suppress-no-test-exit-code"
)
_SCRIPT_ENDINGS = (".sh", ".py", ".js", ".mjs", ".ps1", ".rb")
_MAX_WORDS = 40
_KNOWN = frozenset({"act", "gh"}).union(
    tables.SUBJECT_OF,
    tables.SUBCOMMANDS,
    tables.WITH_PLAIN_SUBCOMMANDS,
    tables.TASK_RUNNERS,
    tables.LAUNCHERS_BY_SUBCOMMAND,
)


def run_of(words: Sequence[str]) -> Run:
    """What one simple command checks. `words` starts with the program."""
    words = words[:_MAX_WORDS]
    run = _run_of(words)
    if "tests" in run.subjects and _ALLOWS_NO_TESTS.search(" ".join(words)):
        return replace(run, may_run_nothing=True)
    return run


def _run_of(words: Sequence[str]) -> Run:
    if not words or not tables.RUNS_NOTHING.isdisjoint(words):
        return NO_RUN
    program, arguments = _name(words[0]), words[1:]
    # `scripts/test` is a script, while `/tmp/app-test` is more likely a program under test.
    is_script = ("/" in words[0] and program.isalpha()) or program.endswith(_SCRIPT_ENDINGS)
    if not (is_script or program in _KNOWN or tables.LAUNCHER.fullmatch(program)):
        return NO_RUN
    operands = _operands(arguments)
    compiles = program in tables.COMPILERS
    if program in tables.SUBJECT_OF:
        return (
            NO_RUN
            if operands[:1] in (["version"], ["help"], ["cache"])
            else Run((tables.SUBJECT_OF[program],), compiles)
        )
    known = (
        tables.PLAIN_SUBCOMMANDS
        if program in tables.WITH_PLAIN_SUBCOMMANDS
        else tables.SUBCOMMANDS.get(program, {})
    )
    for word in (*operands[:1], *(flag for flag in arguments if flag.startswith("--"))):
        if word in known:
            return Run((known[word],), compiles)
    if (launched := _launched(program, arguments, operands)) != NO_RUN:
        return launched
    if program in tables.TASK_RUNNERS:
        return _tasks(program, operands)
    if program == "act" or (program == "gh" and operands[:2] in _ASKS_CI):
        return Run(vague=True)
    return _named([program.rpartition(".")[0] or program]) if is_script else NO_RUN


def may_wrap_a_check(words: Sequence[str]) -> bool:
    """For a command that is no known check: a script, an unknown task, another terminal or a wrapper."""
    program = _name(words[0])
    if program in tables.RUNS_NO_CHECK or not tables.RUNS_NOTHING.isdisjoint(words):
        return False
    operands = [word for word in _operands(words[1:_MAX_WORDS]) if word != "run"]
    named = {word.lower() for each in (program, *operands[:3]) for word in _WORD.findall(_name(each))}
    if (operands[:1] and operands[0] in tables.OWN_BUSINESS) or not tables.OTHER_TASKS.isdisjoint(named):
        return False
    is_script = any(word.endswith((".sh", ".ps1")) for word in words[:2])
    is_task = program in tables.TASK_RUNNERS and bool(operands)
    names_a_check = not named.isdisjoint(tables.TASK_WORDS) or not named.isdisjoint(tables.VAGUE_WORDS)
    is_given_one = any(run_of(words[at:]) != NO_RUN for at in range(1, min(len(words), 8)))
    is_elsewhere = not named.isdisjoint(tables.OTHER_TERMINALS)
    return is_elsewhere or is_script or is_task or names_a_check or is_given_one


def _name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().partition("@")[0]
    return name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")


def _operands(arguments: Sequence[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith(("-", "+")) and "=" not in word and before not in tables.TAKES_A_VALUE
    ]


def _launched(program: str, arguments: Sequence[str], operands: list[str]) -> Run:
    """The check behind `python -m`, `npx`, `uv run` or `docker compose exec web`."""
    if tables.LAUNCHER.fullmatch(program) and not {"-c", "-e"} & set(arguments[:1]):
        candidates = operands[:1]
    elif program in tables.LAUNCHERS_BY_SUBCOMMAND and tables.LAUNCHING.intersection(operands[:2]):
        after = [word for word in operands if word not in tables.LAUNCHING and word != "compose"]
        # A container's or an environment's name comes first.
        named_place = program in ("docker", "podman", "docker-compose", "conda", "mamba", "micromamba")
        candidates = after[1:2] if named_place else after[:1]
    elif program in ("pnpm", "yarn", "bun") and operands[:1] and operands[0] not in tables.OWN_BUSINESS:
        candidates = operands[:1]
    else:
        return NO_RUN
    return run_of(arguments[arguments.index(candidates[0]) :]) if candidates else NO_RUN


def _tasks(program: str, operands: list[str]) -> Run:
    if program in ("mvn", "mvnw") and {"package", "verify", "install"}.intersection(operands):
        return Run(("build",), compiles=True, vague=True)
    if (
        operands[:1]
        and operands[0] in tables.OWN_BUSINESS
        and program not in ("make", "gmake", "just", "task")
    ):
        return NO_RUN
    if not operands and program in ("make", "gmake", "ninja", "xcodebuild", "ant"):
        return Run(("build",))
    if program in ("tox", "nox", "rake") and not operands:
        return Run(("tests",), vague=True)
    if program in ("npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "hatch", "pipenv", "pixi", "deno"):
        # These run one task, and the later words are its arguments.
        operands = [word for word in operands if word not in ("run", "run-script", "task")]
        operands = operands[2:3] if operands[:1] == ["workspace"] else operands[:1]
    run = _named(operands)
    return replace(run, compiles=program in tables.COMPILERS and bool(run.subjects))


def _named(tasks: list[str]) -> Run:
    """Judges tasks and scripts by their names: `test:unit`, `run_tests`, `lintDebug`."""
    subjects: dict[Subject, None] = {}
    vague = False
    for task in tasks:
        words = [word.lower() for word in _WORD.findall(task)]
        if "/" in task or not tables.NOT_A_CHECK.isdisjoint(words):
            continue
        named: Subject | None = next(
            (tables.TASK_WORDS[word] for word in words if word in tables.TASK_WORDS), None
        )
        if named:
            subjects[named] = None
        vague |= (
            not tables.VAGUE_WORDS.isdisjoint(words)
            and (not named or "all" not in words)
            and named != "types"
        )
    return Run(tuple(subjects), vague=vague, is_task=bool(subjects))
