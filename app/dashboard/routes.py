"""The dashboard's addresses."""

from collections.abc import Callable

from fastapi import Request, Response
from fastapi.responses import FileResponse, PlainTextResponse

from ...models.errors import NotFound
from ...models.text.json_object import Json
from ..http.access import Caller, Reader
from ..http.bodies import Text
from ..http.errors import Forbidden
from ..services.store.status import status
from . import (
    activity,
    causes,
    discoveries,
    forms,
    overview,
    rule_forms,
    rules,
    sessions,
    sign_in,
    studies,
    timeline,
    tools,
)
from .collisions import collisions
from .hypothesis import hypothesis_page
from .render import STATIC
from .replies import page_router, pulse_of, reply, show
from .view import Viewing

_FROM_THE_STORE: dict[str, tuple[str, Callable[[Viewing], Json]]] = {
    "/hypotheses": ("hypotheses", overview.hypotheses),
    "/agents": ("agents", overview.agents),
    "/sessions": ("sessions", sessions.sessions),
    "/measured": ("measured", sessions.measured),
    "/session": ("session", timeline.session),
    "/tools": ("tools", tools.tools),
    "/failures": ("failures", causes.failures),
    "/collisions": ("collisions", collisions),
    "/asks": ("asks", activity.asks),
    "/experiments": ("experiments", studies.experiments),
    "/study": ("study", studies.study),
}
# These also need the server: its configuration, its workspace or its background work.
_FROM_THE_SERVER: dict[str, tuple[str, Callable[[Viewing, Caller], Json]]] = {
    "/": ("overview", overview.overview),
    "/discoveries": ("discoveries", discoveries.discoveries),
    "/rules": ("rules", rules.rules),
    "/reflections": ("reflections", activity.reflections),
}
PAGES = {**_FROM_THE_SERVER, **_FROM_THE_STORE}
# Stated here, as Windows takes these from a registry that other programs change.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml", ".txt": "text/plain"}
_FILES = {path.relative_to(STATIC).as_posix(): path for path in STATIC.rglob("*") if path.suffix in _TYPES}

router = page_router()
router.include_router(forms.router)
router.include_router(discoveries.router)
router.include_router(rule_forms.router)
router.include_router(sign_in.router)


def _add_page(path: str, template: str, figures: Callable[[Viewing, Caller], Json]) -> None:
    @router.get(path, name=f"{template}_page")
    def _(request: Request, caller: Reader) -> Response:
        return show(request, caller, template, lambda view: figures(view, caller))


def _add_plain_page(path: str, template: str, figures: Callable[[Viewing], Json]) -> None:
    _add_page(path, template, lambda view, _: figures(view))


for _path, _page in _FROM_THE_SERVER.items():
    _add_page(_path, *_page)
for _path, _plain in _FROM_THE_STORE.items():
    _add_plain_page(_path, *_plain)


@router.get("/hypotheses/{name}")
def one_hypothesis(request: Request, caller: Reader, name: Text) -> Response:
    return show(request, caller, "hypothesis", lambda view: hypothesis_page(view, name))


@router.get("/pipeline")
def pipeline(request: Request, caller: Reader) -> Response:
    """A page of its own, which the overview borrows from, so that a lost broker cannot hold that up."""
    if caller.agent is not None:
        raise Forbidden(f"this token is only for the agent {caller.agent}, and the pipeline serves them all")
    problem = caller.service.problem
    health = {"problems": [problem], "partitions": None} if problem else status(caller.app, serving=True)
    return reply(request, "pipeline", {"health": health, "now": caller.app.now()}, caller=caller)


@router.get("/pulse")
def pulse(caller: Reader) -> Response:
    with caller.app.reading() as snapshot:
        return PlainTextResponse(pulse_of(snapshot))


@router.get("/static/{name:path}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise NotFound("there is no such file")
    headers = {"cache-control": "max-age=300"}
    return FileResponse(_FILES[name], media_type=_TYPES[_FILES[name].suffix], headers=headers)
