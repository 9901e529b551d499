"""A synthetic fleet with bad habits planted among ordinary work and random failures."""

from collections.abc import Sequence
from random import Random

from ..events import ToolCall
from ..text.times import HOUR, SECOND
from .habits import HABITS, Habit, Step, api, on_file, shell, some_file, some_id

_START = 1_772_000_000_000
_COMMANDS = (
    *(
        "git status",
        "git diff",
        "git add -A",
        "git commit -m …",
        "git log --oneline",
        "make build",
        "make lint",
    ),
    *("pytest -q", "pytest -x", "ls src", "rg … src", "git fetch", "curl -s https://example.com"),
)
_TOOLS = ("list_orders", "get_order", "send_email", "search_catalog", "web_fetch", "refund", "add_note")
_OUTAGES = (
    "Request {} timed out after 30s",
    "HTTP 503 from upstream, request {}",
    "connection reset by peer ({})",
    "rate limit reached, retry with token {}",
)


def troubled_fleet(seed: int, planted: int, sessions: int = 120) -> tuple[list[ToolCall], Sequence[Habit]]:
    """The calls, each session's in order, and the habits. Each habit reaches 6% to 25% of the sessions."""
    random = Random(seed)
    habits = [make(random) for make in random.sample(HABITS, planted)]
    rates = [random.uniform(0.06, 0.25) for _ in habits]
    calls: list[ToolCall] = []
    for number in range(sessions):
        episodes = [_ordinary(random) for _ in range(random.randint(8, 30))]
        for habit, rate in zip(habits, rates, strict=True):
            if random.random() < rate:
                episodes.insert(random.randrange(len(episodes)), _played(habit, random))
        place = {"agent": f"agent-{number % 5}", "session": f"s{number}", "cwd": "/w"}
        for index, step in enumerate(step for episode in episodes for step in episode):
            when = {"id": f"c{number}-{index}", "at": _START + number * HOUR + index * 5 * SECOND}
            calls.append(ToolCall.model_validate({**place, **when, **step}))
    return calls, habits


def _played(habit: Habit, random: Random) -> list[Step]:
    """The agent may look around first, and may give up."""
    wrong, right = habit.play(random)
    looks = [_look(random) for _ in range(random.choice([0, 0, 1, 2]))]
    return [*wrong, *looks, *(right if random.random() < 0.85 else [])]


def _look(random: Random) -> Step:
    return random.choice([shell("ls"), shell("git status"), on_file("read", some_file(random)), api("grep")])


def _ordinary(random: Random) -> list[Step]:
    path, chance = some_file(random), random.random()
    change = [on_file("read", path), on_file("edit", path)]
    if chance < 0.3:
        return change
    if chance < 0.4:
        command, error = _red_check(path, random)
        return [shell(command, error), *change, shell(command)]
    if chance < 0.43:
        return [shell(f"ls {path}", f"ls: cannot access '{path}': No such file or directory")]
    if chance < 0.45:
        return [on_file("read", path, "File does not exist."), _look(random)]
    if chance < 0.47:
        return [api(random.choice(["exit_plan_mode", "ask_user"]), "refused", ok=None)]
    step = shell(random.choice(_COMMANDS)) if chance < 0.8 else api(random.choice(_TOOLS))
    if random.random() < 0.01:
        return [{**step, "ok": None, "error": "refused"}]
    if random.random() < 0.05:
        failed = {**step, "ok": False, "error": random.choice(_OUTAGES).format(some_id(random))}
        return [failed, step] if random.random() < 0.6 else [failed]
    return [step]


def _red_check(path: str, random: Random) -> tuple[str, str]:
    number = random.randint(1, 400)
    return random.choice(
        [
            ("pytest -q", f"FAILED {path}::test_{number} - assert {number} == 0"),
            (f"pytest {path}", f"AssertionError: expected {number} rows"),
            ("make build", f"{path}:{number}:3: error: name is not defined"),
            ("make test", "make: *** [Makefile:4: test] Error 1"),
            ("make lint", f"Found {number % 7 + 2} errors."),
        ]
    )
