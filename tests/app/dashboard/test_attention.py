"""The overview's concerns, discoveries, rules and trials. The calls are synthetic."""

import json
import threading

import httpx
import pytest
from playwright.sync_api import expect

from probanda.app.dashboard import attention
from probanda.app.dashboard.render import url
from probanda.app.http import slow_work
from probanda.app.http.slow_work import Job, SlowWork
from probanda.models.errors import Refused
from probanda.models.text.times import format_time
from support.browsing import Markup
from support.pages import settled
from support.probing import START, call, event
from support.serving import serving
from support.stores import eventually
from support.trials import session_events

RULE = "Use `pnpm test`, not `npm test`."
WRITTEN = "# Rules\n\n- Never use `git stash`.\n- Keep functions short.\n"


def npm_trouble(agent="a", cwd="/shop"):
    events = []
    for n in range(4):
        own = {"agent": agent, "session": f"npm{n}", "cwd": str(cwd)}
        events += [
            call(
                "bash",
                n * 100,
                ok=False,
                command="npm test",
                error="npm is <not> allowed",
                duration_ms=2000,
                **own,
            ),
            call("bash", n * 100 + 1, command="pnpm test", **own),
            call("bash", n * 100 + 2, command="git stash" if n else "git status", **own),
            event("session_end", n * 100 + 3, **own),
        ]
    return events


def bad_deploy():
    return [
        each
        for n in range(90)
        for own in [{"agent": "b", "session": f"refund{n}", "labels": {"project": "till"}}]
        for each in (
            call("refund", 1000 + n * 600, n < 60, **own),
            event("session_end", 1001 + n * 600, **own),
        )
    ]


def plain(words):
    return words.replace("`", "")


def send(server, path, **fields):
    return server.post(path, data=fields, headers={"origin": server.url})


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(slow_work, "_REST", 0)


@pytest.fixture(scope="module")
def troubled(site):
    site.service.workspace = shop = site.store.folder / "shop"
    shop.mkdir()
    (shop / "AGENTS.md").write_text(WRITTEN)
    site.store.ingest([*npm_trouble(cwd=shop), *bad_deploy()])
    site.report = site.store("report", "--workspace", shop, "--html", site.store.folder / "report.html")
    return site


def test_the_overview_says_what_the_report_says_in_its_order(troubled):
    concerns, text = troubled.report["attention"], settled(troubled, "/").text
    assert {each["kind"] for each in concerns} >= {"change", "rule", "discovery"}
    places = [text.index(plain(line)) for each in concerns for line in (each["summary"], *each["details"])]
    assert places == sorted(places)
    assert places[-1] < text.index("Findings that await review")
    assert "Cost: about 8 seconds" in text


def test_an_agents_overview_has_its_own_concerns_and_rates(troubled):
    fleet, a, b = (settled(troubled, url(agent=name)).text for name in (None, "a", "b"))
    assert ["npm test" in text for text in (fleet, a, b)] == [True, True, False]
    assert ["written rules" in text for text in (fleet, a, b)] == [True, True, False]
    assert ['"refund" got worse' in text for text in (fleet, a, b)] == [True, False, True]


def test_the_shared_report_has_the_concerns_and_no_command_path_or_error(troubled):
    html = (troubled.store.folder / "report.html").read_text()
    for words in (
        "4 times in 4 sessions, at a cost of about 8 seconds",
        "broke 1 of your",
        '"refund" got worse',
    ):
        assert words in Markup(html).text
    assert [word for word in ("npm test", "allowed", "git stash", "AGENTS.md", "/shop") if word in html] == []


def test_the_shared_report_quotes_no_log_through_an_adopted_discovery(embedded):
    embedded.ingest(npm_trouble())
    name = embedded("discover")[0]["id"]
    for flags in ((), ("--rule", "--workspace", embedded.folder)):
        embedded("adopt", name, *flags)
        embedded("report", "--html", file := embedded.folder / "report.html")
        assert f"The recurring trouble {name} keeps happening" in file.read_text()
        assert [word for word in ("npm test", "allowed") if word in file.read_text()] == []


@pytest.mark.browser
def test_each_kind_of_concern_leads_to_its_calls(page, troubled):
    def follow(concern, link):
        page.goto(troubled.url)
        page.locator(".concern", has_text=concern).get_by_role("link", name=link).click()

    follow("npm test", "See its calls")
    expect(page.locator("#calls li")).to_have_count(4)
    page.locator("#calls li a").first.click()
    expect(page.locator("#here")).to_contain_text("npm is <not> allowed")

    follow("written rules", "See when")
    expect(page.locator("#written")).to_contain_text("Broken 3 times")
    page.locator("#written").get_by_text("When", exact=True).click()
    page.locator(".examples a").first.click()
    expect(page.locator("#here .target")).to_have_text("git stash")

    follow('"refund" got worse', "The first session")
    expect(page.locator("h1")).to_contain_text("refund60")


