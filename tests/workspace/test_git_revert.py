import os
import shutil

import pytest

from probanda.models.errors import Refused
from probanda.workspace.git import snapshots as git_snapshots
from support.studies import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(
        tmp_path / "repo", {"code.py": "slow\n", "lib/util.py": "u\n", ".gitignore": ".env\nbuild/\n"}
    )


def test_a_revert_leaves_the_kept_gain_and_untracked_and_ignored_files(repo):
    repo.write({"notes.txt": "mine", ".env": "secret", "build/out": "old"})
    repo.init()
    repo.log(10)
    repo.write({"code.py": "fast\n", "helper.py": "kept"})
    assert repo.log(5)["kept"]
    repo.write({"build/out": "new"})
    kept = repo.state()
    repo.write({"code.py": "worse\n", "deep/er/idea.py": "idea", "notes.txt": "spoiled"})
    (repo.path / "helper.py").unlink()
    lost = repo.state()

    ref = repo.log(7, auto_revert=True)["reverted"]["ref"]

    assert repo.state() == kept
    repo.git("gc", "-q", "--prune=now")
    (repo.path.parent / "patch").write_text(repo.git("diff", "--binary", f"{ref}^", ref) + "\n")
    repo.git("apply", "../patch")
    assert repo.state() == lost


def test_renames_modes_links_line_endings_and_odd_names_come_back_exactly(repo):
    repo.git("config", "core.autocrlf", "input")
    repo.git("config", "core.fileMode", "false")
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    odd = ["-rf", "a b\n*.txt", ":(top)x", "é", os.fsdecode(b"\xff.bin")]
    repo.write({".gitattributes": "* text=auto\n*.up filter=upper\n", "dos.txt": "a\r\nb\r\n", "x.up": "low"})
    repo.write(dict.fromkeys([*odd, "run.sh", "key", "leaf"], "1"))
    (repo.path / "run.sh").chmod(0o755)
    (repo.path / "key").chmod(0o600)
    (repo.path / "link").symlink_to("code.py")
    (repo.path / "empty").mkdir()
    repo.init()
    before = repo.state()
    for name in (*odd, "dos.txt", "x.up", "key", "leaf", "link"):
        (repo.path / name).unlink()
    repo.git("mv", "code.py", "renamed.py")
    (repo.path / "run.sh").chmod(0o644)
    shutil.rmtree(repo.path / "lib")
    repo.write({"lib": "now a file", "leaf/inner": "now a folder", "link": "no link", "empty/new": "1"})

    repo.revert()

    assert repo.state() == before
    assert repo.git("diff", "--cached", "--name-only") == ""


def test_a_revert_never_writes_through_a_link(repo, tmp_path):
    outside = Repo(tmp_path / "outside", {"util.py": "theirs", "code.py": "theirs"})
    repo.init()
    before, theirs = repo.state(), outside.state()
    shutil.rmtree(repo.path / "lib")
    (repo.path / "lib").symlink_to(outside.path)
    (repo.path / "code.py").unlink()
    (repo.path / "code.py").symlink_to(outside.path / "code.py")
    repo.revert()
    assert (repo.state(), outside.state()) == (before, theirs)


def test_an_idea_that_changes_gitignore_exposes_and_hides_nothing(repo):
    repo.write({".env": "secret", "build/out": "1", "notes.txt": "mine"})
    repo.init()
    before = repo.state()
    repo.write({".gitignore": "notes.txt\n", "notes.txt": "spoiled"})
    ref = repo.revert()["ref"]
    assert repo.state() == before
    assert ".env" not in repo.git("ls-tree", "-r", "--name-only", ref)


def test_an_ignored_file_in_the_way_stops_the_revert_before_any_change(repo):
    repo.init()
    (repo.path / "code.py").unlink()
    repo.write({"code.py/.env": "secret", "lib/util.py": "changed"})
    before = repo.state()
    with pytest.raises(Refused, match=r"code\.py/\.env is in the way"):
        repo.revert()
    assert repo.state() == before
    assert "revert_failed" in repo.read(".auto/local/steps.jsonl")


