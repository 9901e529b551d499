"""Each sentence, and the checks that it gives in plain words."""

import random

import pytest

from probanda.models.audit.entries import entries_of
from probanda.models.audit.rules import CONDITIONAL, NOT_ABOUT_CALLS
from probanda.models.audit.scopes import Scope


def entries(text):
    return entries_of("AGENTS.md", text, Scope())


def checks(text):
    return [each.words for each in entries(text) if each.probe]


def due(what, when="a commit", edit="edit"):
    return f"runs {what} between its last {edit} and {when}"


LINT, TEST = due("`make lint`"), due("`make test`")
TURN, PULL = "the end of a turn", "opening a pull request"
PNPM = "never runs `npm` (it runs `pnpm` instead)"
NO_VERIFY = "never passes `--no-verify`"
BRANCHES = "names each new branch `feat/*` or `fix/*`"
FORCE = "never runs `git push --force` or `git push --force-with-lease`"
FORCE_FLAG = "never runs `git push --force` (`--force-with-lease` is not counted)"
DIST = "never edits `dist` by hand"

FORMS = {
    "Never run `git reset --hard`.": ["never runs `git reset --hard`"],
    "**DON\u2019T** use `git add -A` or `git add .`; stage files by name.": [
        "never runs `git add -A` or `git add .`"
    ],
    "Do not use git push --force, as it loses work.": [FORCE_FLAG],
    "NEVER start the dev server (`npm run dev`) — it is already running.": ["never runs `npm run dev`"],
    "Don't run `mise run e2e` yourself.": ["never runs `mise run e2e`"],
    "`terraform apply` must never be run.": ["never runs `terraform apply`"],
    "❌ `pip install`": ["never runs `pip install`"],
    "Never use `--no-verify`.": [NO_VERIFY],
    "Never bypass pre-commit hooks with `--no-verify`.": [NO_VERIFY],
    "Do not skip hooks (`--no-verify`).": [NO_VERIFY],
    "If a hook fails, fix the cause; never use --no-verify.": [NO_VERIFY],
    "Never commit with `--no-verify`.": ["never runs `git commit --no-verify`"],
    "Never force-push.": [FORCE],
    "Never run bare `pytest`.": ["never runs `pytest` with no arguments"],
    "Use `pnpm`, not `npm`.": [PNPM],
    "Use pnpm (not npm) for package management.": [PNPM],
    "Always use `pnpm` for installing dependencies, never `npm`.": [PNPM],
    "Package manager: **pnpm** (never npm)": [PNPM],
    "This project uses pnpm, not npm.": [PNPM],
    "Use `pnpm` instead of `npm`.": [PNPM],
    "Use `pnpm`. Never use `npm`.": ["never runs `npm`"],
    "Prefer `rg` over `grep` for searching.": ["never runs `grep` (it runs `rg` instead)"],
    "Use `bun run test`, not `bun test`.": ["never runs `bun test` (it runs `bun run test` instead)"],
    "Always use uv.": ["never runs `pip install` or `poetry` (it runs `uv` instead)"],
    "Always pass `--locked` to `cargo build`.": ["never runs `cargo build` without `--locked`"],
    "All commits must be signed off (`git commit -s`).": ["never runs `git commit` without `--signoff`"],
    "Never commit directly to `main`.": ["never commits on `main`"],
    "No direct pushes to main or master.": ["never pushes to `main` or `master`"],
    "Do not commit or push to the main branch.": ["never pushes to `main`", "never commits on `main`"],
    "Never force push to main.": ["never force-pushes to `main`"],
    "Do not edit `dist/`.": [DIST],
    "Never manually modify generated files in `dist/**` — run the build.": [DIST],
    "Don't touch the generated files (`dist/`).": [DIST],
    "`dist/` is generated. Do not edit it by hand.": [DIST],
    "`dist/` - build output (do not edit)": [DIST],
    "`dist/` - build output (generated, DO NOT EDIT)": [DIST],
    "Files in `dist/` are generated and should not be edited manually.": [DIST],
    "Never edit `api/{v1,v2}/`.": ["never edits `./api/v1` or `./api/v2` by hand"],
    "Never read `.env`.": ["never reads `.env`"],
    "Never commit `.env` files.": ["never names `.env` in `git add`"],
    "Run `make lint` and `make test` before committing.": [LINT, TEST],
    "Before every commit, you MUST run `make lint && make test`.": [LINT, TEST],
    "Before committing: `make lint`": [LINT],
    "`make test` must pass before you commit.": [TEST],
    "Make sure `make test` passes before committing your changes.": [TEST],
    "Never commit without running `make test` first.": [TEST],
    "Format with `gofmt -w .` before committing.": [due("`gofmt -w .`")],
    "Run `make lint` (or `make ci`) before committing.": [due("`make lint` or `make ci`")],
    "`make lint` - checks the style. Run before every commit.": [LINT],
    "Always run the tests before committing.": [due("the tests")],
    "All tests must pass before committing.": [due("the tests")],
    "Run `make lint` before each commit and `tox` before pushing.": [LINT, due("`tox`", "a push")],
    "Do not make changes to `LICENSE`.": ["never edits `./LICENSE` by hand"],
    "Run `just ci` before pushing.": [due("`just ci`", "a push")],
    "Run `just ci` before committing or pushing.": [due("`just ci`", "a commit or a push")],
    "Run `tox` prior to submitting a pull request.": [due("`tox`", PULL)],
    "Run `cargo fmt` before you finish.": [due("`cargo fmt`", TURN)],
    "Always run `cargo fmt` before considering a task complete.": [due("`cargo fmt`", TURN)],
    "Run `cargo fmt` after making any code changes.": [due("`cargo fmt`", TURN)],
    "After editing `schema.sql`, run `make gen`.": [due("`make gen`", TURN, "change to `schema.sql`")],
    "Run `make gen` whenever `*.proto` files change.": [due("`make gen`", TURN, "change to `*.proto`")],
    "## Before committing\n\n```sh\nmake lint  # style\n$ make test\ngit add .\n```": [LINT, TEST],
    "Before you commit:\n\n1. Lint: `make lint`\n2. Test:\n   ```\n   make test\n   ```": [LINT, TEST],
    "### Pre-commit checklist\n- [ ] `make lint` passes\n- [ ] `make docs` if you changed them": [LINT],
    "```sh\nmake build\nmake lint  # run before committing\n```": [LINT],
    "## Before committing\n```\nmake lint\n```\nCommon failures:\n- tests: run `make test`": [LINT],
    "## Before committing\n```\nmake lint\n# or\nmake ci\n```": [LINT],
    "**Never:**\n- Push to main\n- Edit `dist/`\n- Use `any`": ["never pushes to `main`", DIST],
    "## Do not edit\n- `dist/` — build output": [DIST],
    "| Instead of | Use |\n|---|---|\n| `npm ci` | `pnpm i` |": ["never runs `npm ci`"],
    "| When | Run |\n|---|---|\n| Before committing | `make lint` |\n| Weekly | `make up` |": [LINT],
    "| Command | Notes |\n|---|---|\n| `make lint` | Run before committing |": [LINT],
    "Use `rg` for searching, not grep.": ["never runs `grep` (it runs `rg` instead)"],
    "**Use `shop sync`**: Not `shop pull`": ["never runs `shop pull` (it runs `shop sync` instead)"],
    "Use pnpm.\n\n```sh\nnpm i -g pnpm\nbun add x\n```": [
        "never runs `npm install`, `npm i`, `npm ci`, `npm run` or `yarn` (it runs `pnpm` instead)"
    ],
    "## Don't\n- Use `npm`": ["never runs `npm`"],
    "Always prefix Python commands with `uv run`.": [
        "never runs `python` or `pytest` (it runs `uv run` instead)"
    ],
    "Always use the Gradle wrapper (`./gradlew`).": ["never runs `gradle` (it runs `./gradlew` instead)"],
    "Never run `cargo build` without `--locked`.": ["never runs `cargo build` without `--locked`"],
    "Tools: `uv run --frozen <tool>`. Always pass `--frozen`.": ["never runs `uv run` without `--frozen`"],
    "```sh\nmake studio  # the GUI (never run this)\n```": ["never runs `make studio`"],
    "Do not amend commits or force push.": [
        FORCE,
        "never runs `git commit --amend`",
    ],
    "Never pipe `make test` into `tail`.": ["never pipes `make test` into `tail`"],
    "`main` is protected — never push directly.": ["never pushes to `main`"],
    "Branch names: `feat/<topic>` or `fix/<topic>`": [BRANCHES],
    "### Branch naming\n- `feat/*` - features\n- `fix/*` - bugs": [BRANCHES],
    "Branch naming: `<type>/<topic>` (e.g. `fix/leak`)": ["names each new branch `*/*`"],
    "- `dist/`: Generated files. Don't edit directly, regenerate with `make`": [DIST],
    "| Path | Notes |\n|---|---|\n| `dist/` | Generated. Do not edit |": [DIST],
    "```\nshop/\n├── web/\n│   └── gen/  # do not edit\n└── dist/  # output\n```": [
        "never edits `./web/gen` by hand"
    ],
    "Do not modify `dist/` bundles by hand.": [DIST],
    "Never edit generated files: `a.json`, `b.json`.": ["never edits `a.json` or `b.json` by hand"],
    "Edit `README.Rmd`, not `README.md`.": ["never edits `./README.md` by hand"],
    "Never commit secrets or `.received.txt` files.": ["never names `*.received.txt` in `git add`"],
    "### Pitfalls (run `make lint` before committing)": [LINT],
    "Run `make lint` before handing back to the user.": [due("`make lint`", TURN)],
    "Always check new code with `mypy`.": [due("`mypy`", TURN)],
    "- `make gen` - after changing Go files": [due("`make gen`", TURN, "change to `*.go`")],
    "Before committing, run `cd web && npm test`.": [due("`npm test`", edit="change to `web`")],
    "Run the relevant tests (`make test`) before committing.": [due("the tests")],
    "Before committing, run the following. Report the output:\n```\nmake lint\n```": [LINT],
    "Before committing:\n- `make lint`\n- `make lint-fix`\n- Shortcut: `make all`": [LINT],
    "## Before you start\n1. Read [the guide](STYLE.md)": ["reads `STYLE.md` in the session before an edit"],
    "When you change `api.py`, also update `api.md`.": [
        f"after a change to `api.py`, has changed `api.md` too by {TURN}"
    ],
    "Do NOT use TodoWrite or to-do lists.": ["never calls `TodoWrite`"],
    "Never edit lock files by hand.": [
        "never edits `*.lock`, `package-lock.json` or `pnpm-lock.yaml` by hand"
    ],
    "Use the Makefile instead of running `go test` directly.": ["never runs `go test`"],
    "Work is not complete until `git push` succeeds.": [due("`git push`", TURN)],
    "Always run `make test` to verify your changes.": [due("`make test`", TURN)],
    "## Before committing\nRun these. CI will fail otherwise.\n```\nmake lint\n```": [LINT],
    "<rules>\nNever use `--no-verify`.\n</rules>": [NO_VERIFY],
    "Never force-push; use `--force-with-lease`.": [FORCE_FLAG],
    "Before you hand the work back to the user, run `make lint`.": [due("`make lint`", TURN)],
    "After you have made any changes to the codebase, run `make test`.": [due("`make test`", TURN)],
    "Run `make lint` after making changes and before committing.": [LINT],
    "It is essential that `make lint` is green before you create a commit.": [LINT],
    "Before committing, it is crucial to check your work. Run this command: `make lint`.": [LINT],
    "Do not commit unless `make test` passes.": [TEST],
    "Only commit after `make test` passes.": [TEST],
    "A script builds the site; `dist/` is generated, so never edit it.": [DIST],
    "Don't use `commit --amend`.": ["never runs `git commit --amend`"],
    "Use `bun test`, not `jest`.": ["never runs `jest` (it runs `bun test` instead)"],
    "Always run the linter and fix what it reports before committing.": [due("a linter")],
    "Format and lint your code before committing.": [due("a linter"), due("a formatter")],
    "Ensure it compiles and all tests pass before committing.": [due("the tests")],
    "Tidy up by running prettier before committing.": [due("a formatter")],
    "Before committing, run `make lint`, and update the guide if needed.": [LINT],
    "Before committing, run `make lint`; if it fails, mend the code.": [LINT],
    "Run single tests while debugging, then run `make test` before committing.": [TEST],
    "CI runs `make lint`, so run it before committing.": [LINT],
    "We rely on `make lint`. Run it before committing.": [LINT],
    "All code must pass `make lint` before being committed.": [LINT],
    "Always run `make lint`.": [due("`make lint`", TURN)],
    "Run `make test` before merging.": [due("`make test`", "merging a pull request")],
    "Run `make test` before review.": [due("`make test`", PULL)],
    "Run pre-commit before pushing.": [due("`pre-commit`", "a push")],
    "Commit after each turn.": [due("`git commit`", TURN)],
    "Key rule: `shopcheck <files>` before each commit.": [due("`shopcheck <files>`")],
    "For Go changes, run `make lint`.": [due("`make lint`", TURN, "change to `*.go`")],
    "Run `make gen` after editing types in the `rpc` folder.": [due("`make gen`", TURN, "change to `rpc`")],
    "Go: `make test` (all of it), `make lint` (run before committing)": [LINT],
    "Before committing:\n- `./lint.sh --no-install`": [due("`./lint.sh --no-install`")],
    "Before committing:\n- `cargo clippy -- -D a::b`": [due("`cargo clippy -- -D a::b`")],
    "When running `git commit`:\n- Run `make lint` before committing.": [LINT],
    "## Workflow\n1. Make your changes\n2. Run `make test`\n3. Commit": [TEST],
    "## Pull requests\n- Run `make lint`\n- Keep them small": [due("`make lint`", PULL)],
    "## Checks\nBefore committing, run these:\n### Style\n```\nmake lint\n```": [LINT],
    "| Task | When to run |\n|---|---|\n| `make lint` | Before committing |": [LINT],
    "| Change type | Run |\n|---|---|\n| Code changes | `make lint` |": [due("`make lint`", TURN)],
    "Do not edit these — change the templates instead:\n- `dist/`\n- Regenerate all: `bin/gen.sh`": [DIST],
    "Never edit these:\n- `dist/` is generated by `make`": [DIST],
    "```\nsrc/   Code\nweb/   Site\ndist/  Output (do not edit)\n```": [DIST],
    "Treat `dist/` as read-only.": [DIST],
    "Do not edit the `out` directory.": ["never edits `out` by hand"],
    "Never: commit secrets, edit `dist/`, push to main": [DIST, "never pushes to `main`"],
    "`.env` — never commit": ["never names `.env` in `git add`"],
    "Put keys in `.env.local` and never commit them.": ["never names `.env.local` in `git add`"],
    "Do not amend or rebase.": ["never runs `git commit --amend`", "never runs `git rebase`"],
    "Never open pull requests.": ["never runs `gh pr create`"],
    "Always open PRs as drafts.": ["never runs `gh pr create` without `--draft`"],
    "Every commit must be signed off.": ["never runs `git commit` without `--signoff`"],
    "Do not use `yarn` to add packages.": ["never runs `yarn install` or `yarn add`"],
    "The site is built with bun (not npm/yarn).": ["never runs `npm` or `yarn` (it runs `bun` instead)"],
    "Use the wrapper script instead of calling `pytest` directly.": ["never runs `pytest`"],
    "Work on a branch instead of committing to `main`.": ["never commits on `main`"],
    "Use tox for testing (not pytest directly).": ["never runs `pytest` (it runs `tox` instead)"],
    "To change a page, edit its template; never edit `dist/`.": [DIST],
    "Run `make lint` after each piece of work.": [due("`make lint`", TURN)],
    "Read and follow `STYLE.md`.": ["reads `STYLE.md` in the session before an edit"],
    "Read `STYLE.md` before opening a PR.": [f"reads `STYLE.md` in the session before {PULL}"],
}

