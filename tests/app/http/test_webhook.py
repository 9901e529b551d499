import hashlib
import hmac
import json

import pytest

from probanda.app.services.notices.webhook import Webhook
from probanda.models.errors import BadInput, Unavailable
from probanda.models.text.times import HOUR
from support.probing import START
from support.serving import serving
from support.stand_ins import answering, closed_port, reply
from support.stores import eventually
from support.two_agents import fill


def test_a_fleet_finding_is_posted_until_it_is_taken_and_never_again(embedded):
    ids, answers, now = fill(embedded), iter([reply(500), reply(302, b"", "Location: /x"), b""]), [START]
    with answering(lambda _: next(answers, reply(204))) as receiver:
        webhook = Webhook(f"{receiver.url}/hook", "key")
        with embedded.open(clock=lambda: now[0]) as app:
            for cause in ("answered 500", "answered 302", "did not answer"):
                for _ in range(2):  # The second comes too soon for another try.
                    with pytest.raises(Unavailable, match=cause):
                        webhook.deliver(app)
                now[0] += HOUR
            webhook.deliver(app)
        embedded.drop_database()
        embedded("replay")
        with embedded.open() as app:
            Webhook(receiver.url).deliver(app)
    assert len(receiver.requests) == 4
    [(path, key, signature, body)] = {
        (path, headers["Idempotency-Key"], headers["Probanda-Signature"], body)
        for path, headers, body in receiver.requests
    }
    assert (path, signature) == ("/hook", "sha256=" + hmac.new(b"key", body, hashlib.sha256).hexdigest())
    assert (json.loads(body)["id"], json.loads(body)["notice"]["hypothesis"]) == (key, ids.fleet)

    for attempt, (_, headers, _) in enumerate(receiver.requests):
        seconds = (START + attempt * HOUR) // 1000
        timed = hmac.new(b"key", f"{seconds}.".encode() + body, hashlib.sha256).hexdigest()
        assert headers["Probanda-Timed-Signature"] == f"t={seconds},sha256={timed}"


def test_a_notice_that_is_refused_holds_up_no_other(embedded):
    first, second = fill(embedded).fleet, embedded.add("read-repeat", "--threshold", 1)
    with (
        answering(lambda body: reply(400 if first.encode() in body else 200)) as receiver,
        serving(embedded, webhook=Webhook(receiver.url)),
    ):
        [delivered] = eventually(
            lambda: embedded.sql("SELECT hypothesis FROM notice_rows WHERE delivered_at IS NOT NULL")
        )
    assert delivered == (second,)


def test_no_message_holds_the_secret_part_of_the_url(embedded):
    fill(embedded)
    with closed_port() as port, embedded.open() as app, pytest.raises(Unavailable) as unreachable:
        Webhook(f"http://127.0.0.1:{port}/hunter2").deliver(app)
    with pytest.raises(BadInput, match="http://") as bad:
        Webhook("file:///hunter2")
    assert "hunter2" not in f"{unreachable.value} {bad.value}"
