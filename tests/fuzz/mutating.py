"""Changes one value inside JSON Lines. Changed bytes alone seldom get past the JSON parser."""

import json

ODD_VALUES = [None, True, 0, -1, 2**70, 1e300, float("nan"), "", "\0", "\ud800", "x" * 5000, [], [[]], {}]


def slots(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


def with_a_value_changed(data, chance, change_bytes):
    """None if `data` is not JSON Lines."""
    try:
        records = [json.loads(line) for line in data.splitlines()]
        places = slots(records)
        (container, key), (other, other_key) = chance.choice(places), chance.choice(places)
        move = chance.randrange(5)
        if move == 0:
            del container[key]
        elif move == 1:
            container[key] = json.loads(json.dumps(other[other_key]))
        elif move == 2 or not isinstance(container[key], str):
            container[key] = chance.choice(ODD_VALUES)
        else:
            container[key] = change_bytes(container[key].encode(errors="replace")).decode(errors="replace")
        return b"".join(json.dumps(record).encode() + b"\n" for record in records)
    except (ValueError, IndexError, RecursionError):
        return None
