import re
import shlex
from unittest import mock

import pytest

from probanda.app.dashboard import previews
from probanda.app.services.hypotheses import lifecycle
from probanda.models.hypotheses.proposals import Proposal
from probanda.models.text.times import DAY, HOUR
from support.browsing import Markup, marked_up_history, send
from support.probing import START, call, event
from support.releases import as_then
from support.serving import serving
from support.stores import eventually


def text_of(site, name):
    reply = site.get(f"/hypotheses/{name}")
    assert reply.status_code == 200, reply.text
    return Markup(reply.text).text


def finding_about(site, agent, *flags):
    site.store.ingest(marked_up_history(agent))
    return site.store.add("read-repeat", "--agent", agent, *flags)


def test_a_rule_on_a_refuted_hypothesis_points_to_where_its_effect_is_measured(site, tmp_path):
    name = finding_about(site, "refuted")
    assert send(site, f"/hypotheses/{name}", action="refute", version=1, rule="x" * 3000).status_code == 400
    assert site.store("show", name)["status"] == "finding"
    assert send(site, f"/hypotheses/{name}", action="refute", version=1, rule="Once.").status_code == 303
    site.store("rules", "sync", "--agent", "refuted", "--workspace", tmp_path)
    page = text_of(site, name)
    assert "no session has ended" not in page.lower()
    assert "this revision has stopped collecting. Its effect is measured" in page


def test_a_review_that_loses_while_it_is_being_logged_is_refused(site):
    name, review = finding_about(site, "raced"), lifecycle.review

    def overtaken(app, *arguments, **options):
        review(app, name, "refine", changes=Proposal(prediction="theirs", since="all"))
        return review(app, *arguments, **options)

    with mock.patch.object(lifecycle, "review", overtaken):
        reply = send(
            site, f"/hypotheses/{name}", action="refine", version=1, prediction="it shows", statement="mine"
        )
    assert reply.status_code == 409
    assert re.search("Statementmine Predictiontheirs", Markup(reply.text).text)
    assert site.store("show", name)["revision"] == 2


def test_a_long_history_is_judged_after_the_form_has_been_answered(site, monkeypatch):
    site.store.ingest(marked_up_history("long"))
    monkeypatch.setattr(previews, "AWAITED_EVENTS", 5)
    claim = {"statement": "s", "prediction": "p", "kind": "read-repeat", "agent": "long"}
    with mock.patch.object(lifecycle, "settle", wraps=lifecycle.settle) as waited:
        address = send(site, "/new", do="add", **claim).headers["location"]
    assert waited.called == site.store.fleet  # This fleet has no worker to leave it to.
    eventually(lambda: "6 for the statement" in site.get(address).text)


def test_a_preview_too_long_for_an_address_is_shown_at_once(site):
    reply = send(site, "/new", kind="read-repeat", statement="长" * 1000, do="preview")
    assert (reply.status_code, "Nothing was stored" in reply.text) == (200, True)


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_a_replay_is_told_on_the_hypotheses_that_it_changed(site):
    own = {"agent": "replayed"}
    site.store.ingest([call("think", 0, **own), call("edit", 1, **own), event("session_end", 2, **own)])
    steps = "--set", 'action={ tool = "edit" }', "--set", 'after={ role = "planning" }'
    changed, steady = (
        site.store.add("only-after", *steps, "--agent", "replayed"),
        finding_about(site, "steady"),
    )
    site.store.configure('[roles]\nplanning = ["think"]')
    site.store("replay")
    page = text_of(site, changed)
    assert "with new tool roles. 1 verdict changed: 1 no longer violated." in page
    assert re.search("Before.* 1 against. 1 of 1 .*After.* 0 against. 0 of 1 ", page)
    assert "It checks: a call of edit only after" in page
    assert "Changed by a replay" not in text_of(site, steady)


def test_expired_evidence_is_said_to_have_expired_and_a_rewording_still_counts_it(embedded):
    embedded.configure('[retention]\ndetail = "7d"')
    with as_then(embedded, START + HOUR):
        embedded.ingest(marked_up_history())
        name = embedded.add("read-repeat")
    with as_then(embedded, START + 30 * DAY):
        embedded.ingest([call("read", 29 * DAY / 1000, session="later")])
    with serving(embedded, clock=lambda: START + 30 * DAY) as server:
        eventually(lambda: "None to list. Evidence from before 2026-03" in text_of(server, name))
        assert "None match" not in text_of(server, name)
        send(server, f"/hypotheses/{name}", action="refine", version=1, statement="reworded")
        assert re.search("reworded.* 6 for the statement", text_of(server, name))


def test_every_advice_to_sync_writes_the_rule_when_a_shell_runs_it(embedded, tmp_path):
    agent, label = "it's $HOME; -x", {"team": "a `b`"}
    embedded.ingest([call("read", at, agent=agent, labels=label, file_path="/a") for at in range(7)])
    embedded.ingest([call("read", agent="another")])
    name = embedded.add("read-repeat", "--agent", agent, "--label", "team=a `b`")
    (blocker := tmp_path / "my work" / "AGENTS.md").mkdir(parents=True)
    failed = embedded.error("review", name, "confirm", "--rule", "Once.", "--workspace", blocker.parent)
    blocker.rmdir()
    [stuck] = embedded("status")["stuck"]

    retry = shlex.split(failed.partition("To try again: ")[2])
    assert [*shlex.split(stuck["advice"]), "--workspace", str(blocker.parent)] == retry
    embedded(*retry[1:])
    assert "Once." in blocker.read_text()