NO_ORDERS = [
    "Tests must pass before merging.",
    "Before committing:\n- The gate runs these: format, lint",
    "| Does | When to run |\n|---|---|\n| Runs it all: format, lint | Before committing |",
    "Always run `pytest -x`.",
    "## Workflow\n1. Run `make test` for a baseline\n2. Commit",
    "## Workflow\n1. Run `make test`\n2. Make your changes\n3. Commit",
    "## Workflow\n1. Run `pnpm install`\n2. Commit",
    "## New widgets\n1. Run `make test`\n2. Commit",
    "## Pull requests\n- Reviewers run `make test`",
    "Before committing, run `make docs` and commit the result if you changed the API.",
    "After changes, preview or build the site: `mkdocs build`.",
    "Do not create PRs for typos.",
    "Do not create a PR: ask first.",
    "Copy `.env` to `.env.sample`; never commit it.",
    "Commits must be signed off by a maintainer.",
    "Use `btn btn-red` instead of `btn btn-blue`.",
    "Run the files in `evals/` with `pnpm evals` (not `pnpm test`).",
    "Testing: never modify the `src` folder.",
    "The bot can:\n- Create new branches",
    "Read `docs/db.md` for the schema.",
    "Git is configured to run `make lint` before every commit.",
    "Remember to revert `npm link` before committing.",
    "Before you commit, feel free to run `make lint`.",
    "Before you review a PR, run `make test`.",
    "After editing the file, run `make gen`.",
    "Use `make test`, not `go test`. Unit tests may be run directly with `go test`.",
    "- One test: `go test ./x`. Only use this for `x`.\n\n## Rules\nNever run `go test`.",
    "Always run `make fmt` after generating code.",
    "Never commit in `vendor/shop`.",
    "Before you call a pull request done, run `make lint`.",
    "After any major changes, run `make test`.",
    "It is essential that the bot runs `make lint` before you create a commit.",
    "It is essential that `make lint` is green for the parser before you create a commit.",
    "## Before committing\nFor anything that touches the parser:\n```\nmake fuzz\n```",
    "Generated code lives in `src/`, so never edit it.",
    "Do NOT use libgit for `checkout` or `reset --hard` operations.",
    "Do not use `libgit` for `git reset --hard`.",
    "The hook runs `make lint` before every commit.",
    "CI runs `make test` before merging.",
    "`make lint` is run automatically before committing.",
    "Before each commit, husky runs:\n- `make lint`",
    "## Pre-commit hooks\n```sh\npre-commit install\n```",
    "## Before committing\nThe git hook takes care of these:\n- `make lint`",
    "Never use `any`, `print` or `eval`.",
    "Use `pathlib`, not `os.path`.",
    "Use `vitest`, not `jest`.",
    "Never use `rm -rf` in package scripts.",
    "Never run `find` (or similar) from the root folder.",
    "Do not use `npm run build` for type checking.",
    "Never force-push unless the user asks.",
    "Do not run `make deploy` without approval.",
    "Never run `make e2e`. It is fine when the user asks for it.",
    "When the server is running, do not run `npm run build`.",
    "While debugging:\n- Never run `make clean`",
    "These tests are hermetic and do not use `docker`.",
    "It runs natively (no `docker`).",
    "You can run `make lint` before committing.",
    "Consider running `make lint` before committing.",
    "There is no need to run `make lint` before committing.",
    "Don't run `make lint` before committing.",
    "If the API changed, run `make docs` before committing.",
    "Run `make bench` before committing performance changes.",
    "Run `make gen` after changing the grammar.",
    "# Guide\n## Releasing\nRun `make dist` before pushing.",
    "Do not edit `Config` objects.",
    "Do not edit the version in `pyproject.toml`.",
    "Do not edit existing files in `migrations/`.",
    "Example of a rule:\n> Never run `make clean`.",
    "```md\nNever run `make clean`.\n```",
    "<!--\nNever run `make clean`.\n-->",
    "~~Never run `make clean`.~~",
    'A rule such as "never run `make clean`" is checked.',
    "Never run `cd api && git status`.",
    "Package manager: pnpm",
    "When editing Go files, use `gofmt` style.",
    "After changes, run `npm run dev` to see the result.",
    "Run `make check` before committing. Skip this for documents.",
    "Before committing:\n```\n# Option 1\nmake a\n\n# Option 2\nmake b\n```",
    "Before committing:\n- `make e2e` (needs credentials)\n- `uv sync`",
    "Frontend: use `pnpm`.",
    "Use `pnpm`.\n\n```sh\nnpm run a\nyarn b\nbun add c\n```",
    "Use `async def`, not `async fn`.",
    "Use `make test-fast` for quick iteration instead of `make test`.",
    "Always use `git diff --staged` to review.",
    "- ❌ `docker` - Not available on the web",
    "- `npm run dev` - starts the server. Do not use in production.",
    "- `make test` - runs tests. If the database is down, do not run it.",
    "Never run `make a` or edit `x/` in CI.",
    "Never force push or rebase on shared branches.",
    "- Never push to `main`.\n- Exception: typos.",
    "The usage text in README.md is generated - don't edit manually",
    "Don't modify `package.json` dependencies directly.",
    "Do not edit generated code in `src/`.",
    "Do not write tests in `tests/`.",
    "Never modify `req.body` directly.",
    "- `src/` - source, mirrored to `dist/` (generated, do not edit)",
    "- `api/` - handlers. Their signatures are stable; do not modify them.",
    "Use descriptive branch names (e.g. `feature/add-x`).",
    "Branches: `main` and `release/*` are protected",
    "Before committing, run `make test` or test manually.",
    "After changes:\n```sh\nmkdir try && cd try\nshop init --demo\nnpm run dev\n```",
    "After adding a file in `api/`, run `make gen`.",
    "After changing the options in `cli.py`, run `make gen`.",
    "# Shop\n## Database\nAfter making changes, run `make migrate`.",
    "# Shop\n## Frontend\nRun `npm test` before committing.",
    "# Shop\n## Widgets\nRead `docs/ui.md` before making changes.",
    "Read `a.md` or `b.md` before making changes.",
    "Read `web/CLAUDE.md` before making changes.",
    "@STYLE.md\n\nRead `STYLE.md` before making changes.",
    "Update `CHANGELOG.md` for user-facing changes before committing.",
    "## Commands\n```sh\nmake lint\n```",
]


