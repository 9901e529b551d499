"""Notices partitions whose fetched records never reach the database."""

from collections.abc import Iterable, Mapping

# More than can wait between the consumer and the commit.
_COMMITS_OF_GRACE = 10


class Stalls:
    """A rebalance can drop fetched batches, and a restored database can be behind what was fetched.

    The next batch would show the gap, but a quiet partition may not have one.
    """

    def __init__(self) -> None:
        self.commits = 0
        self._since: dict[int, tuple[int, int]] = {}

    def find(
        self, parts: Iterable[int], fetched: Mapping[int, int], committed: Mapping[int, int], *, idle: bool
    ) -> list[int]:
        before, self._since = self._since, {}
        stalled: list[int] = []
        for part in (part for part in parts if fetched.get(part, 0) > committed[part]):
            position, since = before.get(part, (None, 0))
            if position != committed[part]:
                self._since[part] = committed[part], self.commits
            elif idle or self.commits - since > _COMMITS_OF_GRACE:
                stalled.append(part)
            else:
                self._since[part] = before[part]
        return stalled
