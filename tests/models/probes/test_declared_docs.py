import re
import tomllib

from probanda.models.probes.registry import build_probe
from support.places import ROOT
from support.probing import call, run_probe

PAGE = (ROOT / "docs/probes.md").read_text(encoding="utf-8")


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_documented_declaration_judges_changes_to_migrations():
    parameters = tomllib.loads(first_block("toml"))["hypotheses"][0]["probe"]
    probe = build_probe(parameters.pop("kind"), parameters)
    calls = [call(tool, file_path="/app/migrations/1.sql") for tool in ("Edit", "Read", "Edit")]
    assert run_probe(probe, calls).trials == [True, False]


def test_the_documented_python_probe_runs():
    module = {"__name__": __name__}
    exec(first_block("python"), module)
    probe = module["FailureStreak"].model_validate({"maxFailures": 1})
    calls = [call("Bash", ok=ok) for ok in (False, False, True, False)]
    assert run_probe(probe, calls).trials == [False, True, False]
