"""Reviewing, previewing and adding. Nothing here writes a workspace's file."""

from collections.abc import Mapping
from typing import cast, get_args
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ...models.errors import BadInput, Refused
from ...models.hypotheses.hypothesis import Action, Hypothesis
from ...models.hypotheses.proposals import Proposal
from ...models.probes.registry import KINDS
from ...models.rules.block import clean_rule
from ...models.text.json import storable
from ...models.text.json_object import Json
from ..http.access import Caller, Reader, Reviewer
from ..http.bodies import Text
from ..http.errors import status_of
from ..services import rules
from ..services.hypotheses import lifecycle
from . import term_words
from .hypothesis import hypothesis_page
from .previews import preview_of, worth_waiting
from .render import url
from .replies import Form, page_router, show
from .terms import first_fields, parameter_forms, proposal_of
from .view import Filters, Viewing

_PREVIEWS = "preview", "preview-all"
_LONGEST_ADDRESS = 4000  # Proxies refuse one of 8 kB, and it is sent again as the referrer.
router = page_router()


@router.post("/hypotheses/{name}")
def review(request: Request, caller: Reviewer, _reader: Reader, name: Text, form: Form) -> Response:
    app = caller.app
    app.pipeline.fold_decisions()
    with app.reading() as snapshot:
        view = Viewing(snapshot, Filters(agent=caller.agent), app.now(), bound=caller.agent is not None)
        seen = view.hypothesis(name)

    def again(status: int, **more: object) -> Response:
        return show(request, caller, "hypothesis", lambda v: hypothesis_page(v, name, form) | more, status)

    try:
        if form.get("version") != str(seen.version):
            raise Refused("another review came first, so nothing of yours was logged")
        if form.get("do") in _PREVIEWS:
            changes = _in_scope(caller, proposal_of(form, seen.terms))
            changes = changes.model_copy(update={"agent": changes.agent or seen.terms.agent})
            return again(200, preview=preview_of(app, changes, whole=form["do"] != "preview", like=seen.id))
        _log_review(caller, seen, form)
    except (BadInput, Refused) as error:
        return again(status_of(error), error=str(error))
    return RedirectResponse(url("hypotheses", seen.id, done=form["action"]), 303)


def _log_review(caller: Caller, seen: Hypothesis, form: Mapping[str, str]) -> None:
    app, action, rule = caller.app, form.get("action"), form.get("rule", "").strip()
    if action not in ("rule", *get_args(Action)):
        raise BadInput("choose a verdict")
    adopts = action == "rule" or (action == "refute" and bool(rule))
    if adopts:
        clean_rule(rule)  # A bad rule must stop the verdict too.
    if action != "rule":
        lifecycle.review(
            app,
            seen.id,
            cast(Action, action),
            changes=_in_scope(caller, proposal_of(form, seen.terms)) if action == "refine" else None,
            rule=(rule or None) if action == "confirm" else None,
            resolution=form.get("resolution", "").strip(),
            by=caller.name,
            expects=seen.version,
            wait=action != "refine" or worth_waiting(app, seen.terms.agent),
        )
    if adopts:
        rules.adopt(app, seen.id, rule, None)


def _in_scope(caller: Caller, proposal: Proposal) -> Proposal:
    return proposal.model_copy(update={"agent": caller.narrow(proposal.agent)})


@router.get("/new")
def new_hypothesis(request: Request, caller: Reader) -> Response:
    """A preview has an address, so that Back returns to it and a link shares it."""
    form = {name: storable(value) for name, value in request.query_params.items()}
    if form.get("do") == "preview-all" and request.headers.get("sec-fetch-site", "").endswith("-site"):
        form["do"] = "preview"  # Another site's page must not start a read of everything.
    return _new_page(request, caller, form)


@router.post("/new")
def preview_or_add(request: Request, caller: Reader, form: Form) -> Response:
    if form.get("do") != "add":
        form = {"do": "preview"} | form
        address = _preview_address(form)
        if len(address) > _LONGEST_ADDRESS:
            return _new_page(request, caller, form)
        return RedirectResponse(f"{address}#preview", 303)
    caller.require("review")
    try:
        proposal = _in_scope(caller, proposal_of(_filled(caller, form)))
        wait = worth_waiting(caller.app, proposal.agent)
        [added] = lifecycle.add(caller.service.writable(), [proposal], caller.name, wait=wait)
    except (BadInput, Refused) as error:
        return _new_page(request, caller, form, error)
    done = "add-similar" if "hint" in added else "add"
    return RedirectResponse(url("hypotheses", added["id"], done=done), 303)


def _preview_address(form: Mapping[str, str]) -> str:
    """Blank fields stay out, but for the bound, which a new form would fill in."""
    kept = {name: text for name, text in form.items() if text or name == "bound"}
    return f"/new?{urlencode(kept)}"


def _filled(caller: Caller, form: Mapping[str, str]) -> dict[str, str]:
    return first_fields(form.get("kind") or next(iter(KINDS)), caller.app.config.hypotheses) | dict(form)


def _new_page(
    request: Request, caller: Caller, form: Mapping[str, str], error: BadInput | Refused | None = None
) -> Response:
    preview = None
    try:
        form = _filled(caller, form)
        if error is None and form.get("do") in _PREVIEWS:
            proposal = _in_scope(caller, proposal_of(form))
            preview = preview_of(caller.app, proposal, whole=form["do"] == "preview-all")
    except (BadInput, Refused) as found:
        error = found
    if form.get("kind") not in KINDS:
        form = _filled(caller, {name: text for name, text in form.items() if name != "kind"})
    kind = form["kind"]
    common = {name: form.get(name) for name in ("statement", "prediction", "agent", "labels")}
    values: Json = {
        "form": form,
        "kinds": {each: url("new", kind=each, **common) for each in KINDS},
        "about_kind": term_words.KINDS.get(kind),
        "measure": f"{KINDS[kind].unit} that {KINDS[kind].hit}",
        "parameters": parameter_forms(kind, form),
        "preview": preview,
        "error": error and str(error),
        "pulse": None,
    }
    filters = Filters(agent=form.get("agent", "").strip()[:4096] or None)
    return show(request, caller, "new", lambda _: values, status_of(error) if error else 200, filters)
