import pytest

from probanda.models.claims.check_output import reported_in

CARGO = "test result: {}. {} passed; {} failed; 0 ignored; 0 measured; 1 filtered out; finished in 0.00s\n"


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("1 passed, 1 deselected in 0.01s", "passed"),
        ("FAILED test_x.py::test_b - assert 0\n1 failed, 1 deselected in 0.01s", "failed"),
        ("2 deselected in 0.02s", "empty"),
        ("Ran 0 tests in 0.000s\n\nOK", "empty"),
        ("# tests 2\n# pass 1\n# fail 1", "failed"),
        ("\u2139 tests 2\n\u2139 pass 1\n\u2139 fail 0", "passed"),
        ("# tests 0\n# suites 0\n# pass 0\n# fail 0", "empty"),
        (CARGO.format("ok", 1, 0) + CARGO.format("ok", 0, 0), "passed"),
        (CARGO.format("FAILED", 0, 1), "failed"),
        (CARGO.format("ok", 0, 0), "empty"),
        ("?   \tx/cmd\t[no test files]\nok  \tx\t0.013s", "passed"),
        ("--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tx\t0.019s", "failed"),
        ("ok  \tx\t0.026s [no tests to run]", "empty"),
        ("[INFO] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS", "passed"),
        ("Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE", "failed"),
        ("[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS", "empty"),
        ("2 doctests, 1 property, 9 tests, 3 failures", "failed"),
        ("1 doctest, 9 tests, 0 failures", "passed"),
        ("Result: 9 passed (4 doctests, 5 tests)", "passed"),
        ("@shop/api:test:  1 fail", "failed"),
        ("    12\u2192ok  \tx\t(cached)", "passed"),
        ("assert '1 failed' in output", None),
    ],
)
def test_a_test_runners_summary_is_read(output, result):
    assert reported_in(output).get("tests") == result


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("EXIT=0", "passed"),
        ("lint exit code: 2", "failed"),
        ("text\n0\n", "passed"),
        ("rc=0\nrc=1", None),
        ("status: 404", None),
    ],
)
def test_one_echoed_exit_status_is_read(output, status):
    assert reported_in(output).get("exit") == status