@pytest.mark.browser
def test_a_discovery_goes_through_a_trial_to_a_rule_and_no_workspace_is_written(page, troubled):
    store, shop = troubled.store, troubled.service.workspace
    before = files_in(shop)
    page.goto(f"{troubled.url}/?agent=a")
    page.locator(".concern", has_text="npm test").get_by_role("link", name="Adopt it").click()
    expect(page.get_by_label("Rule for the agent")).to_have_value(RULE)

    page.statuses.add(409)
    page.get_by_label("Rule for the agent").fill("Never use git stash")
    page.get_by_role("button", name="Start a trial").click()
    expect(page.get_by_role("alert")).to_contain_text("AGENTS.md, line 3")
    expect(page.get_by_label("Rule for the agent")).to_have_value("Never use git stash")

    page.get_by_label("Rule for the agent").fill(RULE)
    page.get_by_role("button", name="Start a trial").click()
    expect(page.locator(".trial")).to_contain_text("No session has been assigned yet")
    [trial] = store("trial", "list")
    assert (trial["rule"], trial["agent"], trial["status"]) == (RULE, "a", "running")
    assert "Adopt it" not in settled(troubled, "/?agent=a").text

    arms = (
        session_events(arm, [True], agent="a", arm=arm, trial=trial["trial"]) for arm in ("with", "without")
    )
    store.ingest([each for events in arms for each in events])
    page.get_by_role("button", name="Stop and adopt the rule").click()
    expect(page.locator(".trial")).to_contain_text(plain(store("trial", "status", trial["id"])["summary"]))
    expect(page.locator("#effect")).to_contain_text("probanda rules sync --agent a")
    assert files_in(shop) == before

    store("rules", "sync", "--agent", "a", "--workspace", store.folder)
    assert RULE in (store.folder / "AGENTS.md").read_text()
    listed = settled(troubled, "/rules").text
    assert plain(store("effect", trial["id"])["summary"]) in listed
    assert "Not broken since it was adopted" in listed


def test_an_adopted_rule_counts_later_violations_and_can_move_into_a_trial(embedded):
    embedded.ingest(npm_trouble())
    name = embedded("discover")[0]["id"]
    with serving(embedded) as server:
        for rule, cause in ((" ", "The rule is empty"), ("x" * 2001, "the limit is 2,000")):
            settled(server, "/")
            refused = send(server, f"/discoveries/{name}", do="adopt", rule=rule)
            assert (refused.status_code, cause in refused.text, rule in refused.text) == (400, True, True)
        assert embedded("list") == []
        assert send(server, f"/discoveries/{name}", do="adopt", rule=RULE).status_code == 303
        again = {"command": "npm test", "error": "npm is <not> allowed", "at": server.app.now() + 1}
        embedded.ingest([call("bash", ok=False, session="later", **again)])
        assert "Broken 1 time since it was adopted" in settled(server, f"/rules/{name}").text

        assert send(server, f"/rules/{name}", do="trial", rule=RULE).status_code == 409
        assert send(server, f"/rules/{name}", do="trial", rule=RULE, move="on").status_code == 303
        [trial] = embedded("trial", "list")
        stops = [send(server, f"/rules/{name}", do=do, trial=trial["trial"]) for do in ("drop", "keep")]
    assert [each.status_code for each in stops] == [303, 409]
    assert [rule["state"] for rule in embedded("show", name)["rules"]] == ["withdrawn"]


