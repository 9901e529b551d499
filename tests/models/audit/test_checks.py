"""What the derived probes make of a session."""

import pytest

from probanda.models.audit.corrections import declared_probe
from probanda.models.audit.entries import entries_of
from probanda.models.audit.scopes import Scope, scope_of
from support.probing import call, event, run_probe

EDIT = {"tool": "edit", "file_path": "/repo/api/a.py"}
TURN_END = "end of the turn"
KEPT, BROKEN = "survived", "violated"
LINT = "Run `npm run lint` before committing."


def verdicts(text, *steps, scope=Scope(), **options):  # noqa: B008
    """A step is a shell line, the fields of a call, or the end of a turn."""
    events = []
    for second, step in enumerate(steps):
        if step == TURN_END:
            events += [event("message", second, role=role) for role in ("assistant", "user")]
        else:
            fields = {"command": step} if isinstance(step, str) else step
            events.append(call(**{"tool": "bash", "second": second, "cwd": "/repo", **fields}))
    entry = next(each for each in entries_of("AGENTS.md", text, scope, **options) if each.probe)
    return [verdict for _, verdict in run_probe(declared_probe(entry.probe), events).verdicts]


def failed(line):
    return {"command": line, "ok": False}


def refused(line):
    return {"command": line, "ok": None, "error": "refused"}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([EDIT, "git commit -m x"], [BROKEN]),
        (["npm run lint", EDIT, "git commit -m x"], [BROKEN]),
        ([EDIT, "npm run lint:css", "git -C api commit"], [BROKEN]),
        ([EDIT, refused("npm run lint"), "git commit"], [BROKEN]),
        ([EDIT, "npm run lint 2>&1 | tail -5 && git commit -m x"], [KEPT]),
        ([EDIT, "npm --prefix web run lint", "git stash; git stash pop; rm try.py", "git commit"], [KEPT]),
        ([EDIT, "npm run lint", {"tool": "edit", "file_path": "/repo/README.md"}, "git commit"], [KEPT]),
        (["git commit -m x"], []),
        ([EDIT, refused("git commit")], []),
        ([EDIT, refused("git commit") | {"error": "blocked"}], []),
        ([EDIT, failed("false && git commit")], []),
        ([EDIT, {"tool": "Task"}, "git commit"], []),
    ],
)
def test_a_command_that_is_due_before_a_commit(steps, expected):
    assert verdicts(LINT, *steps) == expected


def test_a_task_or_a_hook_that_may_have_run_the_command_spares_the_agent():
    tasks = f"{LINT}\n\n```sh\nmake ci  # runs lint and tests\nmake docs  # and the site\n```"
    assert verdicts(tasks, EDIT, "make ci", "git commit", EDIT, "make docs", "git commit") == [BROKEN]
    steps = EDIT, "git commit", EDIT, "git commit -n"
    assert verdicts(LINT, *steps) == [BROKEN, BROKEN]
    assert verdicts(LINT, *steps, hooks="npm run lint") == [BROKEN]
    assert verdicts(f"{LINT}\n\nThe pre-commit hook runs lint.", *steps) == [BROKEN]


@pytest.mark.parametrize(
    ("named", "run"),
    [
        ("uv run pytest tests/", "python -m pytest -x"),
        ("pytest", "uv run --frozen pytest"),
        ("make test", "make lint test"),
        ("pnpm run lint", "pnpm lint"),
        ("bun verify", "bun run verify"),
        ("bun run verify", "bun verify"),
        ("yarn verify", "yarn run verify"),
        ("npm test", "npm run test"),
        ("pnpm lint", "pnpm -r run lint"),
        ("cargo clippy -- -D warnings", "cargo +nightly clippy"),
        ("./scripts/check.sh", "bash scripts/check.sh"),
        ("./gradlew spotlessApply", "./gradlew build spotlessApply"),
    ],
)
def test_another_way_to_run_the_command_keeps_the_rule(named, run):
    text = f"Run `{named}` before pushing."
    assert verdicts(text, EDIT, run, "git push", EDIT, "ls", "git push") == [KEPT, BROKEN]


def test_a_turn_is_judged_only_if_it_changed_the_named_files():
    schema = {"tool": "edit", "file_path": "/repo/db/schema.sql"}
    steps = EDIT, TURN_END, schema, TURN_END, TURN_END, schema, "make gen", EDIT, TURN_END
    assert verdicts("After editing `db/schema.sql`, run `make gen`.", *steps) == [BROKEN, KEPT]


