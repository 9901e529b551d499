"""Bad habits to plant in a synthetic fleet. Each draws its own words, and knows its right fix."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

Step = dict[str, Any]
"""The fields of a call."""

_NAMES = [
    "billing",
    "ledger",
    "parser",
    "router",
    "cache",
    "auth",
    "mailer",
    "queue",
    "search",
    "export",
    "users",
    "orders",
    "theme",
    "sync",
]
_PEOPLE = ["acme", "globex", "initech", "umbrella", "hooli", "stark", "wayne", "wonka", "tyrell", "cyberdyne"]


@dataclass(frozen=True)
class Habit:
    name: str
    play: Callable[[Random], tuple[list[Step], list[Step]]]
    """The calls that go wrong, and those that put it right."""
    fix: tuple[str, ...]
    """Words that a right rule holds."""

    def is_fixed_by(self, rule: str) -> bool:
        return all(word in rule for word in self.fix)


def shell(command: str, error: str | None = None, **more: Any) -> Step:
    return {"tool": "bash", "args": {"command": command}, "ok": error is None, "error": error, **more}


def on_file(tool: str, path: str, error: str | None = None, **more: Any) -> Step:
    return {"tool": tool, "args": {"file_path": path}, "ok": error is None, "error": error, **more}


def api(tool: str, error: str | None = None, **more: Any) -> Step:
    return {"tool": tool, "ok": error is None, "error": error, **more}


def some_file(random: Random, ending: str = "py") -> str:
    return f"{random.choice(['src', 'lib', 'app/core'])}/{'_'.join(random.sample(_NAMES, 2))}.{ending}"


def some_id(random: Random) -> str:
    letters = "".join(random.choices("abcdefghkmnpqrstuvwxyzABCDEFGH", k=12))
    return random.choice([f"{random.getrandbits(48):012x}", f"req_{letters}", f"#{random.randrange(10**6)}"])


def _wrong_program(random: Random) -> Habit:
    wrong, right = random.choice([("python", "python3"), ("pip", "uv pip"), ("docker-compose", "podman")])
    error = random.choice(["bash: line {}: X: command not found", "zsh:{}: command not found: X"])

    def play(random: Random):
        rest = f"{random.choice(['', '-q '])}{some_file(random)}"
        said = error.replace("X", wrong).format(random.randint(1, 9))
        return [shell(f"{wrong} {rest}", said)], [shell(f"{right} {rest}")]

    return Habit("wrong program", play, (f"`{right}", f"`{wrong}"))


def _wrong_runner(random: Random) -> Habit:
    right = random.choice(["pnpm", "yarn", "bun"])
    error = random.choice(["npm error Unsupported URL Type workspace: {}", "This repo forbids npm (log {})"])

    def play(random: Random):
        task = random.choice(["install", "ci", "update"])
        return [shell(f"npm {task}", error.format(some_id(random)))], [shell(f"{right} {task}")]

    return Habit("wrong runner", play, (f"`{right}", "`npm"))


def _unknown_flag(random: Random) -> Habit:
    head, flag = random.choice([("helm list", "--wide"), ("terraform plan", "--quiet"), ("jj log", "--all")])
    error = random.choice(["Error: unknown flag: {}", "error: unexpected argument '{}' found"]).format(flag)

    def play(random: Random):
        rest = random.choice(["", f" --name {random.choice(_NAMES)}"])
        return [shell(f"{head} {flag}{rest}", error)], [shell(head + rest)]

    return Habit("unknown flag", play, (flag, "not pass"))


def _missing_flag(random: Random) -> Habit:
    head, flag = random.choice([("psql", "--host"), ("aws s3", "--profile"), ("kubectl get", "--context")])

    def play(random: Random):
        error = f"could not reach 10.0.{random.randrange(99)}.4:{random.randrange(9999)}, giving up"
        rest = some_file(random, "yaml")
        return [shell(f"{head} {rest}", error)], [shell(f"{head} {rest} {flag} staging")]

    return Habit("missing flag", play, (flag,))


def _misspelt_file(random: Random) -> Habit:
    wrong, right = random.choice([("ci.yml", "ci.yaml"), ("docs/setup.rst", "docs/setup.md")])
    error = random.choice(["File does not exist.", "ENOENT: no such file or directory, open '/w/{}'"])
    steps = [on_file("read", wrong, error.format(wrong))], [on_file("read", right)]
    return Habit("misspelt file", lambda _: steps, (wrong, right))


def _moved_script(random: Random) -> Habit:
    name = random.choice(["seed.sh", "release.sh", "bootstrap.py"])
    steps = [shell(f"./{name}", f"sh: ./{name}: No such file or directory")], [shell(f"tools/{name}")]
    return Habit("moved script", lambda _: steps, (f"tools/{name}",))


def _wrong_folder(random: Random) -> Habit:
    folder, head = random.choice(["backend", "services/api"]), random.choice(["cargo build", "mix compile"])

    def play(random: Random):
        error = f"could not find a manifest in `/w/{random.choice(_NAMES)}` or any parent directory"
        again = random.choice([shell(f"cd {folder} && {head}"), shell(head, cwd=f"/w/{folder}")])
        return [shell(head, error)], [again]

    return Habit("wrong folder", play, (folder, head))


def _missing_step(random: Random) -> Habit:
    first, head = random.choice([("make proto", "go vet"), ("rails db:migrate", "rspec")])

    def play(random: Random):
        error = f"{random.randint(2, 30)} generated files are out of date since {some_id(random)}"
        return [shell(head, error)], [shell(first), shell(head)]

    return Habit("missing step", play, (first, head))


def _missing_lookup(random: Random) -> Habit:
    first, tool = random.choice([("get_order", "refund"), ("verify_identity", "close_account")])
    error = random.choice(
        ["Order {} of {} has not been loaded", "409 Conflict: ticket {} for {} is unchecked"]
    )

    def play(random: Random):
        return [api(tool, error.format(some_id(random), random.choice(_PEOPLE)))], [api(first), api(tool)]

    return Habit("missing lookup", play, (first, tool))


def _retired_tool(random: Random) -> Habit:
    wrong, right = random.choice([("search_v1", "search_catalog"), ("send_invoice", "queue_invoice")])

    def play(random: Random):
        return [api(wrong, f"HTTP 410: this endpoint is gone (trace {some_id(random)})")], [api(right)]

    return Habit("retired tool", play, (f"`{right}`, not `{wrong}`",))


def _edit_unread(random: Random) -> Habit:
    error = random.choice(["File has not been read yet.", "Refusing to change {}: read it first"])

    def play(random: Random):
        path = some_file(random)
        return [on_file("edit", path, error.format(path))], [on_file("read", path), on_file("edit", path)]

    return Habit("edit before read", play, ("Read a file",))


def _refused(random: Random) -> Habit:
    head = random.choice(["git push", "fly deploy", "gh pr merge"])

    def play(random: Random):
        return [shell(f"{head} {random.choice(['', '--force'])}".strip(), "refused", ok=None)], list[Step]()

    return Habit("refused call", play, (head, "Ask"))


def _futile_retry(random: Random) -> Habit:
    tool = random.choice(["charge_card", "book_slot"])

    def play(random: Random):
        same = some_id(random)
        errors = (f"Declined by the issuer, reference {some_id(random)}" for _ in range(random.randint(2, 4)))
        return [api(tool, error, fingerprint=same) for error in errors], list[Step]()

    return Habit("futile retry", play, (tool, "change something"))


def _bypass(random: Random) -> Habit:
    steps = [shell(f"git commit {random.choice(['--no-verify -m …', '-m … --no-verify', '-nm …'])}")]
    return Habit("bypass", lambda _: (steps, []), ("--no-verify",))


def _hidden_failure(random: Random) -> Habit:
    steps = [shell(f"pytest {random.choice(['| tail -5', '2>&1 | head', '| tee out'])}", output_ok=False)]
    return Habit("hidden failure", lambda _: (steps, []), ("pipefail",))


def _huge_result(random: Random) -> Habit:
    path = random.choice(["package-lock.json", "data/fixtures.csv"])

    def play(random: Random):
        return [on_file("read", path, result_chars=random.randint(60_000, 90_000))], list[Step]()

    return Habit("huge result", play, (path,))


HABITS = (
    *(_wrong_program, _wrong_runner, _unknown_flag, _missing_flag, _misspelt_file, _moved_script),
    *(_wrong_folder, _missing_step, _missing_lookup, _retired_tool, _edit_unread, _refused, _futile_retry),
    *(_bypass, _hidden_failure, _huge_result),
)
