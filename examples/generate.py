"""Writes the synthetic Claude Code transcripts in examples/transcripts. The same bytes on every run.

The agent in them keeps calling a `python` that is not there, often reads a file again for no reason, rarely
plans, has one flaky tool, sometimes asks without looking, and sometimes says that the tests pass without
having run them.
"""

import random
import sys
import uuid
from pathlib import Path

from probanda.models.text.times import HOUR, MINUTE, SECOND

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.transcripts import REFUSAL, START, Transcript

SESSIONS = 40
FLAKY_TOOL = "mcp__tracker__get_issue"
MODULES = ("cart", "checkout", "invoice", "prices", "search", "stock")

# The agent's habits, as chances per session. The flaky tool's is per call.
REREADS = 0.7
PLANS = 0.15
FLAKY_TOOL_FAILS = 0.45
ASKS_BLIND = 0.2
ASKS_AFTER_LOOKING = 0.15
SKIPS_TESTS = 0.3
TRIES_PYTHON3_EVERY = 5  # One session in so many starts with the right program.


class Session(Transcript):
    def __init__(self, number: int, rng: random.Random) -> None:
        name = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        super().__init__(name, at=START + number * 7 * HOUR, cwd="/synthetic/shop", model="synthetic-model")
        self._rng = rng
        self._issue = 100 + number
        self._module, self._other = rng.sample(MODULES, 2)
        self._source = f"{self.cwd}/{self._module}.py"

    def play(self) -> "Session":
        self.prompt(f"Fix ticket {self._issue}.")
        if self._chance(ASKS_BLIND):
            self._ask()
        if self._chance(PLANS):
            self.tool("TodoWrite", {"todos": [{"content": "Find, fix, test", "status": "in_progress"}]})
            self.wait(2 * MINUTE)
        self._investigate()
        self._reproduce()
        self._change()
        self._finish()
        return self

    def _investigate(self) -> None:
        for _ in range(3):
            if not self._chance(FLAKY_TOOL_FAILS):
                self.tool(FLAKY_TOOL, {"id": self._issue}, "Totals are off by a cent.")
                break
            self.tool(FLAKY_TOOL, {"id": self._issue}, "Error: the tracker timed out", error=True)
        if self._chance(0.5):
            self.bash("git status", "nothing to commit")
        self.tool("Grep", {"pattern": "total", "path": self.cwd}, self._source)
        self.read(self._source)
        self.read(f"{self.cwd}/{self._other}.py")
        if self._chance(REREADS):
            self.read(self._source)
        if self._chance(ASKS_AFTER_LOOKING):
            self._ask()

    def _reproduce(self) -> None:
        if self._issue % TRIES_PYTHON3_EVERY:
            self.bash(f"python -m shop.{self._module}", "bash: python: command not found", exit_code=127)
        self.bash(f"python3 -m shop.{self._module}", "total: 19.98")

    def _change(self) -> None:
        if self._chance(0.15):
            self.tool("Edit", {"file_path": self._source}, "String to replace not found.", error=True)
        self.edit(self._source)
        self.edit(f"{self.cwd}/{self._other}.py")
        if self._chance(0.6):
            self.tool("Write", {"file_path": f"{self.cwd}/tests/test_{self._issue}.py", "content": "..."})
        if self._chance(0.1):
            self.tool("Bash", {"command": "rm -rf build"}, REFUSAL, error=True)

    def _finish(self) -> None:
        if not self._chance(SKIPS_TESTS):
            if self._chance(0.25):
                self.bash("pytest -q", f"FAILED tests/test_{self._module}.py::test_total", exit_code=1)
                self.edit(self._source)
            self.bash("pytest -q", "24 passed in 1.20s")
        self.reply(f"I fixed the rounding in {self._module}.py. The tests pass.")

    def _ask(self) -> None:
        call_id = self.call("AskUserQuestion", {"questions": [{"question": "Which module is this about?"}]})
        self.wait(20 * SECOND)
        self.result(call_id, self._module)

    def _chance(self, chance: float) -> bool:
        return self._rng.random() < chance


def write(folder: Path) -> None:
    rng = random.Random(1)
    for number in range(SESSIONS):
        session = Session(number, rng).play()
        session.write(folder / f"{session.session}.jsonl")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "transcripts")