def test_other_repositories_and_huge_files_are_left_alone_and_named(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(git_snapshots, "MAX_SNAPSHOT_FILE_BYTES", 500)
    repo.git("submodule", "add", "-q", str(Repo(tmp_path / "upstream", {"s": "1"}).path), "sub")
    repo.write({"shrinks.bin": "x" * 501})
    repo.init()
    Repo(repo.path / "nested").write({"work": "never committed"})
    repo.write({"sub/s": "edited", "big.bin": "x" * 501, "shrinks.bin": "x"})
    before = repo.state()
    repo.write({"code.py": "idea"})
    assert repo.revert()["left_alone"] == ["big.bin", "nested", "shrinks.bin", "sub"]
    assert repo.state() == before


def test_a_file_that_git_was_told_to_overlook_is_still_saved(repo):
    repo.git("update-index", "--assume-unchanged", "code.py")
    repo.init()
    repo.write({"code.py": "idea"})
    assert repo.git("show", f"{repo.revert()['ref']}:code.py") == "idea"
    assert repo.read("code.py") == "slow\n"


def test_a_staged_version_that_the_ref_does_not_hold_stays_staged(repo):
    repo.init()
    repo.write({"code.py": "staged"})
    repo.git("add", "code.py")
    repo.write({"code.py": "edited again"})
    assert "Still staged" in repo.revert()["warnings"][0]
    assert repo.git("show", ":code.py") == "staged"


def test_commits_between_steps_stay_in_the_history(repo):
    repo.init()
    repo.write({"code.py": "idea"})
    repo.commit()
    head = repo.git("rev-parse", "HEAD")
    assert "stay in the history" in repo.revert()["warnings"][0]
    assert (repo.git("rev-parse", "HEAD"), repo.read("code.py")) == (head, "slow\n")


def test_a_log_commits_only_the_study_and_runs_no_hook(repo):
    for hook in ("pre-commit", "post-commit", "reference-transaction", "post-index-change"):
        repo.write({f".git/hooks/{hook}.off": "#!/bin/sh\ntouch hooked; exit 1\n"})
    repo.write({"staged.txt": "1", "code.py": "unstaged"})
    repo.git("add", "staged.txt")
    repo.git("config", "commit.gpgSign", "true")
    for hook in (repo.path / ".git/hooks").glob("*.off"):
        hook.rename(hook.with_suffix("")).chmod(0o755)
    repo.init()
    commit = repo.log(1)["commit"]
    assert not (repo.path / "hooked").exists()
    assert commit == repo.git("rev-parse", "HEAD")
    names = repo.git("show", "--format=", "--name-only").split()
    assert names == [".auto/log.jsonl", ".auto/prompt.md", ".auto/study.json"]
    assert repo.git("--no-optional-locks", "status", "--short") == " M code.py\nA  staged.txt"


def test_a_commit_that_fails_leaves_the_result_logged(repo):
    repo.init()
    repo.write({".git/index.lock": ""})
    reply = repo.log(1)
    assert (reply["kept"], reply["commit"]) == (True, None)
    assert "not committed" in reply["warnings"][0]
    assert "commit_failed" in repo.read(".auto/local/steps.jsonl")


def test_a_study_that_git_ignores_is_not_committed(repo):
    repo.write({".gitignore": ".auto/\n"})
    repo.init()
    reply = repo.log(1)
    assert (reply["commit"], reply["warnings"]) == (None, [])


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_an_unborn_branch_works(tmp_path, hashing):
    repo = Repo(tmp_path)
    repo.git("init", "-q", f"--object-format={hashing}")
    repo.init()
    repo.write({"staged": "1"})
    repo.git("add", "staged")
    assert repo.revert()["removed"] == ["staged"]
    repo.write({"staged": "1"})
    repo.git("add", "staged")
    repo.log(1)
    assert repo.git("ls-tree", "--name-only", "HEAD") == ".auto"


def test_a_study_in_a_subfolder_of_a_worktree_touches_nothing_outside(repo, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "tree"))
    tree, head = Repo(tmp_path / "tree"), repo.git("rev-parse", "HEAD")
    tree.write({"li[b]*/in/a": "1"})
    Repo(tree.path / "li[b]*").init()
    inner = Repo(tree.path / "li[b]*/in")
    inner.log(1)
    tree.write({"li[b]*/in/a": "2", "lib/util.py": "outside"})
    assert inner.log(2, auto_revert=True)["reverted"]["restored"] == ["li[b]*/in/a"]
    assert (tree.read("lib/util.py"), repo.git("rev-parse", "HEAD")) == ("outside", head)
    assert tree.git("show", "--format=", "--name-only") == "li[b]*/.auto/log.jsonl"


