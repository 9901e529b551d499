"""The permissions of a snapshot's files and folders. Git knows only whether a file is executable."""

from collections import Counter
from collections.abc import Mapping

from pydantic import BaseModel


class Modes(BaseModel):
    usual: int | None = None
    """None in a snapshot that recorded no modes."""
    unusual: dict[str, int] = {}

    @classmethod
    def among(cls, modes: Mapping[str, int]) -> "Modes":
        usual = max(Counter(modes.values()).items(), key=lambda each: each[1], default=(None, 0))[0]
        unusual = {path: mode for path, mode in modes.items() if mode != usual}
        return cls.model_construct(usual=usual, unusual=unusual)  # A file's name need not be valid text.

    def of(self, path: str) -> int | None:
        return self.unusual.get(path, self.usual)
