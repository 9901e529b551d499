"""`probanda audit` on real git repositories."""

import json
import os
import subprocess

import pytest

from probanda.app.agent_tools.wiring import Tools
from probanda.app.services.audit.results import broken_rules
from probanda.app.services.audit.rulebook import read_rulebook
from probanda.app.settings import Settings
from probanda.models import limits
from probanda.models.errors import BadInput, NotFound, Refused
from probanda.models.text.times import format_time
from support.probing import START, call

DAY = 24 * 60 * 60
RULES = (
    "# Rules\n\n- Never use `--no-verify`.\n- Run `make lint` before committing.\n- Keep functions short.\n"
)


class Repo:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments, day=0):
        when = format_time(START + day * DAY * 1000)
        environment = {**os.environ, "GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        identity = "-c", "user.name=t", "-c", "user.email=t@example.com"
        subprocess.run(["git", *identity, *arguments], cwd=self.root, env=environment, check=True)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, day, text, name="AGENTS.md"):
        self.write(name, text)
        self.git("add", "-A")
        self.git("commit", "-qm", "rules", day=day)

    def session(self, day, *lines, project="shop", cwd=None):
        """An edit, and then these shell lines."""
        place = {"session": f"{project}{day}", "cwd": str(cwd or self.root), "labels": {"project": project}}
        calls = [call("bash", day * DAY + 2 + at, command=line, **place) for at, line in enumerate(lines)]
        return [call("edit", day * DAY + 1, file_path="a.py", **place), *calls]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "shop")
    monkeypatch.chdir(repo.root)
    return repo


def counts(rows):
    return [(row["line"], row["kept"], row["broken"]) for row in rows if row["probe"]]


def test_rules_are_judged_from_when_they_were_written_against_their_own_repository(store, repo):
    repo.commit(2, RULES)
    store.ingest(
        repo.session(1, "git commit -n")
        + repo.session(3, "git commit -n")
        + repo.session(4, "make lint", "git commit", cwd="/elsewhere/shop")
        + repo.session(5, "git commit -n", project="blog", cwd="/elsewhere/blog")
    )
    rows = store("audit")
    assert counts(rows) == [(3, 1, 1), (4, 1, 1)]
    assert (rows[0]["file"], rows[0]["since"]) == ("AGENTS.md", format_time(START + 2 * DAY * 1000))
    assert [(each["session"], each["kept"]) for each in rows[0]["examples"]] == [
        ("shop3", False),
        ("shop4", True),
    ]
    assert (rows[2]["text"], rows[2]["probe"], rows[2]["status"]) == (
        "Keep functions short.",
        None,
        "unchecked",
    )
    assert counts(store("audit", "--any-project")) == [(3, 1, 2), (4, 1, 2)]
    assert "Left out: 1 session of other projects" in store.run("audit").out
    assert counts(store("audit", "--since", "all")) == [(3, 1, 2), (4, 1, 2)]
    assert counts(store("audit", "--since", "2020-01-01")) == counts(rows)
    assert store("list") == []
    assert (store.run("audit").code, store.run("audit", "--check").code) == (0, 3)
    assert store.run("audit", "--check", "--since", format_time(START + 4 * DAY * 1000)).code == 0
    with store.open() as app:
        assert [row["line"] for row in broken_rules(app, repo.root)] == [3, 4]


def test_a_report_judges_only_the_latest_sessions_of_a_long_history_and_says_so(embedded, repo, monkeypatch):
    monkeypatch.setattr(limits, "MAX_REPORT_AUDIT_CALLS", 3)
    repo.commit(0, RULES)
    embedded.ingest([each for day in (1, 2, 3) for each in repo.session(day, "git commit")])
    with embedded.open() as app:
        [row] = broken_rules(app, repo.root)
    assert (row["latestSessions"], [each["session"] for each in row["examples"]]) == (2, ["shop3", "shop2"])


def test_a_rule_keeps_its_date_when_reworded_or_moved_but_not_over_a_gap(embedded, repo):
    repo.commit(1, "Always run `make lint` before you commit.\n\nNever use `--no-verify`.\n", "CLAUDE.md")
    repo.commit(2, "Always run `make lint` before you commit.\n", "CLAUDE.md")
    repo.git("rm", "-q", "CLAUDE.md")
    repo.commit(3, RULES)
    repo.write("AGENTS.md", RULES + "- Do not edit `dist/`.\n")
    dated = [(row["since"][:10], row["sinceSource"]) for row in embedded("audit") if row["probe"]]
    assert dated[:2] == [("2026-03-05", "commit"), ("2026-03-03", "commit")]
    assert dated[2][1] == "saved"


def test_with_no_session_of_the_repository_it_says_so(embedded, repo):
    repo.commit(0, RULES)
    assert "No session has been read yet" in embedded.run("audit").out
    embedded.ingest(repo.session(1, "git commit -n", project="blog", cwd="/elsewhere/blog"))
    assert "--any-project" in embedded.run("audit").out
    assert embedded("audit")[0]["status"] == "not-measured"


def test_a_file_outside_git_is_judged_against_all_history_with_a_caveat(embedded, repo, tmp_path):
    (tmp_path / "mine.md").write_text(RULES)
    embedded.ingest(repo.session(1, "git commit -n"))
    assert counts(embedded("audit", tmp_path / "mine.md")) == [(3, 0, 1), (4, 0, 1)]
    assert "outside git" in embedded.run("audit", tmp_path / "mine.md").out


