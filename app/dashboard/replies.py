"""Turns a page's figures, or an error, into a reply with the headers that keep it safe."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from ...models.errors import BadInput, ProbandaError
from ...models.limits import MAX_JSON_BODY_BYTES
from ...models.text.digests import fingerprint
from ...models.text.json import storable
from ...models.text.json_object import Json
from ...projections.db import generations
from ...projections.queries import browsing
from ..http.access import Caller, token_cookie
from ..http.bodies import read_body
from ..http.errors import Forbidden, Unauthenticated, status_of
from ..services.store import retention
from ..wiring import Snapshot
from .render import render
from .view import Filters, Viewing, filters_from

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
}
_AGENTS_SUGGESTED = 500


def reply(
    request: Request, template: str, values: Json, status: int = 200, caller: Caller | None = None
) -> HTMLResponse:
    def here(**changes: object) -> str:
        """This page with other filters. They start a list afresh, unless they name a place in it."""
        fresh = dict.fromkeys(("page", "before", "done", "event", "start", "end"))
        query = {**request.query_params, **fresh, **changes}
        return "?" + urlencode({name: value for name, value in query.items() if value not in (None, "")})

    frame: Json = {
        "page": template,
        "here": here,
        "signed_in": token_cookie(request) in request.cookies,
        "reader": caller,
        "bound_agent": caller and caller.agent,
        "may_review": caller and "review" in caller.scopes,
        "filters": Filters(),
        "known_agents": [],
        "pulse": None,
        "replay_due": False,
        "expired_note": None,
        "error": None,
    }
    return HTMLResponse(render(template, frame | values), status, _HEADERS)


def pulse_of(snapshot: Snapshot) -> str:
    """Tells that something changed, and not how much."""
    return fingerprint(repr(browsing.pulse(*snapshot)))


def show(
    request: Request,
    caller: Caller,
    template: str,
    figures: Callable[[Viewing], Json],
    status: int = 200,
    filters: Filters | None = None,
) -> HTMLResponse:
    """All of a page comes from one snapshot."""
    filters = filters or filters_from(dict(request.query_params))
    filters.agent = caller.narrow(filters.agent)
    with caller.app.reading() as snapshot:
        values = figures(Viewing(snapshot, filters, caller.app.now(), bound=caller.agent is not None))
        agents = [each.agent for each in browsing.agents(*snapshot, caller.agent)[:_AGENTS_SUGGESTED]]
        replay_due = generations.live(snapshot.connection).replay_is_due
        values.setdefault("expired_note", retention.note(snapshot))
        pulse = pulse_of(snapshot) if request.method == "GET" else None
    frame = {"filters": filters, "known_agents": agents, "pulse": pulse, "replay_due": replay_due}
    return reply(request, template, frame | values, status, caller)


def _way_back(request: Request) -> str:
    """The page that was asked for, or whose form was sent. Signing in checks that it is ours."""
    try:
        page = urlsplit(request.headers.get("referer", "/") if request.method == "POST" else str(request.url))
    except ValueError:
        return "/"
    return f"{page.path}?{page.query}".rstrip("?")


class _PageRoute(APIRoute):
    """A person gets an error as a page, where a program gets JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except Unauthenticated as error:
                tried = request.method == "POST" or token_cookie(request) in request.cookies
                unsent = ". Nothing was saved: sign in, and send the form again" * (request.method == "POST")
                values = {"error": f"{error}{unsent}" if tried else None, "back": _way_back(request)}
                page = reply(request, "sign_in", values, 401)
                page.headers["www-authenticate"] = "Bearer"
                page.delete_cookie(token_cookie(request))
                return page
            except ProbandaError as error:
                status = status_of(error)
                return reply(request, "error", {"error": storable(str(error)), "status": status}, status)

        return explained


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)


async def _form(request: Request) -> dict[str, str]:
    """The server has refused a foreign Origin already. A form must also prove that it has ours."""
    site = request.headers.get("sec-fetch-site", "same-origin")
    if "origin" not in request.headers or site != "same-origin":
        raise Forbidden("this form can only be sent from the dashboard's own pages")
    try:
        pairs = parse_qsl((await read_body(request, MAX_JSON_BODY_BYTES)).decode(), keep_blank_values=True)
    except ValueError:
        raise BadInput("the form is not valid UTF-8") from None
    return {name: storable(value).replace("\r\n", "\n") for name, value in pairs}


Form = Annotated[dict[str, str], Depends(_form)]