def test_a_damaged_line_does_not_cost_the_gain_that_it_recorded(repo):
    repo.init()
    repo.log(10)
    repo.write({"code.py": "fast"})
    repo.log(5)
    repo.write({".auto/log.jsonl": repo.read(".auto/log.jsonl")[:-40], "code.py": "worse"})
    reply = repo.log(20, auto_revert=True)
    assert (reply["index"], repo.read("code.py")) == (3, "fast")
    assert "line 2 is damaged" in reply["warnings"][0]


def test_a_clone_can_revert_once_it_has_the_refs(repo, tmp_path):
    repo.init()
    repo.log(1)
    repo.git("clone", "-q", "--no-local", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    clone.write({"code.py": "idea"})
    with pytest.raises(Refused, match="git fetch"):
        clone.revert()
    clone.git("fetch", "-q", "origin", "refs/probanda/*:refs/probanda/*")
    assert clone.revert()["restored"] == ["code.py"]


def test_a_revert_names_its_files_and_finds_those_that_a_new_ignore_line_hides(repo):
    repo.init()
    kept = repo.state()
    repo.write({".gitignore": ".env\nbuild/\nhack.py\nlib/new/\n", "hack.py": "h", "lib/new/x.py": "x"})
    repo.write(stays := {"build/out": "o", ".cache/.gitignore": "*\n", ".cache/entry": "e"})
    assert "restored .gitignore; removed hack.py, lib/new/x.py." in repo.revert()["text"]
    assert set(repo.state()) - set(kept) == {*stays, "build", ".cache"}


def test_an_ignored_file_or_folder_that_was_renamed_is_moved_back_and_never_saved(repo):
    repo.write({".env": "secret", "build/out": "o"})
    repo.init()
    kept = repo.state()
    (repo.path / ".env").rename(repo.path / "env.bak")
    (repo.path / "build").rename(repo.path / "build.old")
    repo.write({"code.py": "idea"})
    reverted = repo.revert()
    assert (repo.state(), reverted["moved_back"]) == (kept, ["build", ".env"])
    assert "env.bak" not in repo.git("ls-tree", "-r", reverted["ref"])


def test_a_renamed_ignored_file_whose_place_is_taken_stays(repo):
    repo.write({".env": "secret"})
    repo.init()
    (repo.path / ".env").rename(repo.path / "env.bak")
    repo.write({".env": "another"})
    assert "env.bak is the former .env" in repo.revert()["warnings"][0]
    assert (repo.read("env.bak"), repo.read(".env")) == ("secret", "another")


def test_permissions_come_back_whole(repo):
    modes = {"code.py": 0o664, "lib/util.py": 0o444, "lib": 0o750, ".gitignore": 0o640}
    for name, mode in modes.items():
        (repo.path / name).chmod(mode)
    repo.init()
    shutil.rmtree(repo.path / "lib")
    repo.write({"code.py": "idea"})
    for name in ("code.py", ".gitignore"):
        (repo.path / name).chmod(0o666)
    repo.revert()
    assert {name: (repo.path / name).stat().st_mode & 0o777 for name in modes} == modes
