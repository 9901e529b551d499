import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models.roles.paths import contains, resolve


@pytest.mark.parametrize(
    ("path", "cwd", "expected"),
    [
        ("a.py", "/repo", "/repo/a.py"),
        ("./src/../a.py", "/repo/", "/repo/a.py"),
        ("/repo//src/./a.py", "/other", "/repo/src/a.py"),
        ("//repo/A.py", "/other", "/repo/A.py"),
        ("../../../a", "/repo", "/a"),
        ("a", "/", "/a"),
        (".", "/repo", "/repo"),
        ("src/", None, "src"),
        ("../a/./b", None, "../a/b"),
        ("~/notes", "/repo", "~/notes"),
        ("~/../other", "/repo", "~/../other"),
        (r"src\A.py", r"C:\Repo", "c:/repo/src/a.py"),
        (r"D:\x\..\y", r"C:\Repo", "d:/y"),
        ("/c/Repo/a.py", r"C:\Repo", "c:/repo/a.py"),
        ("/mnt/c/Repo/a.py", r"C:\Repo", "c:/repo/a.py"),
        ("/c/Repo/a.py", "/home", "/c/Repo/a.py"),
        (r"\\?\C:\Repo\a.py", None, "c:/repo/a.py"),
        ("a.py", r"\\Server\Share", "//server/share/a.py"),
    ],
)
def test_a_file_has_one_spelling(path, cwd, expected):
    assert resolve(path, cwd) == expected


@pytest.mark.parametrize(
    ("folder", "path", "expected"),
    [
        ("/repo/a", "/repo/a", True),
        ("/repo/a", "/repo/a/b.py", True),
        ("/repo/a", "/repo/ab", False),
        ("/repo/a/b.py", "/repo/a", False),
        ("/", "/a", True),
        ("c:/", "c:/a", True),
        (".", "a", True),
        (".", "../a", False),
        (".", "/a", False),
    ],
)
def test_a_folder_contains_only_what_lies_under_it(folder, path, expected):
    assert contains(folder, path) is expected


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(["/", "\\", ".", "..", "ab", "Bc"])).map("".join),
    st.sampled_from(["/repo", "/", r"C:\Repo"]),
)
def test_resolving_twice_changes_nothing(path, cwd):
    once = resolve(path, cwd)
    assert resolve(once, cwd) == once
    assert not {".", ".."} & set(once.split("/"))
