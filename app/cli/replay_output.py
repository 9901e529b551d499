"""What a replay changed, or would change, as people read it."""

from collections.abc import Sequence

from ...models.stats.rates import percent
from ...models.text.json_object import Json
from ...models.text.wording import counted
from .output import say, table, text, warn

_MOST_UNCHANGED = 20
_EXAMPLES = 3


def show_summary(summary: Json, *, done: bool = True) -> None:
    compared = summary["hypotheses"]
    changed = sorted(
        (each for each in compared if each["changed"]), key=lambda each: -each["verdictsChanged"]
    )
    verb = "changed" if done else "would change"
    if changed:
        among = f"{len(changed):,} of {counted(len(compared), 'hypothesis', 'hypotheses')}"
        say(f"{counted(summary['verdictsChanged'], 'verdict')} {verb}, and the results of {among}.")
        unchanged = [each for each in compared if not each["changed"]]
        table(
            "Hypothesis|>Rate before|>Rate after|>Violated to survived|>Survived to violated|>New|>Gone",
            map(_row, changed + unchanged[:_MOST_UNCHANGED]),
        )
        if (more := len(unchanged) - _MOST_UNCHANGED) > 0:
            say(text(f"And {more:,} more with no change, which --json lists.", "dim"))
    elif compared:
        say(f"No verdict and no rate {verb}, in {counted(len(compared), 'hypothesis', 'hypotheses')}.")
    for each in changed:
        _show_hypothesis(each)
    if summary["unchecked"]:
        warn(f"Not compared, as they were still catching up: {', '.join(summary['unchecked'])}")


def show_history(summaries: Sequence[Json]) -> None:
    if not summaries:
        say("No summary of a replay is kept.")
    for index, summary in enumerate(summaries):
        if index:
            say()
        show_kept(summary)


def show_kept(summary: Json) -> None:
    causes = ["new tool roles"] * summary["rolesChanged"] + ["a new release's rules"] * summary[
        "rulesChanged"
    ]
    say(text(f"Replayed at {summary['at']}{', with ' * bool(causes)}{' and '.join(causes)}.", "bold"))
    show_summary(summary)


def _row(each: Json) -> tuple[object, ...]:
    means, moved = (each[side]["rate"]["mean"] for side in ("before", "after")), each["verdicts"]
    return (
        each["id"],
        *("not measured" if mean is None else percent(mean) for mean in means),
        moved["violatedToSurvived"],
        moved["survivedToViolated"],
        moved["newViolated"] + moved["newSurvived"],
        moved["goneViolated"] + moved["goneSurvived"],
    )


def _stands(side: Json) -> str:
    points = f", points to {side['pointsTo']}" if side["pointsTo"] else ""
    return f"{side['status']}, {side['support']:,} for and {side['refute']:,} against{points}"


def _show_hypothesis(each: Json) -> None:
    say()
    say(text(each["id"], "bold cyan"))
    say(f"Before: {_stands(each['before'])}.", indent=2)
    say(f"After: {_stands(each['after'])}.", indent=2)
    for example in each["examples"][:_EXAMPLES]:
        where = f"agent {example['agent']}, session {example['session']}, event {example['event']}"
        say(example["at"], " ", text(where, "dim"), indent=2)
        for side in ("before", "after"):
            piece = example[side]
            say(f"{side}: ", f"{piece['verdict']}: {piece['summary']}" if piece else "no verdict", indent=6)
