"""What Prometheus scrapes."""

from fastapi import APIRouter, Response

from ...services.store.metrics import MEDIA_TYPE, exposition
from ..access import Reader

PATH = "/metrics"

router = APIRouter()


@router.get(PATH, response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def show_metrics(caller: Reader) -> Response:
    """Tools, hypotheses and lag, in Prometheus's text format."""
    service = caller.service
    # The ends are those of the last check, so that a lost broker cannot hold up a scrape.
    ends = service.log_ends if service.problem is None else None
    return Response(exposition(caller.app, ends, caller.agent), media_type=MEDIA_TYPE)
