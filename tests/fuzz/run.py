"""Coverage-guided fuzzing with atheris. `make fuzz` runs it: SECONDS for each of the TARGETS, in turn."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.mutating import with_a_value_changed

KEPT = Path(__file__).resolve().parents[2] / ".fuzz"
_ONE = "--in-this-process"


def fuzz(name, seconds, scratch):
    """Does not return: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["probanda"], enable_loader_override=False):
        from fuzz.targets import TARGETS

    def mutate(data, max_size, seed):
        chance = random.Random(seed)
        changed = None
        if chance.random() < 0.8:
            changed = with_a_value_changed(data, chance, lambda part: atheris.Mutate(part, len(part) + 64))
        return changed if changed and len(changed) <= max_size else atheris.Mutate(data, max_size)

    target, corpus = TARGETS[name], KEPT / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = f"-max_total_time={seconds} -max_len=16384 -timeout=30 -rss_limit_mb=1024 -print_final_stats=1"
    arguments = [sys.argv[0], str(corpus), *flags.split(), f"-artifact_prefix={KEPT}/{name}-"]
    atheris.Setup(arguments, lambda data: target(data, scratch), custom_mutator=mutate)
    atheris.Fuzz()


def passes(name, seconds):
    """libFuzzer ends its process with no clean-up, so the scratch folder belongs to this one."""
    KEPT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=KEPT, prefix="scratch-") as scratch:
        return (
            subprocess.run([sys.executable, "-m", "fuzz.run", _ONE, name, seconds, scratch]).returncode == 0
        )


def main(seconds, *names):
    from fuzz.targets import TARGETS

    if failed := [name for name in names or TARGETS if not passes(name, seconds)]:
        sys.exit(f"Failed: {', '.join(failed)}. The inputs are in {KEPT}.")


if __name__ == "__main__":
    if sys.argv[1] == _ONE:
        fuzz(sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]))
    main(*sys.argv[1:])
