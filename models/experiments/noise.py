"""How far apart the means of two sets of samples can lie by chance: Welch's t, one-sided at 2.5%."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, variance

_Z = NormalDist().inv_cdf(0.975)
_FEW = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def margin(new: Sequence[float], best: Sequence[float]) -> float | None:
    """None when neither was repeated. A single run is taken to be as noisy as the other side."""
    repeated = [samples for samples in (new, best) if len(samples) > 1]
    if not repeated:
        return None
    if len(repeated) == 1:
        count = len(repeated[0])
        return critical(count - 1) * sqrt(variance(repeated[0]) * (1 + 1 / count))
    errors = [(variance(samples) / len(samples), len(samples) - 1) for samples in repeated]
    total = sum(error for error, _ in errors)
    if not total:
        return 0.0
    freedom = 1 / sum((error / total) ** 2 / degrees for error, degrees in errors)
    return critical(max(1, int(freedom + 1e-9))) * sqrt(total)


def critical(freedom: int) -> float:
    """Student's 97.5% point. From five degrees on, its expansion around the normal is within 0.1%."""
    z, n = _Z, freedom
    return _FEW.get(n) or (
        z
        + (z**3 + z) / (4 * n)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * n**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * n**3)
        + (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / (92160 * n**4)
    )
