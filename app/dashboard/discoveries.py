"""Recurring trouble: the list, one discovery with its calls, and adopting it. No workspace is written."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ...models.errors import BadInput, NotFound, Refused
from ...models.rules.block import clean_rule
from ...models.text.json_object import Json
from ...projections import hypothesis_store
from ...projections.queries import browsing, facts
from ...projections.queries.recent_calls import Scope
from ..http.access import Caller, Reader, Reviewer
from ..http.bodies import Text
from ..http.errors import status_of
from ..services.discovery import adoption
from ..services.discovery.listing import Discovered, adoptions
from ..services.trials import lifecycle as trials
from .attention import assessed
from .render import url
from .replies import Form, page_router, show
from .rule_forms import start_trial, viewing
from .rules import may_start_trials
from .view import Viewing

_LISTED, _CALLS = 25, 20
router = page_router()


def _with_adoptions(view: Viewing, found: Discovered) -> list[Json]:
    """As they are now, and only those that the reader may open."""
    visible = [each for each in hypothesis_store.hypotheses(*view.snapshot) if view.covers(each.terms)]
    adopted = adoptions(visible, view.agent)
    return [{**each, "adopted": adopted.get(each["id"])} for each in found.discoveries]


def discoveries(view: Viewing, caller: Caller) -> Json:
    if not browsing.agents(*view.snapshot, view.agent):
        return {"worked": None}
    result = assessed(view, caller)
    found = result.value and result.value.discovered
    listed = found and view.page_of(_with_adoptions(view, found), _LISTED)
    return {"worked": result, "found": found, "listed": listed}


def discovery(view: Viewing, caller: Caller, name: str) -> Json:
    result = assessed(view, caller)
    if result.value is None:
        return {"worked": result, "d": None}
    found = result.value.discovered
    if (chosen := next((each for each in _with_adoptions(view, found) if each["id"] == name), None)) is None:
        raise NotFound(f"there is no discovery {name[:80]!r} in {found.extent}")
    page = view.page_of(found.latest_calls[name], _CALLS)
    events = facts.events(*view.snapshot, page["rows"])
    return {
        "worked": result,
        "d": chosen,
        "calls": page | {"rows": [events[key] for key in page["rows"] if key in events]},
        "form": {"rule": chosen["rule"] or ""},
        "may_try": may_start_trials(caller),
    }


@router.get("/discoveries/{name}")
def one_discovery(request: Request, caller: Reader, name: Text) -> Response:
    return show(request, caller, "discovery", lambda view: discovery(view, caller, name))


@router.post("/discoveries/{name}")
def adopt(request: Request, caller: Reviewer, _reader: Reader, name: Text, form: Form) -> Response:
    with viewing(request, caller) as view:
        agent, shown = view.agent, assessed(view, caller).value
    action, adopted = form.get("do"), None
    try:
        if action not in ("track", "adopt", "trial"):
            raise BadInput("choose whether to adopt the rule, try it, or only track the trouble")
        text = None if action == "track" else clean_rule(form.get("rule", ""))
        if action == "trial" and caller.agent is not None:
            trials.check_agents_may_start(caller.app)
        adopted = adoption.adopt(
            caller.app,
            name,
            Scope(agent),
            rule=text if action == "adopt" else None,
            by=caller.name,
            found=shown and shown.discovered,
        )["id"]
        if action == "trial":
            start_trial(caller, adopted, form)
    except (BadInput, Refused) as error:
        cause = f"it is tracked now, but its trial did not start: {error}" if adopted else str(error)
        kept = {"form": form, "error": cause}
        return show(
            request, caller, "discovery", lambda view: discovery(view, caller, name) | kept, status_of(error)
        )
    return RedirectResponse(url("rules", adopted, agent=agent, done=action), 303)
