"""Adopting a rule, and starting and stopping its trial. A rule is only logged: no workspace is written."""

from collections.abc import Generator, Mapping
from contextlib import contextmanager

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ...models.errors import BadInput, Refused
from ...models.hypotheses.hypothesis import Hypothesis
from ...models.report import quotes_logs
from ...models.rules.block import clean_rule
from ..http.access import Caller, Reader, Reviewer
from ..http.bodies import Text
from ..http.errors import status_of
from ..services import rules
from ..services.discovery.adoption import put_in_force
from ..services.trials import lifecycle, status
from .render import url
from .replies import Form, page_router, show
from .rules import rule
from .slow import workspace_of
from .view import Viewing, filters_from

router = page_router()


@contextmanager
def viewing(request: Request, caller: Caller) -> Generator[Viewing]:
    """What the page that sent a form may see, with every decision folded."""
    filters = filters_from(dict(request.query_params))
    filters.agent = caller.narrow(filters.agent)
    caller.app.pipeline.fold_decisions()
    with caller.app.reading() as snapshot:
        yield Viewing(snapshot, filters, caller.app.now(), bound=caller.agent is not None)


@router.get("/rules/{name}")
def one_rule(request: Request, caller: Reader, name: Text) -> Response:
    return show(request, caller, "rule", lambda view: rule(view, caller, name))


@router.post("/rules/{name}")
def act_on_rule(request: Request, caller: Reviewer, _reader: Reader, name: Text, form: Form) -> Response:
    with viewing(request, caller) as view:
        agent, hypothesis = view.agent, view.hypothesis(name)
    try:
        match action := form.get("do"):
            case "adopt":
                _adopt(caller, hypothesis, clean_rule(form.get("rule", "")))
            case "trial":
                start_trial(caller, name, form)
            case "keep" | "drop":
                _stop_trial(caller, name, form.get("trial", ""), keep=action == "keep")
            case _:
                raise BadInput("choose whether to adopt the rule or to try it")
    except (BadInput, Refused) as error:
        kept = {"form": form, "error": str(error)}
        return show(request, caller, "rule", lambda view: rule(view, caller, name) | kept, status_of(error))
    return RedirectResponse(url("rules", name, agent=agent, done=action), 303)


def _adopt(caller: Caller, hypothesis: Hypothesis, text: str) -> None:
    if quotes_logs(hypothesis.id):  # A discovery needs no finding first.
        put_in_force(caller.app, hypothesis, text, None)
    else:
        rules.adopt(caller.app, hypothesis.id, text, None)


def start_trial(caller: Caller, name: str, form: Mapping[str, str]) -> None:
    text, move, workspace = form.get("rule", ""), "move" in form, workspace_of(caller)
    if workspace is not None:  # It reads whether a file holds the rule, where no coin could withhold it.
        lifecycle.start(caller.app, name, text, workspace=workspace, move=move, dry_run=True, estimate=False)
    lifecycle.start(caller.app, name, text, move=move, estimate=False, by=caller.name, by_agent=caller.agent)


def _stop_trial(caller: Caller, name: str, shown: str, *, keep: bool) -> None:
    caller.require_person("stops a trial")
    with caller.app.reading() as snapshot:
        latest = status.trial_named(snapshot, name)
    if latest.id != shown or latest.stop:
        raise Refused("someone else has stopped that trial since this page was drawn; look at it again")
    lifecycle.stop(caller.app, latest.id, "adopted" if keep else "dropped", by=caller.name)
