"""What a replay changed, or would change, as people read it."""

from collections.abc import Sequence

from ...models.hypotheses.replay_diff import MOVES
from ...models.stats.rates import percent
from ...models.text.json_object import Json
from ...models.text.wording import counted
from .output import say, table, text, warn

_MOST_UNCHANGED = 20
_EXAMPLES = 2
_MOVED = {name: f"{move.before or 'none'} to {move.after or 'none'}" for move, name in MOVES.items()}


def show_summary(summary: Json, *, done: bool = True) -> None:
    compared = summary["hypotheses"]
    changed = sorted(
        (each for each in compared if each["changed"]),
        key=lambda each: (not each["reversed"], -each["verdictsChanged"]),
    )
    verb = "changed" if done else "would change"
    if changed:
        among = f"{len(changed):,} of {counted(len(compared), 'hypothesis', 'hypotheses')}"
        say(f"The results of {among} {verb}, with {counted(summary['verdictsChanged'], 'verdict')} in all.")
        unchanged = [each for each in compared if not each["changed"]]
        table(
            "Hypothesis|>Rate before|>Rate after|Pointed to|Points to|>Verdicts changed",
            map(_row, changed + unchanged[:_MOST_UNCHANGED]),
        )
        if (more := len(unchanged) - _MOST_UNCHANGED) > 0:
            say(text(f"And {more:,} more with no change, which --json lists.", "dim"))
    elif compared:
        say(f"No verdict and no rate {verb}, in {counted(len(compared), 'hypothesis', 'hypotheses')}.")
    for each in changed:
        _show_hypothesis(each, done=done)
    if before := summary.get("detailExpiredBefore"):
        warn(f"Verdicts from before {before[:10]} have expired and were not compared. Counts and rates were.")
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
    sides = each["before"], each["after"]
    means = (side["rate"]["mean"] for side in sides)
    return (
        each["id"],
        *("not measured" if mean is None else percent(mean) for mean in means),
        *(side["pointsTo"] for side in sides),
        each["verdictsChanged"],
    )


def _stands(side: Json, decide: str) -> str:
    """A count beside a rate that decides would seem to contradict it."""
    counts = f"{side['support']:,} for, {side['refute']:,} against. " * (decide == "count")
    changed = " But the latest sessions are on the other side of the bound." * side["outdated"]
    return f"{side['status']}. {counts}{side['rateInWords']}{changed}"


def _show_hypothesis(each: Json, *, done: bool) -> None:
    say()
    say(text(each["id"], "bold cyan"), "  ", text(each["statement"], "bold"))
    if each["reversed"]:
        status = each["after"]["status"]
        points_to = "refute" if status == "confirmed" else "confirm"
        warn(
            f"It was {status}, and its evidence {'now points' if done else 'would point'} to {points_to}.", 2
        )
    say(f"Before: {_stands(each['before'], each['decide'])}", indent=2)
    say(f"After: {_stands(each['after'], each['decide'])}", indent=2)
    if moves := [f"{count:,} from {_MOVED[name]}" for name, count in each["verdicts"].items() if count]:
        say(f"Verdicts: {', '.join(moves)}.", indent=2)
    for example in _of_most_kinds(each["examples"]):
        where = f"agent {example['agent']}, session {example['session']}, event {example['event']}"
        say(example["at"], " ", text(where, "dim"), indent=2)
        if transcript := example.get("transcript"):
            say(
                text(f"{transcript}:{example['line']}" if example.get("line") else transcript, "dim"),
                indent=6,
            )
        for side in ("before", "after"):
            piece = example[side]
            say(f"{side}: ", f"{piece['verdict']}: {piece['summary']}" if piece else "no verdict", indent=6)


def _of_most_kinds(examples: Sequence[Json]) -> list[Json]:
    """The first of every kind of change, and others only to fill up."""

    def kind(example: Json) -> list[str | None]:
        return [example[side] and example[side]["verdict"] for side in ("before", "after")]

    kinds = [kind(each) for each in examples]
    firsts = [index for index, each in enumerate(kinds) if kinds.index(each) == index]
    others = [index for index in range(len(examples)) if index not in firsts]
    return [examples[index] for index in sorted(firsts + others[: max(0, _EXAMPLES - len(firsts))])]
