"""The outer loop: propose, measure, check, log, keep or revert.

How far it has come is read from `log.jsonl`, so a round counts exactly once through any interruption.
"""

import time
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from ...models.errors import BadInput, Refused
from ...models.experiments.charter import briefing
from ...models.experiments.records import Run
from ...models.experiments.requests import Log, Loop, Measure, Request
from ...models.experiments.summary import summarise
from ...models.experiments.verdicts import best_of, reading_to_log
from ...models.limits import MAX_PROSE_CHARS
from ...models.shell.secrets import MASK, mask
from ...models.text.json_object import Json
from ...models.text.wording import counted
from ...workspace.commands import execute, shell_words
from ...workspace.study import read_model, read_text, write_model
from . import runs, steps
from .actions import checked
from .bench import Bench, new_id
from .delivery import deliver

_USUAL_ROUNDS = 20
_PROPOSER_FAILURES = 3
_PROPOSER = "the proposer"


class _State(BaseModel):
    v: int = 1
    request: Loop
    results_before: int
    seconds: float = 0
    in_round: bool = False
    """Whether changes in the workspace are the proposer's."""


def loop(bench: Bench, parameters: Mapping[str, Any], tell: Callable[[str], None]) -> Json:
    with bench.locked():
        return _Loop(bench, parameters, tell).run()


class _Loop:
    def __init__(self, bench: Bench, parameters: Mapping[str, Any], tell: Callable[[str], None]) -> None:
        self._bench, self._study, self._tell = bench, bench.study, tell
        self._file = bench.folder.local("loop.json")
        saved, results = read_model(self._file, _State), bench.results()
        last = next((each.command for each in reversed(results) if each.command), None)
        known = saved.request.model_dump() if saved else {"command": None if MASK in (last or "") else last}
        given = {name: value for name, value in parameters.items() if value is not None}
        if not (given.get("command") or known["command"]):
            raise BadInput("no command to measure; give it after `--`")
        self._request = checked(Loop, known | given)
        self._state = saved or _State(request=self._request, results_before=len(results))
        self._state.request = self._request
        if saved:
            tell(f"Resuming the loop after {counted(len(results) - saved.results_before, 'round')}.")
        self._origin = time.monotonic() - self._state.seconds

    def run(self) -> Json:
        self._prepare()
        while not (why := self._stop()):
            self._save(in_round=True)
            try:
                self._round()
            except KeyboardInterrupt:
                self._tell(f"Interrupted. {self._revert()}\nRun `probanda experiment loop` to go on.")
                raise
            deliver(self._bench)
        self._bench.forget("loop.json")
        results = self._bench.results()
        summary, rounds = summarise(self._study, results), len(results) - self._state.results_before
        reason = {
            "rounds": "the count was reached",
            "budget": "the time was up",
            "losses": "too many in a row were lost",
            "proposer": "the proposer keeps failing",
        }[why]
        text = f"Stopped after {counted(rounds, 'round')}: {reason}.\n{summary['line']}"
        return summary | {"rounds": rounds, "stopped": why, "text": text, "unsent": deliver(self._bench)}

    def _prepare(self) -> None:
        bench = self._bench
        if self._state.in_round:
            self._tell(f"Its last round was cut short. {self._revert()}")
        elif best_of(self._study, bench.results()) is None:
            measured = self._measure()
            if measured["failure"]:
                raise Refused(f"the baseline failed. {measured['text']}\n{measured['output']}".strip())
            self._tell(steps.log(bench, Log(idea="baseline"))["text"])
            self._state.results_before = len(bench.results())
        elif steps.has_changes(bench):
            raise Refused("files have changed since the last kept state; run and log them, or revert, first")

    def _stop(self) -> str | None:
        request, done = self._request, self._bench.results()[self._state.results_before :]
        losses = list(takewhile(lambda each: not each.kept, reversed(done)))
        failures = list(takewhile(lambda each: each.reason.startswith(_PROPOSER), losses))
        rounds = request.rounds or (None if request.budget or request.max_losses else _USUAL_ROUNDS)
        reached = {
            "rounds": rounds and len(done) >= rounds,
            "budget": request.budget and time.monotonic() - self._origin >= request.budget,
            "losses": request.max_losses and len(losses) >= request.max_losses,
            "proposer": len(failures) >= _PROPOSER_FAILURES,
        }
        return next((why for why, holds in reached.items() if holds), None)

    def _round(self) -> None:
        bench, request, results = self._bench, self._request, self._bench.results()
        number = len(results) - self._state.results_before + 1
        places = {
            "PROBANDA_CHARTER": str(bench.folder.charter),
            "PROBANDA_HISTORY": str(bench.folder.log),
            "PROBANDA_ROUND": str(number),
        }
        brief = briefing(self._study, read_text(bench.folder.charter), results)
        words = [*shell_words(bench.config.shell), request.propose]
        proposal = execute(words, bench.here, request.propose_timeout, feed=brief, env=places)
        said = proposal.output.strip().rpartition("\n")[2]
        idea = mask(said).strip()[: MAX_PROSE_CHARS // 8] or f"round {number}"
        veto = None
        if not proposal.ok:
            self._fail(f"{_PROPOSER} {proposal.ending}", timed_out=proposal.timed_out)
        else:
            veto = None if steps.has_changes(bench) else "the proposal changed no file"
            try:
                self._measure()
            except BadInput as error:
                self._fail(str(error))
        logged = steps.log(bench, Log(idea=idea, auto_revert=True), veto)
        self._tell(f"Round {number}: {idea}\n  {logged['text']}")
        for flag in logged["flags"] if logged["kept"] else ():
            self._tell(f"  Warning: {flag}.")
        if "revert_error" in logged:
            raise Refused(logged["revert_error"])
        self._save(in_round=False)

    def _measure(self) -> Json:
        request = self._request
        reply = runs.run(
            self._bench, Measure(command=request.command, timeout=request.timeout, repeat=request.repeat)
        )
        reading_to_log(self._study, self._bench.pending(), None, "")  # Raises if there is no metric.
        return reply

    def _fail(self, reason: str, *, timed_out: bool = False) -> None:
        failed = Run(id=new_id(), failure="timed_out" if timed_out else "crashed", reason=reason)
        write_model(self._bench.folder.local("run.json"), failed)

    def _revert(self) -> str:
        text = steps.revert(self._bench, Request())["text"]
        self._save(in_round=False)
        return text

    def _save(self, *, in_round: bool) -> None:
        self._state.in_round, self._state.seconds = in_round, time.monotonic() - self._origin
        write_model(self._file, self._state)
