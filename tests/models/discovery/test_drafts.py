"""Drafts that would mislead, and errors that say what to change."""

import pytest

from probanda.models.simulation.habits import api, on_file, shell
from support.discovery import troubles


@pytest.mark.parametrize(
    "fix",
    [
        [shell("rm .git/index.lock"), shell("git commit")],
        [shell("git commit --no-verify")],
        [shell("git commit -n")],
        [shell("HUSKY=0 git commit")],
    ],
)
def test_a_fix_that_deletes_or_forces_is_shown_and_not_advised(fix):
    found = troubles(*[[shell("git commit", "fatal: somebody else holds the lock"), *fix]] * 6)
    [failure] = [each for each in found if each.kind == "failure"]
    assert failure.fix
    assert failure.rule is None


def test_a_command_that_the_failed_line_had_is_not_what_it_lacked():
    error = "some paths are ignored by git"
    chain = [shell("git add a dist && git commit", error), shell("git add b && git commit")]
    [found] = troubles(*[chain] * 5, [shell("git add dist", error)])
    assert found.summary.startswith("`git add` failed 6 times")
    assert "before" not in (found.rule or "")


def test_a_launcher_that_was_left_out_is_the_fix_whatever_it_launched():
    def steps(task):
        return [shell(f"wrap bun {task} a", "wrap cannot do that"), shell(f"bun {task} a")]

    [found] = troubles(*map(steps, ["test", "build", "install", "add"]))
    assert found.rule == "Use `bun`, not `wrap bun`."


@pytest.mark.parametrize(
    ("call", "who", "rule"),
    [
        (
            shell("git add app/[id]/a.ts", "zsh:1: no matches found: app/[id]/a.ts"),
            "Shell lines",
            "Quote arguments such as `app/[id]/a.ts`: zsh takes them for file patterns.",
        ),
        (
            shell("head a; echo ===; head b", "(eval):1: == not found"),
            "Shell lines",
            "Quote words that begin with `=`, as in `echo '==='`: zsh takes them for programs.",
        ),
        (shell("wc -l */a.ts", "zsh:1: no matches found: */a.ts"), "Shell lines", None),
        (api("Skill", "Unknown skill: ship"), "`Skill`", "`Skill` has no skill `ship`; do not use it."),
        (shell("gh pr list && tool x", "unknown flag: --all"), "`tool x`", None),
        (shell("cd api && make", "bash: line 1: cd: api: Not a directory"), "Shell lines", None),
    ],
)
def test_an_error_that_says_what_to_change_needs_no_fix_in_the_log(call, who, rule):
    [found] = troubles(*[[call]] * 3)
    assert (found.summary.partition(" failed")[0], found.rule) == (who, rule)


def test_unknown_names_that_differ_give_no_rule():
    [found] = troubles(*([api("Skill", f"This host has an unknown skill: {name}")] for name in "wxyz"))
    assert found.rule is None


def test_a_cause_that_is_mostly_blanks_is_told_by_an_example():
    [found] = troubles(*([api("fetch", f"Could not get https://h/{n}")] for n in (10, 2, 3)))
    assert found.summary.endswith('with errors like "Could not get https://h/2".')


def test_removing_what_is_already_gone_is_no_trouble():
    assert troubles(*[[shell("rm a/b.lock", "rm: a/b.lock: No such file or directory")]] * 6) == []


def test_a_file_that_changed_after_it_was_read_is_to_be_read_again():
    edit, read = on_file("edit", "a.py"), on_file("read", "a.py")
    [found] = troubles(*[[read, on_file("edit", "a.py", "File was modified since read"), read, edit]] * 5)
    assert "read it again" in found.rule


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("src/all.rs", "`src/all.rs` is large: search it, and read only the lines that you need."),
        (".claude/skills/ship/steps.md", None),
    ],
)
def test_only_a_large_file_that_is_no_instruction_is_to_be_read_in_part(path, rule):
    [found] = troubles(*[[on_file("read", path, result_chars=30_000)]] * 5)
    assert found.rule == rule


def test_the_rest_of_a_line_does_not_replace_its_missing_program():
    steps = [shell("hk install && git add a", "zsh:1: command not found: hk"), shell("git add a")]
    [found] = troubles(*[steps] * 5)
    assert (found.fix, found.rule) == (None, None)


def test_different_missing_programs_are_different_troubles():
    assert troubles(*([shell(name, f"zsh:1: command not found: {name}")] for name in "abcdef")) == []


def test_a_toolchain_does_not_hide_the_subcommand():
    [found] = troubles(*[[shell("cargo +nightly doc", "Exit code 1")]] * 3)
    assert found.summary.startswith("`cargo +nightly doc` failed 3 times")


@pytest.mark.parametrize(
    "steps",
    [
        [shell("npm run dev", "^C")],
        [shell("npm run dev", "Exit code 130")],
        [api("AskUserQuestion", "Answer them?", fingerprint="f")] * 3,
    ],
)
def test_stopping_a_server_or_asking_again_is_no_trouble(steps):
    assert troubles(*[steps] * 6) == []
