import errno
import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.errors import BadInput, Refused, Unavailable
from probanda.models.limits import MAX_RULES_FILE_BYTES
from probanda.models.rules.block import BEGIN, Rule
from probanda.workspace import backups, rules_file
from probanda.workspace.rules_file import Change, RulesFile

PLAN = Rule("h1", "Plan first, café 计划.")
LOOK = Rule("h2", "Look first.")
NOTES = b"# Notes\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "AGENTS.md").write_bytes(NOTES)
    return RulesFile(tmp_path)


def test_two_rules_accumulate_with_a_backup_before_each(file):
    first = file.apply([PLAN])
    between = file.path.read_bytes()
    second = file.apply([LOOK, PLAN])
    assert (first.added, second.added) == ((PLAN,), (LOOK,))
    assert file.rules() == [PLAN, LOOK]
    assert file.backups() == [first.backup, second.backup]
    assert [path.read_bytes() for path in file.backups()] == [NOTES, between]


def test_a_missing_file_is_created_and_has_no_backup(tmp_path):
    file = RulesFile(tmp_path, "docs/agent rules.md")
    assert file.apply([PLAN]) == Change(tmp_path / "docs/agent rules.md", (PLAN,), written=True)
    assert file.apply(remove=[PLAN]).backup.parent == tmp_path / ".probanda/backups"
    assert RulesFile(tmp_path).backups() == []


def test_nothing_to_do_touches_nothing(tmp_path):
    file = RulesFile(tmp_path)
    assert file.apply(remove=[PLAN]) == Change(file.path)
    assert list(tmp_path.iterdir()) == []
    file.apply([PLAN])
    before = file.path.stat()
    assert file.apply([PLAN], [LOOK]) == Change(file.path)
    assert (file.path.stat().st_ino, file.backups()) == (before.st_ino, [])


def test_git_sees_only_the_rules_file(file):
    subprocess.run(["git", "init", "-q"], cwd=file.workspace, check=True)
    file.apply([PLAN])
    assert subprocess.check_output(["git", "status", "-s"], cwd=file.workspace) == b"?? AGENTS.md\n"


@pytest.mark.parametrize("final", [True, False])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_encoding_and_line_endings_are_kept(file, codec, mark, ending, final):
    original = f"{mark}# Notes{ending}é{ending * final}".encode(codec)
    file.path.write_bytes(original)
    file.apply([PLAN])
    file.apply([LOOK])
    assert file.path.read_bytes().startswith(original)
    text = file.path.read_bytes().decode(codec)
    assert PLAN.text in text
    assert text.endswith(ending) == final
    assert not {"\r", "\n"} & set(text.replace(ending, ""))
    assert file.rules() == [PLAN, LOOK]


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"a\0", b"\0", b"\xe9"]), st.binary())
def test_any_bytes_are_kept_whether_the_write_is_made_or_refused(start, rest):
    with tempfile.TemporaryDirectory() as folder:
        file = RulesFile(Path(folder))
        file.path.write_bytes(start + rest)
        try:
            change = file.apply([PLAN])
        except BadInput:
            assert file.path.read_bytes() == start + rest
        else:
            assert file.rules() == [PLAN]
            assert file.path.read_bytes().startswith(start + rest)
            assert change.backup.read_bytes() == start + rest


def test_bytes_that_are_not_utf8_survive_on_both_sides(file):
    file.apply([PLAN])
    file.path.write_bytes(b"caf\xe9\n" + file.path.read_bytes() + b"\x00\xff")
    before = file.path.read_bytes()
    file.apply([LOOK])
    assert file.path.read_bytes().replace(b"- Look first. <!-- probanda:rule h2 -->\n", b"") == before


def test_a_symlink_mode_and_owner_are_kept_and_the_time_moves_on(tmp_path):
    real = tmp_path / "real.md"
    real.write_bytes(NOTES)
    real.chmod(0o640)
    os.utime(real, (0, 0))
    if os.geteuid() == 0:
        os.chown(real, 1234, 1234)
    before = real.stat()
    (tmp_path / "AGENTS.md").symlink_to("real.md")
    change = RulesFile(tmp_path).apply([LOOK])
    after = real.stat()
    assert change.path.readlink() == Path("real.md")
    assert LOOK.text in real.read_text()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0
    assert stat.S_IMODE(change.backup.stat().st_mode) == 0o600


def test_nothing_is_written_when_the_backup_fails(file):
    (file.workspace / ".probanda").mkdir()
    (file.workspace / ".probanda/backups").touch()
    with pytest.raises(Unavailable, match="cannot be backed up"):
        file.apply([PLAN])
    assert file.path.read_bytes() == NOTES


