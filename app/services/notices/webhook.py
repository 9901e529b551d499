"""Posts the notices for reviewers, such as fleet findings, to a URL: each at least once."""

import hashlib
import hmac
from dataclasses import dataclass, field

import httpx
import orjson

from ....models.backoff import pause_after
from ....models.decisions import NoticeDelivered
from ....models.errors import BadInput, Unavailable
from ....models.text.digests import fingerprint
from ....models.text.json_object import Json
from ....models.text.times import MINUTE, SECOND
from ...http.guard import is_loopback
from ...wiring import Probanda
from . import inbox

_TIMEOUT_SECONDS = 10
_LONGEST_PAUSE_MS = 10 * MINUTE


@dataclass
class Webhook:
    url: str = field(repr=False)
    """Often a secret itself, so no message holds more of it than the host."""
    secret: str | None = field(default=None, repr=False)
    _retries: dict[str, tuple[int, float, str]] = field(default_factory=dict[str, tuple[int, float, str]])
    """For each notice that failed: how often, when it is due again, and why."""

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.url)
            usable = url.scheme in ("http", "https") and url.host
        except (httpx.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise BadInput("the webhook: expected a URL that starts with http:// or https://")

    def deliver(self, app: Probanda) -> None:
        """Posts what is due. Raises Unavailable while any notice waits for another try."""
        waiting = inbox.waiting(app, None)
        self._retries = {n["id"]: self._retries[n["id"]] for n in waiting if n["id"] in self._retries}
        if any(self._is_due(notice, app.now()) for notice in waiting):
            with app.pipeline.database.exclusive("webhook", wait=False) as alone:  # Of several servers.
                if alone:
                    app.pipeline.fold_decisions()
                    self._post_all(app)
        for _, _, cause in self._retries.values():
            raise Unavailable(f"{httpx.URL(self.url).host} {cause}; trying again")

    def _is_due(self, notice: Json, now: int) -> bool:
        return notice["id"] not in self._retries or self._retries[notice["id"]][1] <= now

    def _post_all(self, app: Probanda) -> None:
        local = is_loopback(httpx.URL(self.url).host)  # Then HTTP_PROXY must not apply.
        with httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=not local) as client:
            for notice in inbox.waiting(app, None):
                if not self._is_due(notice, app.now()):
                    continue
                key = fingerprint(f"{notice['id']} {notice['at']}", 16)
                failures = self._retries.pop(notice["id"], (0,))[0] + 1
                if cause := self._post(client, key, notice, app.now() // SECOND):
                    pause = pause_after(failures, SECOND, _LONGEST_PAUSE_MS)
                    self._retries[notice["id"]] = failures, app.now() + pause, cause
                else:
                    app.pipeline.decide(
                        [NoticeDelivered(id=f"webhook:{key}", at=app.now(), notice=notice["id"])]
                    )

    def _post(self, client: httpx.Client, key: str, notice: Json, seconds: int) -> str | None:
        """Why it failed, if it did. A redirect is a failure, and the reply's body is never read."""
        body = orjson.dumps({"v": 1, "id": key, "notice": notice})
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        if self.secret:
            timed = _signature(self.secret, b"%d.%b" % (seconds, body))
            headers["Probanda-Timed-Signature"] = f"t={seconds},{timed}"
            headers["Probanda-Signature"] = _signature(self.secret, body)
        try:
            with client.stream("POST", self.url, content=body, headers=headers) as reply:
                return None if reply.is_success else f"answered {reply.status_code}"
        except httpx.HTTPError as error:
            return f"did not answer ({type(error).__name__})"


def _signature(secret: str, signed: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), signed, hashlib.sha256).hexdigest()
