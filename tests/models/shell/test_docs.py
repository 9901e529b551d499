import re
import tomllib

from probanda.models.roles.classify import Roles, RoleSettings
from probanda.models.shell import classify_command, condense
from support.places import ROOT

DOCS = ROOT / "docs"
ROLES = (DOCS / "probes.md").read_text(encoding="utf-8").partition("## Tool roles")[2]
PRIVACY = (DOCS / "privacy.md").read_text(encoding="utf-8")


def test_the_documented_lines_have_the_documented_roles():
    rows = re.findall(r"(?m)^\| `(.+)` \| (probing|read|mutating|neutral) \|(.*)", ROLES)
    assert len(rows) > 5
    for line, role, files in rows:
        act = classify_command(line.replace("\\|", "|"), None)
        assert (act.role, act.may_change_anything) == (role, "anything" in files)
        assert [*act.changes, *(read.path for read in act.reads)] == re.findall("`(.+?)`", files)


def test_the_documented_settings_load():
    table = tomllib.loads(re.search(r"(?s)```toml\n(.*?)```", ROLES)[1])["roles"]
    assert Roles(RoleSettings.model_validate(table)).is_shell("run_in_pod")


def test_the_documented_commands_are_stored_as_shown():
    rows = re.findall(r"(?m)^\| `([^`]+)` \| `([^`]+)` \|$", PRIVACY)
    assert len(rows) > 5
    assert [condense(run) for run, _ in rows] == [stored for _, stored in rows]
