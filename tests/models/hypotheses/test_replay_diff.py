import itertools
from collections import Counter

from probanda.models.hypotheses.replay_diff import Move, Moves, Verdicts, Where, moves_between


def test_the_moves_are_the_fewest_that_lead_from_before_to_after():
    for counts in itertools.product(range(4), repeat=4):
        before, after = Verdicts(*counts[:2]), Verdicts(*counts[2:])
        moves, held = dict(moves_between(before, after)), Counter(before._asdict())
        for move, count in moves.items():
            held[move.before] -= count
            held[move.after] += count
        assert Verdicts(held["violated"], held["survived"]) == after
        assert sum(moves.values()) == max(sum(before), sum(after)) - sum(map(min, before, after))


def test_only_the_earliest_examples_are_held():
    moves = Moves()
    for at in (5, 1, 9, 3, 0):
        moves.add(Where(at, "a", f"e{at}"), Verdicts(1, 0), Verdicts(0, 1), as_example=at > 0)
    assert moves.counts == {Move("violated", "survived"): 5}
    assert [where.at for kept in moves.earliest.values() for where in kept] == [1, 3]
