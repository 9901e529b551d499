from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from probanda.app.hook.fast.calls import claude_code_call
from probanda.models.claims import comments
from probanda.models.claims.comments import edit_changes_only_comments, patch_changes_only_comments
from probanda.models.claims.formatting import unformatted


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("a.go", "x, _ := f()", "// Why.\nx, _ := f() //nolint:errcheck", True),
        ("a.go", "package a", "//go:build linux\npackage a", False),
        ("a.ts", "f()", "/**\n * It's new.\n */\n\nf()", True),
        ("a.ts", " * Old.\n */\nf()", " * New.\n */\nf()", True),
        ("a.ts", 'get("a // b")', 'get("a // c")', False),
        ("a.ts", "f()", "// f()", False),
        ("a.c", "  *p = 1;", "  *p = 2;", False),
        ("a.py", "def f():\n    pass", 'def f():\n    """Why."""\n    pass  # noqa', True),
        ("a.py", 'sql = """a"""', 'sql = """b"""', False),
        ("a.py", "x = a // 2", "x = a // 3", False),
        ("a.py", "f()", "    f()", False),
        ("a.ts", "f(a, 'b')", 'f(\n\ta,\n\t"b",\n);', True),
        ("a.tsx", "return <A b={c} />;", "return (\n  <A\n    b={c}\n  />\n);", True),
        (
            "a.ts",
            "import { b, a } from 'x'\nimport c from 'c'",
            "import c from 'c'\nimport { a, b } from 'x'",
            True,
        ),
        ("a.ts", "import { a } from 'x'", "import { a } from 'y'", False),
        ("a.ts", "x = (a + b) * c", "x = a + b * c", False),
        ("a.ts", "f(a)\ng(b)", "g(b)\nf(a)", False),
        ("a.ts", "f('a b')", "f('a  b')", False),
        ("a.ts", "x = `a\n b`", "x = `a\nb`", False),
        ("a.rs", "{ f() }", "{ f(); }", False),
        ("a.py", "if a:\n    x = f(a) or b", "if a:\n    x = (\n        f(a)\n        or b\n    )", True),
        ("a.py", "if a:\n    f()\n    g()", "if a:\n    f()\ng()", False),
        ("a.py", "x = (a)", "x = (a,)", False),
        ("a.unknown", "# a", "# b", False),
    ],
)
def test_an_edit_and_a_patch_are_compared_without_comments_or_formatting(path, old, new, expected):
    assert edit_changes_only_comments({"file_path": path, "old_string": old, "new_string": new}) is expected
    lines = [*(f"-{line}" for line in old.split("\n")), *(f"+{line}" for line in new.split("\n"))]
    patch = "\n".join(["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"])
    assert patch_changes_only_comments(patch) is expected


def test_every_part_of_an_edit_has_to_be_a_comment():
    comment, code = {"old_string": "# a", "new_string": "# b"}, {"old_string": "a", "new_string": "b"}
    assert edit_changes_only_comments({"file_path": "a.py", "edits": [comment, comment]})
    assert not edit_changes_only_comments({"file_path": "a.py", "edits": [comment, code]})
    assert not patch_changes_only_comments("*** Update File: a.py\n-# a\n+# b\n*** Delete File: b.py")


@pytest.mark.parametrize("given", [None, "text", {}, {"file_path": "a.py", "edits": [1]}, {"edits": []}])
def test_other_input_is_no_edit_of_comments(given):
    assert not edit_changes_only_comments(given)


def test_a_hook_logs_it_too():
    given = {"file_path": "a.py", "old_string": "# a", "new_string": "# b"}
    assert claude_code_call({"tool_name": "Edit", "tool_input": given}, failed=False)["comments_only"]


FRAGMENTS = st.lists(
    st.sampled_from([*"`'\"(){}[],;#\n\\ a=>", '"""', "/*", "*/", "//", "import ", "return"])
).map("".join)


@given(st.sampled_from(["a.py", "a.ts", "a.go"]), FRAGMENTS, FRAGMENTS)
@example("a.ts", "a `b", "c")
def test_any_fragment_is_read_and_is_the_same_as_itself(path, old, new):
    def same(one, other):
        return edit_changes_only_comments({"file_path": path, "old_string": one, "new_string": other})

    assert same(old, old)
    assert same(old, new) == same(new, old)


def test_the_count_of_letters_never_parts_code_that_has_the_same_tokens():
    random = Random(1)
    pieces = [*"ab;,(){}'\" \n", "\n  ", "é", "import ", "return", "x=", "\u00a0"]
    for extension in ("py", "ts", "go"):
        letters = {}
        for _ in range(5000):
            code = "".join(random.choices(pieces, k=random.randrange(6)))
            count = comments._letters(code)
            assert letters.setdefault(repr(unformatted(code, extension)), count) == count
        assert len(letters) < 4000
