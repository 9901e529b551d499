import pytest

from probanda.app.dashboard.render import url
from probanda.app.dashboard.routes import PAGES
from probanda.app.dashboard.terms import fields_of, proposal_of
from probanda.app.services.store import tokens
from probanda.models.hypotheses.proposals import Defaults, Proposal, new_terms, refined_terms
from probanda.models.hypotheses.starters import STARTERS
from support.browsing import SESSION, Markup, marked_up_history, send, study
from support.probing import START, call
from support.serving import serving


@pytest.fixture
def finding(embedded):
    embedded.ingest(marked_up_history())
    return embedded.add("read-repeat")


def test_a_form_from_another_site_changes_nothing(embedded, finding):
    with serving(embedded) as server:
        for headers in (
            {},
            {"origin": "http://127.0.0.1:1"},
            {"origin": "null"},
            {"origin": server.url, "sec-fetch-site": "same-site"},
        ):
            for path in (f"/hypotheses/{finding}", "/new", "/sign-in"):
                reply = server.post(path, data={"action": "archive", "version": 1}, headers=headers)
                assert reply.status_code == 403
        assert embedded("show", finding)["status"] == "finding"
        assert send(server, f"/hypotheses/{finding}", action="archive", version=1).status_code == 303


def test_a_review_of_an_outdated_page_is_refused_and_its_words_are_kept(embedded, finding):
    embedded("review", finding, "refine", "--since", "all")
    with serving(embedded) as server:
        reply = send(server, f"/hypotheses/{finding}", action="confirm", version=1, rule="My <rule>")
    assert reply.status_code == 409
    assert "Another review came first" in Markup(reply.text).text
    assert "My <rule>" in Markup(reply.text).text
    assert embedded("show", finding)["status"] == "finding"


def test_a_refinement_changes_what_was_edited_and_the_old_revision_stays_readable(embedded, finding):
    with serving(embedded) as server:
        edited = {"read-repeat.repeatCount": "7", "bound": "12.5%", "since": "all", "rule": "left over"}
        assert send(server, f"/hypotheses/{finding}", action="refine", version=1, **edited).status_code == 303
        old = Markup(server.get(f"/hypotheses/{finding}?revision=1").text).text
    now = embedded("show", finding)
    assert (now["revision"], now["support"], now["rate"]["bound"], now["rules"]) == (2, 1, 0.125, [])
    assert "This is revision 1" in old
    assert "6 for the statement" in old


@pytest.mark.parametrize(
    "proposal",
    [
        *STARTERS.values(),
        Proposal(statement="s", prediction="p", probe={"kind": "claim-vs-evidence", "subject": "[x] done"}),
        Proposal(statement="s", prediction="p", bound=1 / 3, probe={"kind": "share", "of": {}, "among": {}}),
        Proposal(statement="s", prediction="p", probe={"kind": "never", "action": {"command": " a "}}),
    ],
)
def test_a_form_that_is_sent_back_unedited_keeps_every_term(proposal):
    terms = new_terms(proposal.model_copy(update={"since": "now"}), Defaults(), START)
    assert refined_terms(proposal_of(fields_of(terms), terms), terms, START + 1) == terms


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bound": "nan"}, "bound: expected a percentage"),
        ({"labels": "model"}, "labels: expected NAME=VALUE"),
        ({"read-repeat.windowMs": "soon"}, "windowMs"),
        ({"prediction": " "}, "prediction: missing"),
        ({"kind": "read-repeats"}, "did you mean read-repeat?"),
    ],
)
def test_a_bad_new_hypothesis_names_its_field_and_keeps_the_rest(embedded, fields, cause):
    good = {"kind": "read-repeat", "statement": "My claim", "prediction": "p", "do": "add"}
    with serving(embedded) as server:
        reply = send(server, "/new", **good | fields)
    assert reply.status_code == 400
    assert cause in Markup(reply.text).text
    assert "My claim" in Markup(reply.text).text
    assert embedded("list") == []


def test_tokens_guard_every_page_and_a_verdict_needs_its_scope(embedded, finding):
    with serving(embedded, require_tokens=True) as server:
        for path in (*PAGES, "/new", "/pipeline", "/pulse", f"/hypotheses/{finding}"):
            assert server.get(path).status_code == 401
        assert send(server, "/sign-in", token="").status_code == 401
        assert send(server, "/sign-in", token=server.token("publish")).status_code == 403
        secret = server.token("read")
        for back, expected in (("//127.0.0.1:1", "/"), ("/\\127.0.0.1:1", "/"), ("/tools?a=1", "/tools?a=1")):
            assert send(server, "/sign-in", token=secret, back=back).headers["location"] == expected
        assert "This token can only read" in server.get(f"/hypotheses/{finding}").text
        assert send(server, f"/hypotheses/{finding}", action="archive", version=1).status_code == 403
        assert (
            send(server, "/new", kind="read-repeat", statement="s", prediction="p", do="add").status_code
            == 403
        )
        tokens.revoke(server.app, secret)
        assert server.get("/").status_code == 401


def test_a_bound_token_sees_only_its_agent(embedded):
    secret = [call("secret-tool", agent="secret-agent"), *study("secret-agent", name="secret study")]
    embedded.ingest([*marked_up_history("mine"), *marked_up_history("secret-agent"), *study("mine"), *secret])
    own = embedded.add("read-repeat", "--agent", "mine")
    hidden = [embedded.add("plan-before-action"), embedded.add("read-repeat", "--agent", "secret-agent")]
    hidden.append(embedded.add("read-repeat"))
    embedded("reflection", "trigger", "--agent", "secret-agent")
    with serving(embedded) as server:
        server.headers.update(server.bearer(agent="mine"))
        pages = {"/session": url("session", session=SESSION), "/study": "/study?study=of-mine"}
        pages["/measured"] = url("measured", hypothesis=own)
        replies = [server.get(pages.get(path, path)) for path in (*PAGES, "/new", f"/hypotheses/{own}")]
        replies.append(server.get("/new?kind=plan-before-action&do=preview"))
        for reply in replies:
            assert reply.status_code == 200
            assert [word for word in ("secret", *hidden) if word in reply.text] == [], reply.url
        assert "Tool calls10" in Markup(replies[0].text).text
        for name in hidden:
            assert server.get(url("measured", hypothesis=name)).status_code == 404
            assert server.get(f"/hypotheses/{name}").status_code == 404
            assert send(server, f"/hypotheses/{name}", action="archive", version=1).status_code == 404
        assert server.get("/study?study=of-secret-agent").status_code == 404
        for path in (
            "/pipeline",
            "/?agent=secret-agent",
            url("session", agent="secret-agent", session=SESSION),
        ):
            assert server.get(path).status_code == 403
        moved = send(server, f"/hypotheses/{own}", action="refine", version=1, agent="secret-agent")
        assert moved.status_code == 403
        send(server, "/new", kind="read-repeat", statement="s", prediction="p", do="add")
    assert embedded("list")[-1]["agent"] == "mine"
