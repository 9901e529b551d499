import subprocess

import pytest

from probanda.models.projects import project_name
from probanda.sources.repositories import belongs_to, project_at
from support.transcripts import Transcript


@pytest.mark.parametrize(
    "folder",
    [
        "/home/a/code/shop/",
        "/home/a/code/shop/.claude/worktrees/102/src",
        "/home/a/shop/.worktrees/team/fix",
        "/home/a/shop.worktrees/fix",
        "/home/a/shop__worktrees/fix",
        "/home/a/.codex/worktrees/9f2c/shop/src",
        "/home/a/.cursor/worktrees/shop/xyz",
        "/home/a/.claude-worktrees/shop/xyz",
        "/Users/a/conductor/workspaces/shop/oslo",
        "C:\\code\\shop\\.claude\\worktrees\\1",
    ],
)
def test_a_worktree_that_is_gone_is_named_by_its_path(folder):
    assert project_name(folder) == "shop"


@pytest.mark.parametrize(
    ("remote", "name"),
    [
        ("git@example.com:acme/shop.git", "shop"),
        ("https://user:secret@example.com/acme/shop.git/?token=x", "shop"),
        ("acme/shop", "shop"),
        ("acme/COPY", "copy"),
        ("https://example.com/..git", "copy"),
        ("https://user:secret@example.com", "copy"),
    ],
)
def test_a_remote_names_the_project(remote, name):
    assert project_name("/work/copy", remote) == name


def git(folder, *arguments):
    identity = "-c", "user.name=t", "-c", "user.email=t@example.com"
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_git_names_the_project_of_a_worktree_and_a_subfolder(tmp_path, read):
    main, tree = tmp_path / "copy", tmp_path / "102"
    (main / "src").mkdir(parents=True)
    git(main, "init")
    git(main, "commit", "--allow-empty", "-m", "First")
    git(main, "worktree", "add", tree)
    folders = [str(each) for each in (main, main / "src", tree, main / ".worktrees" / "gone")]
    assert set(map(project_at, folders)) == {"copy"}
    git(main, "remote", "add", "origin", "https://example.com/acme/shop.git")
    assert set(map(project_at, folders)) == {"shop"}
    log = Transcript(cwd=str(tree))
    log.read("a.py")
    assert read(log).calls[0].labels["project"] == "shop"
    assert belongs_to(str(tree), "Shop", None)
    assert belongs_to(str(main), "gone", str(main / "gone"))
    assert belongs_to(str(main), "102", "/elsewhere/shop/.claude/worktrees/102")
    assert not belongs_to(str(main), "other", "/elsewhere/other")
