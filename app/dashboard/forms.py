"""Reviewing, previewing and adding. Nothing here writes a workspace's file."""

from typing import cast, get_args

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ...models.errors import BadInput, Refused
from ...models.hypotheses.hypothesis import Action
from ...models.hypotheses.proposals import Proposal, moment
from ...models.text.json_object import Json
from ...models.text.times import format_time
from ...projections.queries import browsing
from ..http.access import Caller, Reader, Reviewer
from ..http.bodies import Text
from ..http.errors import status_of
from ..services import analysis
from ..services.hypotheses import lifecycle
from .hypothesis import hypothesis_page
from .render import url
from .replies import Form, page_router, show
from .terms import kind_forms, proposal_of
from .view import Filters, Viewing

PREVIEW_EVENTS = 10_000
router = page_router()


@router.post("/hypotheses/{name}")
def review(request: Request, caller: Reviewer, _reader: Reader, name: Text, form: Form) -> Response:
    app, action = caller.app, cast(Action, form.get("action"))
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        view = Viewing(snapshot, Filters(agent=caller.agent), app.now(), bound=caller.agent is not None)
        seen = view.hypothesis(name)
    try:
        if action not in get_args(Action):
            raise BadInput("choose a verdict")
        if form.get("version") != str(seen.version):
            raise Refused(f"another review came first, and it is now {seen.stage}; look at it again")
        lifecycle.review(
            app,
            seen.id,
            action,
            changes=_in_scope(caller, proposal_of(form, seen.terms)) if action == "refine" else None,
            rule=(form.get("rule", "").strip() or None) if action == "confirm" else None,
            resolution=form.get("resolution", "").strip(),
            by=caller.name,
        )
    except (BadInput, Refused) as error:
        kept = {"form": form, "error": str(error)}
        return show(
            request, caller, "hypothesis", lambda view: hypothesis_page(view, name) | kept, status_of(error)
        )
    return RedirectResponse(url("hypotheses", seen.id, done=action), 303)


def _in_scope(caller: Caller, proposal: Proposal) -> Proposal:
    return proposal.model_copy(update={"agent": caller.narrow(proposal.agent)})


@router.get("/new")
def new_hypothesis(request: Request, caller: Reader) -> Response:
    return _new_page(request, caller, dict(request.query_params))


def _new_page(
    request: Request, caller: Caller, form: dict[str, str], status: int = 200, **more: object
) -> Response:
    values = {"form": form, "kinds": kind_forms(), "preview": None, "pulse": None, **more}
    values["defaults"] = caller.app.config.hypotheses
    return show(request, caller, "new", lambda _: values, status)


@router.post("/new")
def preview_or_add(request: Request, caller: Reader, form: Form) -> Response:
    try:
        proposal = _in_scope(caller, proposal_of(form))
        if form.get("do") != "add":
            preview = _preview(caller, proposal, whole=form.get("do") == "preview-all")
            return _new_page(request, caller, form, preview=preview)
        caller.require("review")
        [added] = lifecycle.add(caller.service.writable(), [proposal], caller.name)
    except (BadInput, Refused) as error:
        return _new_page(request, caller, form, status_of(error), error=str(error))
    done = "add-similar" if "hint" in added else "add"
    return RedirectResponse(url("hypotheses", added["id"], done=done), 303)


def _preview(caller: Caller, proposal: Proposal, whole: bool) -> Json:
    """A backtest reads every event in its range, so a preview keeps to the newest unless asked for all."""
    app = caller.app
    since = moment(proposal.since or "all", app.now(), "since")
    with app.reading() as snapshot:
        cut = None if whole else browsing.start_of_newest(*snapshot, proposal.agent, PREVIEW_EVENTS)
    shortened = cut is not None and cut > (since or 0)
    if cut is not None and shortened:
        proposal = proposal.model_copy(update={"since": format_time(cut)})
    return {**analysis.backtests(app, [proposal])[0], "shortened": shortened}