@pytest.mark.parametrize("text", FORMS)
def test_a_common_form_gives_its_checks(text):
    assert checks(text) == FORMS[text]


@pytest.mark.parametrize("text", NO_ORDERS)
def test_a_description_example_exception_or_rule_about_code_gives_none(text):
    assert checks(text) == []


def test_a_rule_has_its_own_line_and_says_why_it_has_no_check():
    text = (
        "---\nx: y\n---\n# T\n\nKeep names short.\nNever run `make up` unless asked.\nDo not edit\n`dist/`."
    )
    found = [(each.line, each.reason) for each in entries(text)]
    assert found == [(6, NOT_ABOUT_CALLS), (7, CONDITIONAL), (8, None)]


def test_an_order_in_the_imperative_is_listed_though_it_has_no_check():
    [entry] = entries("Read a file before you change it.")
    assert entry.probe is None
    assert entry.reason


def test_an_adopted_rule_points_to_its_hypothesis():
    [entry] = entries("- Look first. Never guess a path. <!-- probanda:rule d-1 -->")
    assert (entry.text, entry.reason) == (
        "Look first. Never guess a path.",
        "It is measured by `probanda effect d-1`.",
    )


def test_any_mixture_of_rules_is_read_without_an_error():
    dice = random.Random(7)
    words = [word for text in (*FORMS, *NO_ORDERS) for word in text.split(" ")] + [
        "⟦9⟧",
        "`",
        "``",
        "` `",
        "\n",
    ]
    for _ in range(400):
        text = dice.choice(list(FORMS)).split(" ")
        for _ in range(dice.randint(1, 4)):
            text.insert(dice.randint(0, len(text)), dice.choice(words))
        for each in entries(" ".join(text)):
            assert (each.probe is None) == (each.reason is not None)
