"""A small file as one text, however an editor saved it."""

from pathlib import Path

from ...models.errors import BadInput
from ...models.text.encodings import decode

_NOT_TEXT = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


def whole_text(path: Path, limit: int) -> str:
    """Every line ends in `\\n`. Bytes that are not text come back as lone surrogates. It may be a pipe."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit:,} bytes")
    if data.startswith(_NOT_TEXT):
        raise BadInput(f"{path} is a workbook or an archive; save or unpack it as text first")
    try:
        text = decode(data)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
