import pytest
import yaml

from probanda.app.services.install.dsh import PLUGIN

OWN = "# Mine.\n- id: approval\n  disabled: true\n"


@pytest.fixture
def patch(embedded):
    home = embedded.folder / "a 'DSH' home"
    home.mkdir()
    embedded.environment["DSH_HOME"] = str(home)
    return home / "cordis.patch.yml"


def test_a_dry_run_changes_nothing_and_a_second_install_nothing_more(embedded, patch):
    assert embedded("install", "dsh", "--dry-run")["files"][0]["changed"] is True
    assert list(patch.parent.iterdir()) == []
    embedded("install", "dsh", "--agent", 'a: "b" #c')
    [entry] = yaml.safe_load(patch.read_text())[0]["insert"]
    assert (entry["name"], entry["config"]["agent"], PLUGIN.is_file()) == (str(PLUGIN), 'a: "b" #c', True)
    assert embedded("install", "dsh", "--agent", 'a: "b" #c')["files"][0]["changed"] is False
    embedded("uninstall", "dsh")
    assert not patch.exists()


@pytest.mark.parametrize(
    "before",
    [
        OWN.encode(),
        OWN.replace("\n", "\r\n").encode("utf-8-sig"),
        b"---\n  - id: approval\n    disabled: true\n",
        b"- id: approval\n  disabled: !!js process.platform === 'win32'\n",
        b"# Nothing yet.\n[]\n",
    ],
)
def test_the_users_patches_are_backed_up_and_come_back_byte_for_byte(embedded, patch, before):
    patch.write_bytes(before)
    [changed] = embedded("install", "dsh")["files"]
    assert (patch.parent / changed["backup"]).read_bytes() == before
    assert len(yaml.compose(patch.read_bytes()).value) == len(yaml.compose(before).value) + 1
    embedded("uninstall", "dsh")
    assert patch.read_bytes() == before


def test_installing_again_keeps_the_entry_before_the_users_options(embedded, patch):
    embedded("install", "dsh")
    patch.write_text(patch.read_text() + "- id: probanda\n  disabled: true\n")
    embedded("install", "dsh", "--agent", "b")
    ours, theirs = yaml.safe_load(patch.read_text())
    assert (ours["insert"][0]["config"]["agent"], theirs["id"]) == ("b", "probanda")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- [", "not valid YAML"),
        ("id: x\n", "a YAML list"),
        ("[{id: x}]", "brackets"),
        ("# probanda: end\n", "marker"),
    ],
)
def test_a_file_that_cannot_take_the_entry_is_left_alone(embedded, patch, text, cause):
    patch.write_text(text)
    message = embedded.error("install", "dsh")
    assert cause in message
    assert patch.name in message
    assert patch.read_text() == text


def test_the_plugins_that_it_replaces_are_pointed_out(embedded, patch):
    profile = patch.parent / "profiles" / "web"
    profile.mkdir(parents=True)
    (profile / "package.json").write_text('{"dependencies": {"dsh-autoresearch": "1"}}')
    assert any("replaces dsh-autoresearch." in note for note in embedded("install", "dsh")["notes"])
