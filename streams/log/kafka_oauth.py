"""Tokens for OAUTHBEARER: from a file that something else renews, or by the client credentials grant."""

# pyright: reportMissingTypeStubs=false

import asyncio
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from aiokafka.abc import AbstractTokenProvider
from pydantic import BaseModel, ValidationError

_TOKEN = re.compile(r"[\w.~+/-]+=*", re.ASCII)
_MAX_TOKEN_BYTES = 64 * 1024
_TIMEOUT_SECONDS = 10


class NoToken(ConnectionError):
    """A connection's error, so that aiokafka tries again and a running worker outlasts the cause."""


class _Grant(BaseModel):
    access_token: str
    expires_in: float = 0


@dataclass
class OAuthTokens(AbstractTokenProvider):
    file: str | None = None
    url: str | None = None
    client: tuple[str, str] = field(default=("", ""), repr=False)
    """Its id and secret."""
    scope: str | None = None
    sasl_extensions: Mapping[str, str] = field(default_factory=dict[str, str])
    _granted: tuple[str, float] = field(default=("", 0), repr=False)
    """The last token, and when to ask for the next."""

    def extensions(self) -> dict[str, str]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return dict(self.sasl_extensions)

    async def token(self) -> str:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Asked for each new connection."""
        token = await asyncio.to_thread(self._read if self.file else self._request)
        if len(token) > _MAX_TOKEN_BYTES or not _TOKEN.fullmatch(token):
            raise NoToken(f"{self.file or 'the reply of the token endpoint'} holds no bearer token")
        return token

    def _read(self) -> str:
        try:
            with Path(self.file or "").open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(2 * _MAX_TOKEN_BYTES).strip()
        except OSError as error:
            raise NoToken(f"cannot read the token in {self.file}: {error.strerror}") from None

    def _request(self) -> str:
        token, renew_at = self._granted
        if time.monotonic() < renew_at:
            return token
        form = {"grant_type": "client_credentials", **({"scope": self.scope} if self.scope else {})}
        try:
            reply = httpx.post(self.url or "", data=form, auth=self.client, timeout=_TIMEOUT_SECONDS)
            grant = _Grant.model_validate_json(reply.raise_for_status().content)
        except httpx.HTTPStatusError as error:
            raise NoToken(f"the token endpoint answered {error.response.status_code}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NoToken(f"the token endpoint is unreachable: {type(error).__name__}") from None
        except ValidationError:
            raise NoToken("the reply of the token endpoint holds no bearer token") from None
        self._granted = grant.access_token, time.monotonic() + grant.expires_in / 2
        return grant.access_token
