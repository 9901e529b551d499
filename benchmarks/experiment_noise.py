"""How often the keep rule keeps a change, on synthetic noise. Run: python benchmarks/experiment_noise.py"""

import math
import random
from statistics import mean

from probanda.models.experiments.records import Run, Study
from probanda.models.experiments.verdicts import judge

TRIALS = 10_000
STUDY = Study(id="s", name="s", metric="m", direction="lower", agent="a", started=0)

# Each has a standard deviation of 1.
NOISES = {
    "normal": lambda rng: rng.gauss(0, 1),
    "skewed": lambda rng: rng.expovariate(1),
    "outliers": lambda rng: rng.gauss(0, 5 if rng.random() < 0.05 else 1) / math.sqrt(2.2),
}


def kept_share(noise, gain, repeats, trials=TRIALS):
    rng = random.Random(1)

    def run(centre):
        samples = [centre + noise(rng) for _ in range(repeats)]
        return Run(id="r", value=mean(samples), samples=samples)

    return sum(judge(STUDY, run(100 - gain), run(100)).status == "kept" for _ in range(trials)) / trials


if __name__ == "__main__":
    print("noise     repeats  no change  gain of 1 sd  gain of 3 sd")
    for name, repeats in (*(("normal", n) for n in (1, 3, 5, 10)), ("skewed", 5), ("outliers", 5)):
        shares = (kept_share(NOISES[name], gain, repeats) for gain in (0, 1, 3))
        print(f"{name:9} {repeats:7}", *(f"{share:12.1%}" for share in shares), flush=True)
