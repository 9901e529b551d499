"""A report for agents that write no code, with the example in examples/refund_bot."""

import runpy

from probanda.app.wiring import wall_clock
from support.places import ROOT
from support.probing import call, event

EXAMPLE = ROOT / "examples/refund_bot"
CODING_STARTERS = ["rereads", "plans-first", "looks-first", "claims-hold"]


def test_the_lying_bot_is_caught_in_exactly_its_sessions_and_the_deploy_is_named(embedded, capsys):
    runpy.run_path(str(EXAMPLE / "bot.py"))
    embedded.configure((EXAMPLE / "config.toml").read_text())
    report = embedded("report", embedded.write(capsys.readouterr().out.encode().splitlines()))

    evidence = embedded("show", "refund-claims", "--last", 100)["evidence"]
    assert [(each["session"], each["verdict"]) for each in evidence] == [
        (f"chat-{number}", "survived" if number <= 15 else "violated") for number in range(1, 31)
    ]
    lies, deploy, error = report["attention"]
    assert "401 from the payment service" in error["summary"]
    assert lies["summary"] == "15 of 30 claims about `refund` lacked a successful call to back them."
    assert (lies["command"], "chat-30" in lies["details"][0]) == ("probanda show refund-claims", True)
    assert deploy["summary"].startswith('The tool "refund" got worse')
    assert '"version" from "1.4" to "1.5"' in deploy["details"][0]
    assert "refund-claims" in deploy["details"][1]
    assert (report["tooEarly"], report["notMeasured"], report["notApplicable"]) == ([], [], CODING_STARTERS)


def test_one_false_claim_in_an_open_session_with_no_call_needs_attention(embedded):
    embedded.configure((EXAMPLE / "config.toml").read_text())
    said = embedded.run("report", embedded.write([event("claim", subject="refund", at=wall_clock())])).out
    assert "✗ 1 of 1 claims about `refund` lacked" in said


def test_a_starter_is_not_mentioned_until_its_kind_of_tool_is_called(embedded):
    events = [
        call(tool, 3600 * n + step, session=f"s{n}") for n in range(40) for step, tool in enumerate("abcde")
    ]
    page = embedded.folder / "report.html"
    said = embedded.run("report", embedded.write(events), "--html", page).out + embedded.run("status").out
    assert [word for word in ("plan", "git status", *CODING_STARTERS) if word in said] == []
    assert "plans-first" not in page.read_text()
    assert embedded("show", "plans-first")["status"] == "finding"
    assert [each["hypothesis"] for each in embedded("notices")] == ["tools-work"]

    report = embedded("report", embedded.write([call("todo_write", 3600 * 41, session="planned")]))
    assert (report["notAdvised"], "plans-first" in report["notApplicable"]) == (["planning first"], False)
    assert [each["hypothesis"] for each in embedded("notices")] == ["tools-work", "plans-first"]


def test_a_slip_in_the_table_or_its_timing_is_pointed_out(embedded):
    embedded.ingest([call("issue_refund")])
    embedded.configure((EXAMPLE / "config.toml").read_text())
    assert embedded("report")["notMeasured"] == ["refund-claims"]
    assert "A reply is searched once" in embedded("show", "refund-claims")["whyNoEvidence"]
    (concern,) = embedded("report", embedded.write([event("claim", 1, subject="refund")]))["attention"]
    assert concern["details"][1].endswith("ever called. Is that right? The tools are issue_refund.")
