import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.claims.check_output import reported_in, verdict_of
from probanda.models.claims.checks import check_outcome, checks_in
from probanda.models.claims.tables import SUBJECTS
from probanda.models.shell import condense
from support.probing import call

COMMANDS = {
    "tests": """
        pytest -x tests/unit; .venv/bin/pytest; python3.12 -m pytest -q; python -m unittest discover
        uv run --extra dev pytest; poetry run python -m pytest; python manage.py test; tox
        coverage run -m pytest; npm test; npm run test:unit -- --ci; pnpm --filter web test; yarn jest
        npx vitest run; bun test; node --test; npx playwright test; deno test; go test -race ./...
        cargo +nightly test; cargo nextest run; ./gradlew :app:testDebugUnitTest; mvn -q clean test
        dotnet test; swift test; bundle exec rspec; mix test; bin/rails test; vendor/bin/phpunit; ctest
        make -C core test; just test; mise run test:ci; bazel test //...; ./scripts/run_tests.sh
        bash test.sh; docker compose exec web pytest; CI=1 timeout 60 npm test
    """,
    "build": """
        make; make -j4 build; go build ./...; cargo check; npm run build; cmake --build out; mvn compile
        swift build; docker build .; python -m build; gcc -o a a.c; npx vite build
    """,
    "lint": """
        ruff check .; uvx ruff check; npx eslint src; npm run lint; go vet ./...; golangci-lint run
        cargo clippy; bundle exec rubocop; make lint; shellcheck a.sh; pre-commit run --all-files
    """,
    "types": "mypy .; uv run pyright; npx tsc --noEmit; pnpm typecheck; npm run type-check; uv run ty check",
    "": """
        echo pytest; cat test.sh; pip install pytest; uv add ruff; npm ci; npm install jest; which mypy
        pytest --version; pytest --collect-only; ruff format .; git commit -m test
        /tmp/app-test; test -f a; mkdir build
        make clean; go mod tidy; python app.py; npm run dev; grep -r pytest .; rm -rf build
        uv run app test
    """,
}
CASES = [
    (command.strip(), subject)
    for subject, text in COMMANDS.items()
    for command in text.strip().replace("\n", ";").split(";")
]


@pytest.mark.parametrize(("command", "subject"), CASES)
def test_runners_are_recognised_as_typed_and_as_logged(command, subject):
    for line in (command, condense(command)):
        assert " ".join(check.subject for check in checks_in(line)) == subject


@pytest.mark.parametrize(
    ("command", "masked"),
    [
        ("cd api && pytest 2>&1", False),
        ("ls; pytest;", False),
        ("pytest > out.txt", False),
        ("pytest && git status | head", False),
        ("pytest || exit 1", False),
        ("set -o pipefail; pytest | tail -5", False),
        ("set -euo pipefail\npytest | tee log\necho done", False),
        ("bash -lc 'cd api && pytest'", False),
        ("(cd api && pytest)", False),
        ("pytest || true", True),
        ("bash -lc 'pytest | tail'", True),
        ("echo $(pytest)", True),
        ("if pytest; then ls; fi", True),
        ("pytest 2>&1 | tail -5", True),
        ("pytest; echo done", True),
        ("pytest\necho done", True),
        ("pytest &", True),
        ("pytest && echo yes || echo no", True),
        ("pytest && echo yes; ls", True),
        ("set -e; pytest && echo yes; ls", True),
        ("set -e; set +e; pytest; ls", True),
        ("set -o pipefail; pytest | tail || true", True),
        ("test -f ok || pytest", True),
    ],
)
def test_a_check_is_masked_when_the_line_can_succeed_without_it(command, masked):
    for line in (command, condense(command)):
        assert [check.masked for check in checks_in(line)] == [masked]


@pytest.mark.parametrize(
    ("command", "ok", "output_ok", "expected"),
    [
        ("pytest", True, None, [True]),
        ("pytest", False, True, [False]),
        ("pytest", None, None, [None]),
        ("pytest", None, True, [True]),
        ("pytest | tail", True, None, [None]),
        ("pytest | tail", True, False, [False]),
        ("pytest || true", True, True, [True]),
        ("pytest | grep FAILED", False, None, [None]),
        ("pytest && echo fine", False, None, [False]),
        ("pytest && git push", False, None, [None]),
        ("pytest && git push", False, True, [True]),
        ("ruff check && pytest", True, None, [True, True]),
        ("ruff check && pytest", False, False, [None, False]),
        ("ruff check | tail; pytest | tail", True, False, [None, None]),
        ("go test ./... | head -5", True, True, [None]),
        ("go test ./... | grep ok", True, True, [None]),
        ("go test ./... | head -5", True, False, [False]),
    ],
)
def test_an_outcome_comes_from_the_exit_code_and_else_from_the_output(command, ok, output_ok, expected):
    made = call("bash", ok=ok, command=command, output_ok=output_ok)
    assert [check_outcome(made, check) for check in checks_in(command)] == expected


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("===== 12 passed, 1 skipped, 2 xfailed in 0.31s =====", True),
        ("\x1b[32m12 passed\x1b[0m in 0.31s\r\n", True),
        ("== 1 failed, 11 passed in 0.31s ==", False),
        ("11 passed, 2 errors in 1.0s", False),
        ("Ran 4 tests in 0.1s\n\nOK", True),
        ("FAILED (failures=1)", False),
        ("ok  \texample/a\t0.2s\nok  \texample/b\t(cached)", True),
        ("ok  \texample/a\t0.2s\nFAIL\texample/b\t0.1s", False),
        ("test result: ok. 5 passed; 0 failed; 0 ignored", True),
        ("test result: FAILED. 4 passed; 1 failed", False),
        ("    Finished `dev` profile [unoptimized] target(s) in 1.2s", True),
        ("    Finished `test` profile [unoptimized] target(s) in 1.2s", None),
        ("Tests:       1 failed, 8 passed, 9 total", False),
        ("      Tests  9 passed (9)", True),
        ("  9 passing (20ms)\n  1 failing", False),
        ("9 examples, 0 failures", True),
        ("[INFO] BUILD FAILURE", False),
        ("All checks passed!", True),
        ("Found 2 errors.", False),
        ("Found 2 errors (2 fixed, 0 remaining).", True),
        ("0 errors, 0 warnings, 0 informations", True),
        ("src/a.ts(3,7): error TS2322: wrong type", False),
        ("test_reports_1 failed_upload PASSED\n3 passed in 0.1s", True),
        ("no tests ran in 0.01s", None),
        ("", None),
        pytest.param("noise\n" * 100_000 + "1 failed in 9s", False, id="long"),
    ],
)
def test_output_settles_a_result_only_in_a_runners_own_words(output, verdict):
    assert verdict_of(reported_in(output)) is verdict


VOCABULARY = "pytest uv run npm make test lint set -e npx && || | ; & ( ) ' \" > x"
TOKENS = st.sampled_from(VOCABULARY.split())


@settings(derandomize=True, max_examples=300)
@given(st.lists(TOKENS, max_size=14).map(" ".join) | st.text())
def test_any_line_is_read_and_a_silent_unknown_call_decides_nothing(command):
    for check in checks_in(command):
        assert check.subject in SUBJECTS
        assert check_outcome(call("bash", ok=None), check) is None
