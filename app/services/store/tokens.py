"""Creating, listing, revoking and checking access tokens. Only a token's SHA-256 digest is stored.

A change goes to the table first, so that it holds at once even while the log is unreachable. Then it is
logged, so that it holds in a rebuilt database too.
"""

import hmac
import re
import secrets
from collections.abc import Collection
from typing import Literal, get_args

from ....models.errors import BadInput, NotFound, ProbandaError, Unavailable
from ....models.limits import MAX_NAME_CHARS
from ....models.text.digests import sha256
from ....models.text.json import storable
from ....models.text.json_object import Json
from ....models.text.times import DAY, format_time
from ....projections.db import generations, tokens
from ....projections.db.tokens import Token
from ....projections.decisions import decision_rows
from ...wiring import Probanda
from ..hypotheses.descriptions import time_or_null

Scope = Literal["publish", "read", "review"]
SCOPES: tuple[Scope, ...] = get_args(Scope)

# The prefix lets secret scanners find a leaked one. The first group is the id.
_SPELLING = re.compile(r"pbt_([0-9a-f]{12})_[0-9a-f]{64}")
_LONGEST_LIFE_DAYS = 36_500
_LATER = "A server logs it as soon as it can."


def create(
    app: Probanda,
    scopes: Collection[str],
    agent: str | None = None,
    name: str | None = None,
    lifetime_ms: int | None = None,
) -> Json:
    """The reply's `token` is the only copy of the secret."""
    if not scopes or not set(scopes) <= set(SCOPES):
        raise BadInput(f"scope: expected one or more of {', '.join(SCOPES)}")
    if lifetime_ms is not None and not 0 < lifetime_ms <= _LONGEST_LIFE_DAYS * DAY:
        raise BadInput(f"expires: expected a span of more than 0, and up to {_LONGEST_LIFE_DAYS}d")
    token_id, now = secrets.token_hex(6), app.now()
    secret = f"pbt_{token_id}_{secrets.token_hex(32)}"
    token = Token(
        id=token_id,
        digest=_digest(secret),
        name=_name("name", name),
        scopes=" ".join(scope for scope in SCOPES if scope in scopes),
        agent=_name("agent", agent),
        created_at=now,
        expires_at=None if lifetime_ms is None else now + lifetime_ms,
        revoked_at=None,
    )
    with app.pipeline.database.write() as connection:
        tokens.add(connection, token)
    reply = {**_described(token, now), "token": secret}
    try:
        log_changes(app)
    except ProbandaError as error:
        reply["warnings"] = [f"The token works, but is not in the log yet. {_LATER} Cause: {error}"]
    return reply


def listing(app: Probanda) -> list[Json]:
    with app.pipeline.database.read() as connection:
        return [_described(token, app.now()) for token in tokens.read_all(connection)]


def revoke(app: Probanda, token_id: str) -> Json:
    """By its id, or by the token itself."""
    token_id = whole[1] if (whole := _SPELLING.fullmatch(token_id)) else storable(token_id)
    with app.pipeline.database.write() as connection:
        tokens.revoke(connection, token_id, app.now())
        token = tokens.find(connection, token_id)
    if token is None:
        raise NotFound(f"there is no token {token_id[:16]!r}; `probanda token list` shows them")
    try:
        log_changes(app)
    except ProbandaError as error:
        raise Unavailable(
            f"{token.id} no longer works, but its revocation is not in the log yet, so a rebuilt database "
            f"would not know of it. {_LATER} To be sure, repeat this command. Cause: {error}"
        ) from None
    return _described(token, app.now())


def log_changes(app: Probanda) -> None:
    """Also those made during an outage, or by a release that logged none."""
    with app.reading(partial=True) as snapshot:
        missing = tokens.unlogged(*snapshot, decision_rows)
    if missing:
        app.pipeline.decide(missing)


def check(app: Probanda, secret: str) -> Token | None:
    """None unless it is known, and neither revoked nor expired."""
    if not (spelled := _SPELLING.fullmatch(secret)):
        return None
    with app.pipeline.database.read() as connection:
        if (token := tokens.find(connection, spelled[1])) is None:
            generations.live(connection)  # Tables that are still to be filled from the log cannot tell.
    if token is None or not hmac.compare_digest(token.digest, _digest(secret)):
        return None
    return token if _state(token, app.now()) == "active" else None


def _digest(secret: str) -> str:
    """256 random bits need no slow hash."""
    return "sha256:" + sha256(secret)


def _name(field: str, text: str | None) -> str | None:
    if text is not None and not 1 <= len(text := storable(text)) <= MAX_NAME_CHARS:
        raise BadInput(f"{field}: expected 1 to {MAX_NAME_CHARS} characters")
    return text


def _state(token: Token, now: int) -> str:
    if token.revoked_at is not None:
        return "revoked"
    return "expired" if token.expires_at is not None and token.expires_at <= now else "active"


def _described(token: Token, now: int) -> Json:
    return {
        "id": token.id,
        "name": token.name,
        "scopes": token.scopes.split(),
        "agent": token.agent,
        "state": _state(token, now),
        "createdAt": format_time(token.created_at),
        "expiresAt": time_or_null(token.expires_at),
    }