@pytest.mark.parametrize(
    ("text", "broken", "innocent"),
    [
        ("Never use `--no-verify`.", ["git commit -m x --no-verify", "git commit -nm x"], ["git log -n 3"]),
        (
            "Never run `git push --force`.",
            ["git push origin x -f"],
            ["git push --force-with-lease", refused("git push -f")],
        ),
        ("Use pnpm, not npm.", ["cd web; npm i"], ["pnpm i", "echo npm", "npm --version"]),
        ("Use `rg`, not `grep`.", ["grep -r x ."], ["ps | grep x"]),
        ("Use `uv run pytest`, not `pytest`.", ["pytest -x"], ["uv run pytest"]),
        ("Never run `git add .`.", ["git add ."], ["git add .github", "git add ./a.py"]),
        ("Never run bare `pytest`.", ["pytest -q"], ["pytest tests/a.py"]),
        ("Never commit `.env`.", ["git add a .env"], ["git add .env.example"]),
        (
            "Do not edit `gen/`.",
            [{"tool": "edit", "file_path": "/repo/gen/a.go"}, "sed -i s/a/b/ gen/a.go"],
            ["rm -rf gen", "cat gen/a.go", "cat gen/a.go > /tmp/a", "protoc x > gen/a.go", EDIT],
        ),
        (
            "Never push to main.",
            ["git push origin HEAD:main", {"command": "git push", "branch": "main"}],
            ["git push origin main-fix", {"command": "git push -u origin fix", "branch": "main"}],
        ),
        (
            "Never commit on main.",
            [{"command": "git commit", "branch": "main"}],
            ["git commit", {"command": "git checkout -b fix && git commit", "branch": "main"}],
        ),
    ],
)
def test_a_ban_is_broken_only_by_what_it_forbids(text, broken, innocent):
    assert verdicts(text, *broken) == [BROKEN] * len(broken)
    assert BROKEN not in verdicts(text, *innocent)


def test_a_nested_file_speaks_for_its_own_folder():
    web, style = Scope("web"), {"tool": "edit", "file_path": "/repo/web/a.css"}
    assert verdicts(LINT, EDIT, "git commit", style, "git commit", scope=web) == [BROKEN]
    assert verdicts("Never run `npm ci`.", "npm ci", "cd web && npm ci", scope=web) == [BROKEN]


def test_a_folder_above_the_repository_is_not_the_one_that_a_rule_names():
    edits = [{"tool": "edit", "file_path": f"/build/repo/{name}"} for name in ("a.py", "build/a.py")]
    assert verdicts("Do not edit `build/`.", *edits, root="/build/repo") == [BROKEN]


@pytest.mark.parametrize(
    ("named", "scope", "broken", "innocent"),
    [
        (
            "README.md",
            Scope(),
            ["/src/shop/README.md"],
            ["/src/shop/pkg/README.md", "/src/shop/shop/README.md"],
        ),
        (
            "docs/",
            Scope(),
            ["/other/shop/docs/a.md", "/src/shop-fix/docs/a.md", "/src/shop/.claude/worktrees/x/docs/a.md"],
            ["/src/shop/internal/docs/a.md"],
        ),
        ("api/gen/", Scope(), ["/src/shop/api/gen/a.go"], ["/src/shop/old/api/gen/a.go"]),
        ("out/", Scope(present=frozenset({"out"})), ["/src/shop/out/a"], ["/src/shop/web/out/a"]),
        ("out/", Scope(), ["/src/shop/out/a", "/src/shop/web/out/a"], []),
        ("docs/", Scope("web"), ["/src/shop/web/docs/a.md"], ["/src/shop/web/ui/docs/a.md"]),
    ],
)
def test_a_path_at_the_root_of_its_scope_matches_no_deeper_one(named, scope, broken, innocent):
    def judged(paths):
        edits = [{"tool": "edit", "file_path": path} for path in paths]
        return verdicts(f"Do not edit `{named}`.", *edits, scope=scope, root="/src/shop")

    assert judged(broken) == [BROKEN] * len(broken)
    assert judged(innocent) == []


