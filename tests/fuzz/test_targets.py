import random

import pytest

from fuzz.mutating import with_a_value_changed
from fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_accepts_its_seeds_and_survives_a_few_changes_to_them(name, tmp_path):
    target, chance, file = TARGETS[name], random.Random(1), tmp_path / "seed.jsonl"
    for seed in target.seeds:
        file.write_bytes(seed)
        target.run(seed, file)
        for _ in range(40):
            cut = chance.randrange(len(seed))
            changed = with_a_value_changed(seed, chance, lambda part: part[::-1])
            target(changed or seed[:cut] + chance.randbytes(1) + seed[cut + 1 :], tmp_path)
