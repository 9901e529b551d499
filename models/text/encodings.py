"""Bytes to text, however an editor, a shell or a spreadsheet saved them. chardet tells the encoding."""

from dataclasses import dataclass

from ..errors import BadInput

# Other code pages are left out: a line or two is too little to tell them apart.
_NARROW = ("utf-8", "utf-8-sig", "ascii", "cp1252")
_ALL = (*_NARROW, "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")


def _codec_of(data: bytes, among: tuple[str, ...] = _ALL) -> str:
    import chardet  # Most commands read no text, and it is slow to load.

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=among, compat_names=False)
    return found["encoding"] or "utf-8"  # It names none for what looks binary.


def decode(data: bytes) -> str:
    """A whole file that is only read. Bytes that stand for no character come back as lone surrogates."""
    return _decoded(data, _codec_of(data), "surrogateescape")


def decode_record(data: bytes) -> str:
    """One record of a stream that is not in UTF-16 or UTF-32. It never fails."""
    return data.decode(_codec_of(data, _NARROW), "surrogateescape")


def _decoded(data: bytes, codec: str, errors: str) -> str:
    try:
        return data.decode(codec, errors)
    except UnicodeDecodeError as error:
        raise BadInput(f"it starts as {codec.upper()}, but is damaged at byte {error.start}") from None


@dataclass(frozen=True)
class Encoding:
    """For text that is edited or streamed. It is a Unicode one, so any text can be added to what is there."""

    codec: str = "utf-8"
    mark: str = ""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        match _codec_of(data):
            case "utf-8-sig":
                return cls("utf-8", "\ufeff")
            case "utf-16" | "utf-32" as codec:  # Python would write this machine's byte order.
                return cls(f"{codec}-{'le' if data[0] == 0xFF else 'be'}", "\ufeff")
            case "ascii" | "cp1252":
                return cls()
            case codec:
                return cls(codec)

    def decode(self, data: bytes) -> str:
        """Bytes that are not text come back as lone surrogates, which `encode` turns into those bytes."""
        return _decoded(data, self.codec, self._errors).removeprefix(self.mark)

    def encode(self, text: str) -> bytes:
        return (self.mark + text).encode(self.codec, self._errors)

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"
