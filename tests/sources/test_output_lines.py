"""The line that is kept of a failure names its cause. The outputs are synthetic."""

import pytest

from probanda.sources.output_lines import telling_line

# The line to keep is marked with `»`.
OUTPUTS = [
    "[vet] $ checker ./...\n[vet] ERROR task failed\n»pkg/a.go:3:2: result is unused (unusedresult)\n\t^",
    "[vet:go] $ checker\n[vet:go] »pkg/a.go:3:2: undefined: b\n[vet:go] 1 issues:",
    "# shop/cart\n»cart/a.go:7:1: undefined: Total\nFAIL\tshop/cart [build failed]\nFAIL",
    "[test] $ go test\n»go: go.sum needs an update\n[test] ERROR task failed",
    "=== RUN   TestA\nError: expected in this test\n--- PASS: TestA\n»--- FAIL: TestB (0.01s)\nFAIL",
    "$ turbo run test\nweb:test: (pass) throws an error\nweb:test: »(fail) adds up\n ERROR  run failed: 1",
    '$ tsc\n»src/a.ts(3,1): error TS2304: Cannot find name x\nerror: script "types" exited with code 2',
    "# Unhandled error between tests\n---\n»error: Cannot find module 'left-pad'\n 1 fail",
    "> lint\n/src/a.js\n  »3:5  error  x is unused  no-unused-vars\n✖ 1 problem (1 error)",
    "t.py::test_a FAILED [ 50%]\nE   assert 1 == 2\n»FAILED t.py::test_a - assert 1 == 2\n== 1 failed ==",
    "=== ERRORS ===\n___ ERROR collecting t.py ___\n»E   ModuleNotFoundError: No module named 'yaml'",
    "   Compiling error-chain v1\n»error[E0425]: cannot find value `x`\nerror: could not compile `a`",
    "cc -Werror -c a.c\n»a.c:3:1: error: expected ';'\nmake: *** [Makefile:2: all] Error 1",
    "building\n»make: *** [Makefile:2: all] Error 1",
    'npm error code E404\n»npm error Missing script: "tests"\nnpm error A complete log is in /tmp/a',
    "To host:a.git\n »! [rejected] main -> main (fetch first)\nerror: failed to push some refs to 'a'",
    "error: could not apply 1a2b3c4\nhint: Resolve all conflicts\n»CONFLICT (content): Merge conflict in a",
    "errors.py\nfailures.md\n»ls: docs: No such file or directory",
    "»unknown flag: --wide\nUsage: tool list [flags]\n  --fail-fast",
    '»Found 2 matches of the string to replace.\nString: x = 1\npanic: "file contents"',
    "ok  \tshop/a\t0.1s\n" * 5000 + "»--- FAIL: TestLast (0.00s)",
]


@pytest.mark.parametrize("marked", OUTPUTS, ids=range(len(OUTPUTS)))
def test_the_line_that_names_the_cause_is_kept(marked):
    assert telling_line(marked.replace("»", "")) == marked.partition("»")[2].partition("\n")[0]


def test_a_line_that_only_announces_the_cause_takes_the_next_one_too():
    said = "InputError: Read failed due to the following issue:\n`offset` is not a number"
    assert telling_line(said) == said.replace("\n", " ")


def test_blank_output_has_no_line():
    assert telling_line(" \n\n") is None
