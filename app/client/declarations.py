"""Finds the `[[claims]]` that a client looks for. It does so itself, so that a reply's words stay with it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...models.claims.declared import Declared, declared_from
from ...models.limits import MAX_SETTINGS_BYTES
from ..hook.fast.folder import home, setting
from .harmless import harmless

Claims = str | os.PathLike[str] | Sequence[Mapping[str, object]]


def declared_by(claims: Claims | None) -> Declared:
    """From tables, a TOML file or, with None, this machine's configuration."""
    if claims is None:
        claims = setting("CONFIG") or Path(home(), "config.toml")
        if isinstance(claims, Path) and not os.path.lexists(claims):
            return ()
    if isinstance(claims, str | os.PathLike):
        with harmless(f"read the claims in {claims}"):
            return declared_from(_tables_in(Path(claims).expanduser()))
    else:
        with harmless("read the claims"):
            return declared_from(claims)
    return ()


def _tables_in(path: Path) -> object:
    import tomllib  # Most clients have no such file.

    with path.open("rb") as file:
        content = file.read(MAX_SETTINGS_BYTES + 1)
    if len(content) > MAX_SETTINGS_BYTES:
        raise ValueError(f"the limit is {MAX_SETTINGS_BYTES:,} bytes")
    return tomllib.loads(content.decode("utf-8-sig")).get("claims", [])