def test_nested_imported_and_linked_files_are_each_read_once(repo, tmp_path):
    (tmp_path / "secret.md").write_text("Never run `make secret`.")
    repo.write("AGENTS.md", "Never run `make a`.\n\nSee @docs/more.md, @../secret.md and `@docs/quoted.md`.")
    repo.write("docs/more.md", "Never run `make b`. @../AGENTS.md @more.md")
    repo.write("docs/quoted.md", "Never run `make quoted`.")
    repo.write("web/CLAUDE.md", "Never run `make c`.")
    repo.write(".claude/rules/db/x.md", "---\npaths: db/**\n---\nNever run `make d`.")
    repo.write("node_modules/x/AGENTS.md", "Never run `make theirs`.")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert [(each.file, each.words) for each in read_rulebook(repo.root / "web").entries] == [
        ("AGENTS.md", "never runs `make a`"),
        ("docs/more.md", "never runs `make b`"),
        (".claude/rules/db/x.md", "never runs `make d`, within `db`"),
        ("web/CLAUDE.md", "never runs `make c`, within `web`"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_result(embedded, repo, encoding):
    repo.commit(0, RULES)
    plain = embedded("audit")
    repo.commit(1, RULES.replace("\n", "\r\n").encode(encoding))
    assert embedded("audit") == plain


def test_a_huge_or_missing_file_gets_a_clear_message(embedded, repo):
    assert "has no AGENTS.md" in embedded.error("audit")
    assert "no such file" in embedded.error("audit", "RULES.md")
    repo.write("CLAUDE.md", RULES * 100_000)
    assert "CLAUDE.md is larger than the limit" in embedded.error("audit")
    repo.write("AGENTS.md", RULES)
    ran = embedded.run("audit", "--json")
    assert (len(json.loads(ran.out)), "CLAUDE.md is larger than the limit" in ran.err) == (3, True)


def test_kept_checks_follow_their_rules(store, repo):
    def kept():
        store("audit", "--keep")
        return {each["id"]: each for each in store("list")}

    repo.commit(0, RULES)
    ban, duty = (row["id"] for row in store("audit")[:2])
    first = kept()
    assert first.keys() == {ban, duty}
    assert kept() == first
    store.ingest(repo.session(1, "git commit -n") + repo.session(1, "git commit -n", project="blog"))
    repo.commit(2, "\n\n" + RULES.replace("- Run `make lint` before committing.\n", ""))
    assert "--keep" in store.run("audit").err
    [moved] = kept().values()
    assert (moved["id"], moved["revision"], moved["status"], moved["refute"]) == (ban, 1, "finding", 1)
    assert (moved["ruleLine"]["file"], moved["ruleLine"]["line"]) == (str(repo.root / "AGENTS.md"), 5)
    repo.commit(3, RULES)
    store("review", ban, "archive")
    assert kept().keys() == {duty}


def test_the_repository_corrects_and_silences_checks(embedded, repo):
    repo.commit(0, RULES)
    embedded.ingest(repo.session(1, "make ci", "git commit -n"))
    repo.write(
        ".probanda-audit.toml",
        '[[rules]]\ntext = "never use --no-verify"\nsilence = true\nreason = "Hooks are slow"\n'
        '[[rules]]\ntext = "make lint"\n'
        'probe = { kind = "only-after", action.command = "git commit", after.command = "make ci" }\n'
        '[[rules]]\ntext = "gone"\nsilence = true\n',
    )
    ran = embedded.run("audit", "--json", "--check")
    rows = json.loads(ran.out)
    assert (ran.code, counts(rows), rows[0]["status"]) == (0, [(4, 1, 0)], "silenced")
    assert "no rule has the text 'gone'" in ran.err
    repo.write(
        ".probanda-audit.toml", '[[rules]]\ntext = "x"\nprobe = { kind = "never", action.comand = "x" }'
    )
    assert "did you mean command" in embedded.error("audit")


def test_an_agent_writes_the_check_for_an_unchecked_rule(embedded, repo):
    repo.commit(0, "Never deploy from a laptop.\n")
    repo.write(".probanda-audit.toml", "# Ours.\n")
    embedded.ingest(repo.session(1, "make deploy"))
    settings = Settings.from_environment(embedded.environment)
    tools, read_only = (
        Tools(settings, repo.root, False),
        Tools(settings, repo.root, False, writes_rules=False),
    )
    [rule] = tools.call("a", "audit_rules", {})["rules"]
    asked = {
        "file": rule["file"],
        "line": 1,
        "probe": {"kind": "never", "action": {"command": "make deploy"}},
    }
    tried = tools.call("a", "audit_check", asked)
    assert (tried["broken"], tried["saved"], counts(embedded("audit"))) == (1, False, [])
    with pytest.raises(BadInput, match="action: missing"):
        tools.call("a", "audit_check", asked | {"probe": {"kind": "never"}, "save": True})
    with pytest.raises(Refused, match="read-only"):
        read_only.call("a", "audit_check", asked | {"save": True})
    assert tools.call("a", "audit_check", asked | {"save": True})["saved"]
    assert counts(embedded("audit")) == [(1, 0, 1)]
    assert (repo.root / ".probanda-audit.toml").read_text().startswith("# Ours.\n")
    with pytest.raises(NotFound):
        tools.call("a", "audit_check", asked)


def test_markdown_keeps_a_rule_as_text(embedded, repo):
    repo.commit(0, "Never use `--no-verify`; see <img src=x> | @team\n")
    embedded.ingest(repo.session(1, "git commit -n"))
    out = embedded.run("audit", "--markdown").out
    assert "| Never use `--no-verify`; see \\<img src=x\\> \\| \\@team |" in out
    assert "Broken 1 time" in out