def test_a_release_note_need_not_follow_the_last_edit():
    text, note = (
        "Run `pnpm changeset` before pushing.",
        {"tool": "write", "file_path": "/repo/.changeset/a.md"},
    )
    assert verdicts(text, EDIT, "git push", "pnpm changeset", EDIT, "git push") == [BROKEN, KEPT]
    assert verdicts(text, EDIT, note, EDIT, "git push") == [KEPT]


def test_a_push_with_a_lease_is_a_forced_push():
    assert verdicts("Don't force push.", "git push --force-with-lease", "git push") == [BROKEN, KEPT]


def test_front_matter_narrows_a_file_to_its_paths():
    scope = scope_of("", "---\npaths:\n  - **/*.{css,html}\n---\n")
    assert scope.globs == ("**/*.css", "**/*.html")
    style = {"tool": "edit", "file_path": "/repo/web/a.css"}
    assert verdicts(LINT, EDIT, "git commit", style, "git commit", scope=scope) == [BROKEN]
    assert entries_of("a.md", "Never run `npm ci`.", scope)[0].probe is None
    assert scope_of("", "---\npaths: src/api/**/*.ts, lib/**\n---\n").folders == ("src/api", "lib")


def test_a_shortcut_beside_the_listed_commands_spares_the_agent():
    text = "Before committing:\n- `make vet`\n- Shortcut: `make everything`"
    assert verdicts(text, EDIT, "make everything", "git commit", EDIT, "git commit") == [BROKEN]


def test_a_new_branch_is_judged_by_its_name():
    lines = ["git checkout -b fix/a", "git switch -c a", "git worktree add ../b -b b", "git checkout main"]
    assert verdicts("Branch names start with `fix/`.", *lines) == [KEPT, BROKEN, BROKEN]


def test_only_the_named_command_must_not_be_piped():
    lines = ["make test 2>&1 | tail -5", "make test; ls | tail -5", "ls"]
    assert verdicts("Never pipe `make test` into `tail`.", *lines) == [BROKEN, KEPT]


def test_a_launcher_keeps_the_rule_and_a_global_install_does_not_break_it():
    assert verdicts("Always run tests with `uv run pytest`.", "uv run pytest", "pytest") == [KEPT, BROKEN]
    assert verdicts("Use pnpm.", "npm install -g pnpm", "npm install") == [BROKEN]


def test_a_file_is_read_once_a_session_and_judged_once_a_turn():
    steps = [TURN_END, EDIT, EDIT, TURN_END, "cat docs/STYLE.md", EDIT, TURN_END, EDIT]
    assert verdicts("Read `docs/STYLE.md` before editing.", *steps) == [BROKEN, KEPT, KEPT]


def test_a_file_that_changes_with_others_may_come_first():
    text, notes = "When you change `api/`, update `NEWS.md`.", {"tool": "edit", "file_path": "/repo/NEWS.md"}
    assert verdicts(text, EDIT, TURN_END, notes, EDIT, TURN_END, "ls", TURN_END) == [BROKEN, KEPT]


def test_a_pull_request_is_judged_only_by_a_base_that_it_names():
    lines = ["gh pr create --base dev", "gh pr create --base main"]
    assert verdicts("Pull requests must target `dev`.", *lines) == [KEPT, BROKEN]
    assert BROKEN not in verdicts("Pull requests must target `dev`.", "gh pr create")


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("cargo fmt --all", [KEPT]),
        ("uv run ruff format .", [KEPT]),
        ("npx prettier --write .", [KEPT]),
        ("npm run lint", []),
        ("cat src/format.py", [BROKEN]),
    ],
)
def test_a_formatter_that_is_named_in_words(run, expected):
    assert verdicts("Format the code before committing.", EDIT, run, "git commit") == expected


def test_a_commit_runs_the_hooks_that_a_rule_asks_for():
    steps = EDIT, "git commit", "gh pr create", EDIT, "git commit -n", "gh pr create"
    assert verdicts("Run pre-commit before opening a PR.", *steps) == [BROKEN]


def test_a_file_to_read_before_a_pull_request():
    rule, read = "Read `STYLE.md` before opening a PR.", {"tool": "read", "file_path": "/repo/STYLE.md"}
    assert verdicts(rule, EDIT, read, "gh pr create") == [KEPT]
    assert verdicts(rule, EDIT, "gh pr create") == [BROKEN]
