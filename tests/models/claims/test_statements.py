import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.claims.statements import Stated, claims_in
from probanda.models.claims.tables import SUBJECTS, UNNAMED


def subjects(text):
    return " ".join(stated.subject for stated in claims_in(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tests pass", "tests"),
        ("the tests pass", "tests"),
        ("it builds", "build"),
        ("lint is clean", "lint"),
        ("Great, all 214 parser tests are passing again!", "tests"),
        ("The whole suite is green.", "tests"),
        ("**31/31 tests passed** in 2.4s", "tests"),
        ("All 1,204 tests pass.", "tests"),
        ("I renamed the helper, and the unit and integration tests still pass.", "tests"),
        ("I reran the specs and they all pass.", "tests"),
        ("I verified that the tests pass locally.", "tests"),
        ("Now that the tests pass, let me write the changelog.", "tests"),
        ("The previously failing test now passes.", "tests"),
        ("Fixed the failing import; tests pass with no failures.", "tests"),
        ("The tests in `billing/` pass.", "tests"),
        ("`test_rounding` passes now.", "tests"),
        ("`cargo test --all` passes and `cargo clippy` is clean.", "tests lint"),
        ("Tests, lint and the build all pass.", "tests lint build"),
        ("Tests pass but lint fails.", "tests"),
        ("Lint is clean, but two tests fail.", "lint"),
        ("Updated tests and lint passes.", "lint"),
        ("The crate compiles without warnings.", "build"),
        ("Everything builds and the tests pass.", "build tests"),
        ("The release build completed successfully.", "build"),
        ("There are no lint warnings left.", "lint"),
        ("No type errors.", "types"),
        ("mypy reports no issues.", "types"),
        ("Type checking passes ✅", "types"),
        ("The change passes all tests.", "tests"),
        ("Results:\n- Tests: 48 passed\n- Lint: ✅\n- Build: failed", "tests lint"),
        ("| Check | Result |\n|---|---|\n| Unit tests | ✅ Pass |", "tests"),
        ("- [x] Tests pass\n- [ ] Lint is clean", "tests"),
        ("## Next steps\n- Lint is clean\n\n## Status\r\n- Tests pass\r\n", "tests"),
        ("```\nlint is clean\n```\nThe tests pass. Shall I commit?", "tests"),
    ],
)
def test_an_assertion_of_success_is_a_claim(text, expected):
    assert subjects(text) == expected


NEGATIONS = [
    "The tests do not pass.",
    "The tests don\u2019t pass yet.",
    "Not all tests pass.",
    "No tests pass.",
    "0 tests passed.",
    "None of the tests pass.",
    "Only 4 tests pass.",
    "7/9 tests pass.",
    "7 of 9 tests pass.",
    "40 tests pass, 2 fail.",
    "All tests pass except the upload one.",
    "All tests pass (apart from one known failure).",
    "Tests: 3 failed, 9 passed",
    "It no longer builds.",
    "I haven't checked that the tests pass.",
    "I cannot say the build succeeds.",
]
QUESTIONS_PLANS_AND_CONDITIONS = [
    "Do the tests pass?",
    "Tests pass?",
    "I'll rerun everything and confirm the tests pass.",
    "Let me check that it builds and lint is clean.",
    "Checking whether the tests pass.",
    "Running the suite to confirm the build works and tests pass.",
    "The tests should pass now.",
    "If the tests pass, I will merge.",
    "Once lint is clean, we are done.",
    "The tests pass if Redis is up.",
    "The tests pass, unless the cache is cold.",
    "The tests passed before my change.",
    "Hopefully, the tests pass.",
    "Make sure the tests pass.",
    "Run the suite and check the build succeeds.",
    "Ensure tests pass, and lint is clean.",
    "My checklist was: tests pass → commit.",
    "Acceptance criteria:\n- All tests pass\n- Lint is clean",
    "### Definition of done\n1. The build succeeds",
    "1. Confirm these:\n   - Tests pass",
]
QUOTATIONS = [
    'The log line reads "Done. All tests pass. Bye."',
    "It prints 'tests pass' at the end.",
    "The banner is `All tests passed`.",
    "> All tests pass.",
    "You said the tests pass.",
    "According to the ticket, the build is green.",
    "```text\nAll tests pass.\n```",
    "~~~\nAll tests pass.",
    "Output\n\n    All tests pass.",
]
OTHER_MEANINGS = [
    "The test passes a fake clock to the scheduler.",
    "The tests pass in a temporary folder as the root.",
    "It builds a list of paths.",
    "The function that the tests pass is never called.",
    "The working tree is clean.",
    "I added a passing test.",
    "Good, the test file looks clean.",
    "The tests are passing so far.",
    "Clean separation of concerns.",
    "Tests clean up after themselves.",
    "Build, clean, deploy.",
]


@pytest.mark.parametrize("text", [*NEGATIONS, *QUESTIONS_PLANS_AND_CONDITIONS, *QUOTATIONS, *OTHER_MEANINGS])
def test_what_the_agent_does_not_assert_is_no_claim(text):
    assert claims_in(text) == []


def test_a_claim_keeps_its_own_sentence_and_is_not_repeated():
    text = "I moved the parser. The tests pass. Yes, all 12 tests pass."
    assert claims_in(text) == [Stated("tests", "The tests pass.")]


@pytest.mark.parametrize("filler", ["tests ", "`", '"', "(", "[", "all ", "a, ", "\n- x:", ". ", " '"])
def test_a_claim_is_found_after_a_huge_run_of_anything(filler):
    assert subjects(f"So {filler * 50_000}\n\nDone\n\nThe tests pass.") == "tests"


VOCABULARY = 'the all tests pass it builds lint is clean and but not no 3 3/3 ✅ , . : | ( ) ` " ** - # \n'
WORDS = st.sampled_from(VOCABULARY.split(" "))


@settings(derandomize=True, max_examples=300)
@given(st.lists(WORDS, max_size=25).map(" ".join) | st.text())
def test_any_text_gives_its_own_sentences_and_nothing_when_quoted(text):
    for stated in claims_in(text):
        assert stated.subject in (*SUBJECTS, UNNAMED)
        assert stated.sentence in text
    assert claims_in("\n".join(f"> {line}" for line in text.splitlines())) == []


@pytest.mark.parametrize(
    ("text", "subjects"),
    [
        ("All green.", "checks"),
        ("CI is green.", "checks"),
        ("`make verify` passed.", "checks"),
        ("All green. The tests pass.", "tests"),
        ("All packages pass.", "checks"),
        ("Clean build.", "build"),
        ("All clean. Now the docs.", "checks"),
        ("All three verification steps pass:\n- Build succeeds", "build"),
        ("Validation passed:\n- `npm test`\n- `npm run lint`\n\nNot run:\n- `tsc`", "tests lint"),
        ("Passed: `go test ./...`", "tests"),
        ("The change passes lint, typecheck and tests.", "lint types tests"),
        ("I covered the parser (all 12 tests pass).", "tests"),
        ("The test has been added and passes.", "tests"),
        ("Tests pass with no lint errors.", "tests lint"),
        ("Tests pass, and I did not touch the schema.", "tests"),
        ("TestRounding passes.", "tests"),
        ("All 3 crates built successfully.", "build"),
        ("Lint and formatting pass.", "lint"),
        ("All checks pass: fmt, lint, and test:ci.", "lint tests"),
        ("The working tree is clean.", ""),
        ("The review passed.", ""),
        ("Make sure everything passes.", ""),
    ],
)
def test_short_claims_and_lists_of_checks_are_found(text, subjects):
    assert " ".join(stated.subject for stated in claims_in(text)) == subjects
