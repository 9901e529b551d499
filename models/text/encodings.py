"""Reading a file as people save it, so that what is not edited is written back byte for byte."""

import codecs
import re
from dataclasses import dataclass

from ..errors import BadInput

# UTF-32 first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UNMARKED = (
    (re.compile(rb"[\t-~]\0..", re.DOTALL), "utf-16-le"),
    (re.compile(rb"\0[\t-~]..", re.DOTALL), "utf-16-be"),
)


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "Encoding":
        for mark, codec in _MARKS:
            if data.startswith(mark):
                return cls(codec, mark)
        return next((cls(codec) for start, codec in _UNMARKED if start.match(data)), cls())

    def decode(self, data: bytes) -> str:
        """Bytes that are not text come back as lone surrogates, which `encode` turns into those bytes."""
        try:
            return data[len(self.mark) :].decode(self.codec, self._errors)
        except UnicodeDecodeError as error:
            place = error.start + len(self.mark)
            raise BadInput(f"it starts as {self.codec.upper()}, but is damaged at byte {place}") from None

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec, self._errors)

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"
