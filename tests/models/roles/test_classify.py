import tomllib

import pytest
from pydantic import ValidationError

from probanda.models.events import ToolCall
from probanda.models.masking import redact
from probanda.models.roles.acts import NO_ACT, Act, Read
from probanda.models.roles.classify import Roles, RoleSettings
from probanda.models.roles.tools import HARNESS_TOOLS

SETTINGS = RoleSettings.model_validate(
    tomllib.loads("""
        shell = ["run_in_pod"]
        probing = ["mcp__wiki__*", "Grep"]
        mutating = ["mcp__wiki__write_*"]
        [harness.codex]
        ask = ["mcp__wiki__search"]
        [commands]
        probing = ["deployctl status", "Make.exe help"]
        mutating = ["deployctl"]
        planning = ["tasks add"]
        neutral = ["curl"]
    """)
)


def act(tool, roles=None, harness=None, **args):
    labels = {"harness": harness} if harness else {}
    call = ToolCall(id="1", agent="a", at=1, tool=tool, args=args, cwd="/repo", labels=labels)
    return (roles or Roles()).classify(redact(call))


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        ("Grep Glob grep glob list_dir", Act("search")),
        ("WebSearch web_fetch memory_recall job_list", Act("probing", probing=True)),
        ("TodoWrite todo_write update_plan ExitPlanMode", Act("planning")),
        ("AskUserQuestion ask_user_question telegram_ask request_user_input", Act("ask")),
        ("Task subagent spawn_agent", Act("delegate", may_change_anything=True)),
        ("Edit apply_patch", Act("mutating", may_change_anything=True)),
        ("run_code exec Bash", Act("neutral", may_change_anything=True)),
        ("ToolSearch Skill", NO_ACT),
        ("mcp__x__y", Act("unknown", may_change_anything=True)),
    ],
)
def test_tools_have_their_roles_under_any_harness_label(tools, expected):
    for harness in (None, "codex", "another"):
        assert {act(tool, harness=harness) for tool in tools.split()} == {expected}


def test_no_harness_lists_a_tool_twice():
    for table in HARNESS_TOOLS.values():
        names = " ".join(table.values()).split()
        assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("args", "first", "last"),
    [
        ({}, 1, None),
        ({"offset": 10, "limit": 5}, 10, 14),
        ({"offset": 0, "limit": 5}, 1, 5),
        ({"offset": 7}, 7, None),
    ],
)
def test_a_read_has_its_lines_and_is_not_probing(args, first, last):
    assert act("Read", file_path="a.py", **args) == Act("read", reads=(Read("/repo/a.py", first, last),))


def test_reading_a_tool_inventory_is_probing():
    assert act("read", file_path="TOOLS.md").probing
    assert act("read", file_path=".claude/skills/x/notes.md").probing
    assert act("glob", path=".agents/skills").probing
    assert not act("read", file_path="devtools.md").probing
    assert not act("edit", file_path="TOOLS.md").probing


def test_a_project_that_lies_under_a_skills_folder_is_no_inventory():
    call = ToolCall(id="1", agent="a", at=1, tool="read", args={"path": "a.py"}, cwd="/home/skills/app")
    assert not Roles().classify(call).probing


def test_an_edit_names_its_files():
    assert act("apply_patch", paths=["a", "./a", "/b"]) == Act("mutating", changes=("/repo/a", "/b"))


def test_an_editor_tool_reads_or_edits_by_its_command():
    assert act("str_replace_editor", command="view", path="a").reads == (Read("/repo/a"),)
    assert act("str_replace_editor", command="create", path="a").changes == ("/repo/a",)


def test_a_shell_takes_its_role_from_the_command():
    assert act("exec_command", command="rm a") == Act("mutating", changes=("/repo/a",))
    assert [Roles().is_shell(tool) for tool in ("pwsh", "Bash", "Read")] == [True, True, False]


@pytest.mark.parametrize(
    ("tool", "harness", "command", "role"),
    [
        ("mcp__wiki__search", None, "", "probing"),
        ("mcp__wiki__search", "codex", "", "ask"),
        ("mcp__wiki__write_page", "codex", "", "mutating"),
        ("Grep", "claude-code", "", "probing"),
        ("run_in_pod", None, "deployctl status web", "probing"),
        ("Bash", None, "sudo ./bin/deployctl roll", "mutating"),
        ("Bash", None, "make help", "probing"),
        ("Bash", None, "tasks add 'write the tests'", "planning"),
        ("Bash", None, "curl host", "neutral"),
    ],
)
def test_the_most_specific_addition_wins(tool, harness, command, role):
    assert act(tool, Roles(SETTINGS), harness, command=command).role == role


def test_settings_survive_json():
    assert RoleSettings.model_validate_json(SETTINGS.model_dump_json()) == SETTINGS


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"reed": ["x"]}, "reed"),
        ({"read": "x"}, "read"),
        ({"read": ["x"], "ask": ["x"]}, "both read and ask"),
        ({"commands": {"probing": [" "]}}, "blank"),
        ({"commands": {"probing": ["a b c d e"]}}, "at most 3 subcommands"),
        ({"commands": {"shell": ["x"]}}, "commands.shell"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(table, cause):
    with pytest.raises(ValidationError, match=cause):
        RoleSettings.model_validate(table)
