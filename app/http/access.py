"""Who is calling, and what they may do. A route takes a `Publisher`, a `Reader` or a `Reviewer`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ...models.errors import BadInput, Unavailable
from ..services.store import tokens
from ..services.store.tokens import SCOPES, Scope
from ..wiring import Probanda
from .errors import Forbidden, Unauthenticated
from .service import Served, Service

TOKEN_COOKIE = "probanda_token"

_PROXIED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_bearer = HTTPBearer(auto_error=False, scheme_name="token", description="From `probanda token create`.")


@dataclass(frozen=True)
class Caller:
    service: Service
    scopes: frozenset[str] = frozenset(SCOPES)
    agent: str | None = None
    """The one agent that its token is bound to."""
    name: str | None = None
    """For the record of a review. None: the owner, on loopback with no token."""

    @property
    def app(self) -> Probanda:
        return self.service.app

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            raise Forbidden(f"this token lacks the scope {scope}")

    def require_person(self, deed: str) -> None:
        if self.agent is not None:
            raise Forbidden(f"only a person {deed}, and this token is an agent's")

    def narrow(self, agent: str | None) -> str | None:
        """The agent to act as or read about. None, for all agents, only if the caller is not bound."""
        if self.agent is not None and agent not in (None, self.agent):
            raise Forbidden(f"this token is only for the agent {self.agent}")
        return self.agent or agent

    def one_agent(self, agent: str | None) -> str:
        if (agent := self.narrow(agent)) is None:
            raise BadInput("agent: missing")
        return agent


def token_cookie(request: Request) -> str:
    """A browser keeps one set of cookies for all ports of a host, so each server names its own."""
    port = re.search(r":([0-9]{1,5})$", request.headers.get("host", ""))
    return f"{TOKEN_COOKIE}_{port[1]}" if port else TOKEN_COOKIE


def caller_with(service: Service, secret: str | None) -> Caller:
    if secret is None:
        if service.require_tokens:
            raise Unauthenticated("this server needs a token: send `Authorization: Bearer TOKEN`")
        return Caller(service)
    try:
        token = tokens.check(service.readable(), secret)
    except Unavailable:  # Its message names hosts, and this caller is not known yet.
        raise Unavailable("the store cannot be used right now; the server's log says why") from None
    if token is None:
        raise Unauthenticated("the token is unknown, revoked or expired")
    name = token.agent or token.name or f"token {token.id}"
    return Caller(service, frozenset(token.scopes.split()), token.agent, name)


def identify(
    request: Request,
    service: Served,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Caller:
    """A token that is sent always counts, also where none is needed."""
    if bearer is None and "authorization" in request.headers:
        raise Unauthenticated("expected `Authorization: Bearer TOKEN`")
    secret = bearer.credentials if bearer else request.cookies.get(token_cookie(request)) or None
    if secret is None and any(header in request.headers for header in _PROXIED):
        raise Unauthenticated("a request that comes through a proxy needs a token")
    return caller_with(service, secret)


def needs(scope: Scope) -> Callable[[Caller], Caller]:
    def allowed(caller: Annotated[Caller, Depends(identify)]) -> Caller:
        caller.require(scope)
        if scope == "read":
            caller.service.readable()
        else:
            caller.service.writable()
        return caller

    return allowed


Publisher = Annotated[Caller, Depends(needs("publish"))]
Reader = Annotated[Caller, Depends(needs("read"))]
Reviewer = Annotated[Caller, Depends(needs("review"))]
