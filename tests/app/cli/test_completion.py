import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.hooks import PROGRAM
from support.probing import call


def offered(store, line):
    """As bash's script asks. The word to complete is the last."""
    words = ["probanda", *line.split(" ")]
    asking = {"COMP_WORDS": "\n".join(words), "COMP_CWORD": str(len(words) - 1)}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"_PROBANDA_COMPLETE": "complete_bash", **asking}.items():
            patch.setenv(name, value)
        ran = store.run()
    assert (ran.code, ran.err) == (0, "")
    return ran.out.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", ["report", "rejected", "review", "reflection", "replay"]),
        ("--version li", ["list"]),
        ("rules w", ["withdraw"]),
        ("add --st", ["--statement"]),
        ("add --kind claim", ["claim-vs-evidence", "claim-backed"]),
        ("backtest --decide ", ["count", "rate", "never"]),
        ("review x ref", ["refute", "refine"]),
        ("export ev", ["evidence"]),
        ("install c", ["claude-code", "codex"]),
        ("show ", []),
        ("list --agent ", []),
    ],
)
def test_it_completes_with_no_store_and_makes_none(embedded, line, expected):
    assert offered(embedded, line) == expected
    assert [*embedded.folder.iterdir(), *Path.home().iterdir()] == []


def test_ids_and_agents_come_from_the_store(store):
    store.ingest([call("read", 0, agent="builder"), call("read", 1, agent="two words; $(x)")])
    added = store.add("read-repeat")
    for command in ("show", "review", "backtest", "compare", "effect", "rules add", "rules withdraw"):
        assert offered(store, f"{command} h-") == [added]
    assert offered(store, "add --agent ") == ["builder"]


@pytest.mark.fleet
def test_a_fleet_with_no_schema_offers_nothing_and_gets_none(fleet):
    assert offered(fleet, "show ") == []
    with fleet.analyst() as connection:
        assert connection.exec_driver_sql("SELECT current_schema()").scalar() is None


def test_a_damaged_store_offers_nothing(embedded):
    embedded.home.mkdir()
    (embedded.home / "store.sqlite").write_bytes(b"not a database" * 100)
    assert offered(embedded, "show ") == []


ASKING = {
    "bash": "COMP_WORDS=(probanda show h-); COMP_CWORD=2; _probanda_completion probanda; echo $COMPREPLY",
    "zsh": "_arguments() { print -r -- $@ }; words=(probanda show h-); CURRENT=3; _probanda_completion",
    "fish": "complete --do-complete 'probanda show h-'",
}


@pytest.mark.parametrize("shell", ASKING)
def test_each_shells_script_offers_an_id_and_leaves_its_statement_inert(embedded, shell):
    if shutil.which(shell) is None:
        pytest.skip(f"{shell} is not installed")
    added = embedded.add("read-repeat", "--statement", r"""it's [/b] "\$(touch ran)" `touch ran`""")
    script = embedded.folder / "script"
    script.write_text(embedded.run("completion", shell).out)
    before = "compdef() { }; " * (shell == "zsh")
    path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        [shell, "-c", f"{before}source {shlex.quote(str(script))}; {ASKING[shell]}"],
        env={**os.environ, **embedded.environment, "PATH": path},
        cwd=embedded.folder,
        capture_output=True,
        text=True,
    )
    assert added in ran.stdout, ran.stderr
    assert shell == "bash" or "it s b touch ran touch ran" in ran.stdout
    assert not (embedded.folder / "ran").exists()
