from pathlib import Path

from support.places import ROOT
from support.probing import call

EXAMPLE = ROOT / "examples/transcripts"


def test_it_leads_with_the_worst_trouble_and_each_command_does_what_it_says(embedded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = embedded.run("report", EXAMPLE).out
    assert said.split("worst first\n")[1].startswith("✗ `python")
    assert len(said.splitlines()) <= 30
    assert [word for word in ("polarity", "hindsight", "unprobed", "suggests") if word in said] == []
    assert "Not advised: planning first" in said

    worst = embedded("report")["attention"][0]
    embedded(*worst["command"].split()[1:])
    assert worst["details"][-1].removeprefix("Draft rule: ") in Path("AGENTS.md").read_text()
    after = embedded("report")
    assert worst["id"] not in [each["id"] for each in after["attention"]]
    assert after["rulesAdopted"] == [worst["id"]]


def test_planning_is_advised_where_planned_bursts_fail_less_and_its_rule_is_one_step(embedded, tmp_path):
    def session(number, planned):
        tools = [*(["todo_write"] if planned else []), *"abcde"]
        return [
            call(tool, 3600 * number + step, session=f"s{number}", ok=planned or step == 0)
            for step, tool in enumerate(tools)
        ]

    events = [each for number in range(120) for each in session(number, planned=number % 4 == 0)]
    report = embedded("report", embedded.write(events))
    (advice,) = [each for each in report["attention"] if each["id"] == "plans-first"]
    assert advice["summary"] == "90 of 120 long runs of calls began with no plan."
    assert advice["command"].startswith("probanda rules add plans-first ")
    embedded("rules", "add", "plans-first", "Plan first.", "--workspace", tmp_path)
    assert embedded("effect", "plans-first")["before"]["hits"] == 90


def test_good_news_is_one_line(embedded):
    events = [call("bash", 3600 * number, session=f"s{number}") for number in range(40)]
    said = embedded.run("report", embedded.write(events)).out
    assert "Nothing needs attention" in said
    assert "✓ Fine: no tool calls failed.\n" in said


def test_an_empty_store_names_the_harness_folders_that_exist(embedded):
    assert embedded("report")["next"][0]["command"] == "probanda report PATH"
    (sessions := Path.home() / ".codex" / "sessions").mkdir(parents=True)
    assert f"Codex on this machine: probanda report {sessions}\n" in embedded.run("report").out
