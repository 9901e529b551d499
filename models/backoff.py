"""How long to wait before trying again."""


def pause_after(failures: int, first: float, longest: float) -> float:
    """`first` after one failure, and twice as long after each further one, up to `longest`."""
    return min(first * 2 ** min(failures - 1, 64), longest)
