import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.roles.globs import matches_command, matches_name, matches_path


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("*.py", "/repo/src/a.py", True),
        ("*.py", "/repo/a.pyc", False),
        ("test_*.py", "/repo/latest_a.py", False),
        ("src/*.py", "/repo/src/a.py", True),
        ("src/*.py", "/repo/src/deep/a.py", False),
        ("src/**/*.py", "/repo/src/a.py", True),
        ("src/**/*.py", "/repo/src/deep/er/a.py", True),
        ("./migrations/", "/repo/db/migrations/001.sql", True),
        ("/etc", "/etc/hosts", True),
        ("/etc", "/repo/etc/hosts", False),
        ("/**/hosts", "/repo/etc/hosts", True),
        ("src/*.py", "c:\\repo\\src\\a.py", True),
        ("[", "/repo/[", True),
    ],
)
def test_a_path_pattern_matches_whole_names_in_any_folder(pattern, path, expected):
    assert matches_path(pattern, path) is expected


def test_a_command_pattern_matches_whole_leading_words():
    assert matches_command("git  commit", "git commit")
    assert matches_command("git commit", "git commit -m x")
    assert matches_command("git push*--force", "git push origin --force")
    assert not matches_command("git commit", "git commit-tree")
    assert not matches_command("grep", "git grep x")


def test_a_tool_pattern_matches_the_whole_name_in_any_case():
    assert matches_name("bash", "Bash")
    assert matches_name("mcp__*", "mcp__db__query")
    assert not matches_name("Bash", "BashOutput")


def test_patterns_that_make_a_backtracking_matcher_run_for_years_get_an_answer():
    assert not matches_command("*a" * 99 + "b", "a" * 100_000)
    assert not matches_path("*a" * 99 + "b", "a" * 4000)
    assert not matches_path("a/**/" * 39 + "b", "a/" * 2000)


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(st.sampled_from(["a", "b", "*", "a*", "**"]), min_size=1, max_size=5),
    st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=6),
    st.booleans(),
)
def test_path_matching_agrees_with_a_backtracking_reference(pattern, names, rooted):
    pieces = ["(/[^/]+)*" if name == "**" else "/" + name.replace("*", "[^/]*") for name in pattern]
    reference = ("" if rooted else "(/[^/]+)*") + "".join(pieces) + "(/[^/]+)*"
    path = "/" + "/".join(names)
    assert matches_path("/" * rooted + "/".join(pattern), path) == bool(re.fullmatch(reference, path))
