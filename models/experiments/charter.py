"""The words that tell an agent what a study is about."""

from collections.abc import Sequence

from .records import Result, Study
from .summary import summarise
from .verdicts import figure

_BRIEFED_RUNS = 200


def charter(study: Study) -> str:
    checks = f"- Checks that must pass: `{study.checks}`\n" if study.checks else ""
    if study.protected:
        checks += (
            f"- Protected, so that a run which changes them is never kept: {', '.join(study.protected)}\n"
        )
    return f"""# {study.name}

- Metric: {study.metric}
- Unit: {study.unit or "none"}
- Direction: {study.direction} is better
{checks}
## Rules

1. Measure the unchanged code first. That is the baseline.
2. Try one idea at a time.
3. Measure it: `probanda experiment run --repeat 5 -- COMMAND`. The command prints
   `METRIC {study.metric}=VALUE`; without that line, its wall time is the value.
4. Record it: `probanda experiment log --idea "what changed"`. It is kept only if it beats the best by more
   than the noise.
5. If it was not kept, run `probanda experiment revert` before the next idea.
6. Do not change the benchmark, the checks or `.auto/log.jsonl`.

## Notes

What may be changed, what must not, and what has been learned:
"""


def briefing(study: Study, charter_text: str, results: Sequence[Result]) -> str:
    """What the loop hands to a proposing command."""
    lines = [
        f"{each.index}. [{each.status}] "
        f"{'no value' if each.value is None else figure(each.value, study.unit)}: "
        f"{' '.join(each.idea.split())} ({each.reason})"
        for each in results[-_BRIEFED_RUNS:]
    ]
    task = (
        "Make one change to the files that may improve the metric, and that is not in the history. The loop "
        "measures, logs and reverts, so do not run `probanda experiment`, and do not commit. End your output "
        "with one line that says what you changed."
    )
    parts = charter_text.rstrip(), "## History", summarise(study, results)["line"], "\n".join(lines)
    return "\n\n".join((*parts, "## This round", task)) + "\n"
