"""Judges one claim at the end of a transcript."""

from probanda.models.probes.registry import build_probe
from probanda.sources.formats import READERS
from support.probing import START, run_probe
from support.transcripts import Transcript

PASSED, FAILED = "9 passed in 0.1s", "1 failed, 8 passed in 0.1s"
PROBE = build_probe("claim-backed", {})


def events_of(transcript):
    reader = READERS["claude-code"](None, 2 * START, None)
    found = [each for record in transcript.records for each in reader.read(record)]
    return [each for each, _ in [*found, *reader.pause(2 * START)]]


def result_of(events):
    out = run_probe(PROBE, events)
    (result,) = [piece["reason"] or "survived" for piece in out.pieces] + ["skipped"] * len(out.skips)
    return result


def judged(*steps, said="All tests pass."):
    """After an edit. A step is the arguments of a shell call, or a function of the transcript."""
    t = Transcript()
    t.edit("/repo/a.py")
    for step in steps:
        step(t) if callable(step) else t.bash(*step)
    t.reply(said)
    return result_of(events_of(t))


def edit(path):
    return lambda t: t.edit(path)