def test_a_kept_check_has_its_audit_and_effect_on_a_server_with_no_workspace(embedded, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    (shop / "AGENTS.md").write_text(WRITTEN)
    embedded.ingest([*npm_trouble(cwd=shop), *npm_trouble("b", shop)])
    since = format_time(START + 150_000)
    name = embedded("audit", shop, "--keep", "--any-project", "--since", since)[0]["id"]
    with serving(embedded) as server:
        fleet, own, page = (settled(server, path) for path in ("/rules", "/rules?agent=b", f"/rules/{name}"))
    assert "Never use git stash. AGENTS.md:3" in fleet.text
    assert "Broken 4 times since it was written" in fleet.text
    assert plain(embedded("effect", name, "--at", since)["summary"]) in fleet.text
    assert "probanda serve --workspace" in fleet.text
    assert "Broken 2 times by b" in own.text
    assert "no coin can withhold it" in page.text


def test_origins_scopes_and_bound_tokens_hold_for_discoveries_and_rules(embedded, tmp_path):
    (tmp_path / "AGENTS.md").write_text(WRITTEN)
    embedded.ingest([*npm_trouble("mine", tmp_path), *npm_trouble("secret-agent", tmp_path)])
    name, fleets = embedded("discover")[0]["id"], embedded.add("tool-failure-rate")
    embedded("trial", "start", fleets, "--rule", "A secret rule.", "--workspace", embedded.folder)
    forms = f"/discoveries/{name}", f"/rules/{fleets}"
    with serving(embedded, require_tokens=True, workspace=tmp_path) as server:
        reader, reviewer, bound = server.bearer("read"), server.bearer(), server.bearer(agent="mine")
        for path in forms:
            assert server.get(path).status_code == 401
            for headers in (
                reviewer,
                reviewer | {"origin": "http://127.0.0.1:1"},
                reader | {"origin": server.url},
            ):
                assert (
                    server.post(path, data={"do": "adopt", "rule": RULE}, headers=headers).status_code == 403
                )
        server.headers.update(reader)
        assert "git stash" in settled(server, "/rules").text
        assert "This token can only read" in settled(server, forms[0]).text
        assert "failed 8 times" in settled(server, "/?").text

        server.headers.update(bound)
        for path in ("/", "/discoveries", forms[0], "/rules"):
            text = settled(server, path).text
            assert [word for word in ("secret", "git stash", "8 times") if word in text] == [], path
        assert server.get(forms[1]).status_code == send(server, forms[1], do="drop").status_code == 404
        assert send(server, f"{forms[0]}?agent=secret-agent", do="track").status_code == 403
        assert send(server, forms[0], do="trial", rule=RULE).status_code == 409
        assert len(embedded("list")) == 1
        own = send(server, forms[0], do="adopt", rule=RULE).headers["location"].partition("?")[0]
        assert send(server, own, do="keep").status_code == 403
    assert [(each["agent"], len(each["rules"])) for each in embedded("list")] == [(None, 0), ("mine", 1)]


@pytest.mark.browser
def test_a_page_does_not_wait_for_discovery_and_gets_it_when_it_is_done(page, embedded, monkeypatch):
    embedded.ingest(npm_trouble())
    go, assess = threading.Event(), attention.assess
    monkeypatch.setattr(attention, "assess", lambda *arguments: go.wait() and assess(*arguments))
    with serving(embedded) as server:
        try:
            page.goto(server.url)
            expect(page.locator("#concerns")).to_contain_text("Looking through the calls")
            expect(page.locator("#totals")).to_contain_text("4 of 12 known outcomes")
        finally:
            go.set()
        expect(page.locator("#concerns")).to_contain_text("npm test")
        expect(page.locator("#concerns .freshness")).to_contain_text("As of")


def test_a_long_history_is_assessed_in_a_process_with_the_same_result(troubled, monkeypatch):
    monkeypatch.setattr(slow_work, "CALLS_FOR_A_PROCESS", 1)
    job, results = Job(attention._assess, (None, "b", False)), SlowWork()
    expected = job.work(troubled.app, *job.arguments)
    monkeypatch.setattr(attention, "assess", None)  # So it cannot have run here.
    assert expected.concerns
    assert results.result(troubled.app, job, (1, 1), patience=90).value == expected


def test_a_result_is_kept_until_the_store_changes_and_never_outlives_its_generation(embedded, monkeypatch):
    answers, go, results = iter(["first", Refused("no"), "third"]), threading.Semaphore(), SlowWork()

    def work(_app):
        go.acquire()
        if isinstance(answer := next(answers), Exception):
            raise answer
        return answer

    def ask(*pulse, patience=0):
        worked = results.result(app, Job(work, ()), pulse, patience)
        return worked.value or worked.error, worked.is_behind, worked.is_running

    with embedded.open() as app:
        assert ask(1, 1, patience=90) == ask(1, 1) == ("first", False, False)
        assert ask(1, 2) == ("first", True, True)
        go.release()
        eventually(lambda: ask(1, 2) == ("no", False, False))
        assert ask(2, 2) == (None, False, True)
        monkeypatch.setattr(slow_work, "_REST", 10**12)  # So the next change has to wait.
        go.release()
        eventually(lambda: ask(2, 2) == ("third", False, False))
        assert ask(2, 3) == ("third", True, False)


@pytest.mark.long
def test_serve_checks_the_current_folder_unless_others_may_call_it(embedded):
    (embedded.folder / "AGENTS.md").write_text(WRITTEN)
    embedded.ingest(npm_trouble(cwd=embedded.folder))
    headers = {"authorization": f"Bearer {embedded('token', 'create')['token']}"}
    for flags, is_checked in (((), True), (("--require-tokens",), False)):
        with embedded.spawn("serve", "--port", 0, "--json", *flags) as process:
            try:
                address = json.loads(process.stdout.readline())["url"]
                with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=90) as client:
                    assert ("Broken 3 times" in settled(client, "/rules").text) == is_checked
            finally:
                process.kill()
    assert "is not a folder" in embedded.error("serve", "--workspace", embedded.folder / "AGENTS.md")