@pytest.mark.parametrize("failing", ["backups", ""])
def test_a_full_disk_leaves_the_file_whole_and_no_draft(file, monkeypatch, failing):
    file.apply([PLAN])
    before, fsync = file.path.read_bytes(), os.fsync
    folder = file.workspace / ".probanda/backups" if failing else file.workspace

    def full(descriptor):
        if any(folder.glob("*.tmp")):
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Unavailable, match="No space left"):
        file.apply([LOOK])
    assert file.path.read_bytes() == before
    assert list(file.workspace.rglob("*.tmp")) == []


def test_a_save_from_an_editor_meanwhile_is_not_overwritten(file, monkeypatch):
    monkeypatch.setattr(backups.Backups, "save", lambda *_: file.path.write_bytes(b"edited"))
    with pytest.raises(Unavailable, match="another program"):
        file.apply([PLAN])
    assert file.path.read_bytes() == b"edited"


def test_a_held_lock_ends_in_an_error(file, monkeypatch):
    file.apply([PLAN])
    monkeypatch.setattr(rules_file, "LOCK_SECONDS", 0.05)
    with (
        FileLock(file.workspace / ".probanda/locks/rules.lock"),
        pytest.raises(Unavailable, match="has held"),
    ):
        file.apply([LOOK])


def test_processes_in_workspaces_that_share_a_file_lose_no_rule(file):
    linked = file.workspace / "linked"
    linked.mkdir()
    (linked / "AGENTS.md").symlink_to(file.path)
    program = (
        "import pathlib, sys\n"
        "from probanda.workspace.rules_file import Rule, RulesFile\n"
        "print(flush=True); sys.stdin.read()\n"
        "for n in range(10): RulesFile(pathlib.Path()).apply([Rule(sys.argv[1], f'{sys.argv[1]} {n}')])"
    )
    writers = [
        subprocess.Popen([sys.executable, "-c", program, f"w{n}"], cwd=cwd, stdin=-1, stdout=-1)
        for n, cwd in enumerate([file.workspace, linked] * 2)
    ]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(120) for writer in writers] == [0] * 4
    assert len(file.rules()) == len(file.backups() + RulesFile(linked).backups()) == 40


def test_the_budget_stops_growth_and_never_a_removal(file):
    file.apply([PLAN, LOOK])
    size = file.path.stat().st_size
    assert RulesFile(file.workspace, budget_bytes=1).apply(remove=[LOOK]).removed == (LOOK,)
    with pytest.raises(Refused, match=f"{size} bytes, past its budget of {size - 1}"):
        RulesFile(file.workspace, budget_bytes=size - 1).apply([LOOK])
    assert (file.rules(), len(file.backups())) == ([PLAN], 2)
    assert RulesFile(file.workspace, budget_bytes=size).apply([LOOK]).added == (LOOK,)


def test_a_restore_can_itself_be_undone(file):
    first = file.apply([PLAN]).backup
    file.apply([LOOK])
    assert file.restore().removed == (LOOK,)
    assert file.restore().added == (LOOK,)
    assert file.restore(Path(first.name)).removed == (PLAN, LOOK)
    assert file.path.read_bytes() == NOTES
    assert file.restore(first) == Change(file.path)


def test_a_damaged_block_is_refused_by_file_and_line_and_can_be_restored(file):
    file.apply([PLAN])
    file.path.write_text(f"x\n{BEGIN}\n")
    for attempt in (file.rules, lambda: file.apply([LOOK])):
        with pytest.raises(BadInput, match=r"AGENTS\.md, line 2: "):
            attempt()
    assert file.restore().backup.read_text() == f"x\n{BEGIN}\n"
    assert file.path.read_bytes() == NOTES


def test_only_a_backup_of_this_file_can_be_restored(file):
    with pytest.raises(Refused, match="no backup"):
        file.restore()
    file.apply([PLAN])
    with pytest.raises(BadInput, match="not a backup"):
        file.restore(file.path)


@pytest.mark.parametrize("name", ["", ".", "/AGENTS.md", "../AGENTS.md", "a\0b"])
def test_a_name_outside_the_workspace_is_refused(tmp_path, name):
    with pytest.raises(BadInput, match="inside the workspace"):
        RulesFile(tmp_path, name)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Path.mkdir, "not a regular file"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.write_bytes(b"x" * (MAX_RULES_FILE_BYTES + 1)), "limit"),
        (lambda path: path.write_bytes(b"\xff\xfea\0b"), "damaged at byte 4"),
        (lambda path: path.write_bytes(b"\0"), "does not look like text"),
        (lambda path: path.parent.rmdir(), "not a folder"),
    ],
)
def test_what_cannot_be_a_rules_file_is_refused_with_the_cause(tmp_path, make, message):
    make(tmp_path / "AGENTS.md")
    with pytest.raises((BadInput, Unavailable), match=message):
        RulesFile(tmp_path).apply([PLAN])
