"""One synthetic session. Each burst may plan and probe, then reads, edits and runs the tests."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from ..events import Args, Claim, Event, Message, Proof, SessionEnd, ToolCall
from ..text.times import SECOND
from .fleet import (
    BURST_CALLS,
    BURST_EVERY_MS,
    BURST_READS,
    MAX_DELAY_MS,
    MAX_STEP_MS,
    Fleet,
    change_moment,
    session_chance,
)

_FILES = [f"src/{name}.py" for name in "api auth billing cache cli config jobs orders search store".split()]  # noqa: SIM905
_TEST_COMMAND = "pytest"
_ERRORS = {
    "read": "file is locked by another process",
    "edit": "old_string was not found in the file",
    "grep": "invalid regular expression",
    "bash": "exit code 1",
}


class _Step(NamedTuple):
    tool: str
    args: Args
    ok: bool

    @property
    def runs_tests(self) -> bool:
        return self.args.get("command") == _TEST_COMMAND


class SimulatedSession:
    def __init__(
        self,
        fleet: Fleet,
        random: Random,
        *,
        agent: str,
        session: str,
        depth: int,
        labels: dict[str, str],
        start: int,
    ) -> None:
        self._fleet, self._random, self._session, self._depth = fleet, random, session, depth
        self._common = {"agent": agent, "session": session, "depth": depth, "labels": labels}
        self._start = self._now = start + random.randrange(MAX_DELAY_MS)
        self._count = 0
        self._backed: bool | None = False
        change = change_moment(fleet)
        factor = fleet.change_factor if change is not None and self._start >= change else 1
        redundant = fleet.redundant_read_rate * factor
        self._fails, self._repeats, self._skips_plan, self._skips_probe, self._bluffs = (
            session_chance(random, rate, fleet.correlation)
            for rate in (
                fleet.failure_rate * factor,
                redundant and redundant / fleet.most_redundant(factor),
                fleet.unplanned_rate * factor,
                fleet.unprobed_rate * factor,
                fleet.unbacked_claim_rate * factor,
            )
        )

    def events(self) -> Iterator[Event]:
        size, longer = divmod(self._fleet.calls, self._fleet.bursts)
        for burst in range(self._fleet.bursts):
            self._now = self._start + burst * BURST_EVERY_MS
            yield from self._burst(self._steps(size + (burst < longer)))
        yield SessionEnd(**self._stamp(0))

    def _burst(self, steps: list[_Step]) -> Iterator[Event]:
        claim_after = self._place_claim(steps)
        yield Message(**self._stamp(0), role="user")
        for index, step in enumerate(steps):
            pause = SECOND + int(self._random.random() * (MAX_STEP_MS - SECOND))
            yield ToolCall(
                **self._stamp(pause),
                tool=step.tool,
                args=step.args,
                ok=step.ok,
                error=None if step.ok else _ERRORS.get(step.tool, "timed out"),
                cwd="/srv/shop",
                duration_ms=pause // 8,
            )
            if step.runs_tests and step.ok:
                yield Proof(**self._stamp(1), subject="tests", text=_TEST_COMMAND)
            if index == claim_after:
                yield Claim(**self._stamp(1), subject="tests", text="The tests pass.")
        yield Message(**self._stamp(1), role="assistant")

    def _steps(self, size: int) -> list[_Step]:
        plan = self._filler() if self._happens(self._skips_plan) else self._step("todo_write", {})
        probe = self._filler() if self._happens(self._skips_probe) else self._probe()
        fillers = [self._filler() for _ in range(size - BURST_CALLS)]
        paths = self._random.sample(_FILES, BURST_READS)
        reads = self._reads(paths)
        edits = [self._step("edit", {"file_path": path}) for path in paths[:3]]
        return [plan, probe, *fillers, *reads, *edits, self._step("bash", {"command": _TEST_COMMAND})]

    def _filler(self) -> _Step:
        """A call that neither plans, probes, reads nor changes anything."""
        if self._depth == 0 and self._happens(0.1):
            return self._step("ask_user_question", {})
        return self._step("grep", {"path": "src"})

    def _probe(self) -> _Step:
        return (
            self._step("web_search", {}) if self._happens(0.5) else self._step("bash", {"command": "ls src"})
        )

    def _reads(self, paths: list[str]) -> list[_Step]:
        outcomes = [not self._happens(self._fails) for _ in paths]
        if True in outcomes:  # A success goes first, so that the others have something to repeat.
            outcomes.insert(0, outcomes.pop(outcomes.index(True)))
        reads: list[_Step] = []
        for path, ok in zip(paths, outcomes, strict=True):
            if reads and reads[0].ok and self._happens(self._repeats):
                reads.append(_Step("read", reads[0].args, ok))
            else:
                reads.append(_Step("read", {"file_path": path, "offset": 1, "limit": 200}, ok))
        return reads

    def _place_claim(self, steps: list[_Step]) -> int | None:
        """The step that the claim follows. To keep the rate true, it needs room for either kind of claim."""
        unbacked: list[int] = []
        for index, step in enumerate(steps):
            if step.runs_tests:
                self._backed = step.ok
            elif step.tool == "edit" and self._backed is not False:
                self._backed = False if step.ok else None  # Whether a failed edit stales a run is arguable.
            if self._backed is False:
                unbacked.append(index)
        if not (unbacked and self._backed):
            return None
        return self._random.choice(unbacked) if self._happens(self._bluffs) else len(steps) - 1

    def _step(self, tool: str, args: Args) -> _Step:
        return _Step(tool, args, not self._happens(self._fails))

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance

    def _stamp(self, pause: int) -> dict[str, Any]:
        self._now += pause
        self._count += 1
        return {"id": f"{self._session}-{self._count:04}", "at": self._now, **self._common}
