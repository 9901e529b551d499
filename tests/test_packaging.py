"""What a user installs. pip fetches the build backend, so these tests need a package index."""

import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("app", "models", "plugins", "projections", "sources", "streams", "workspace")
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tracked(real_environment):
    names = run("git", "ls-files", "-z", cwd=ROOT, env=real_environment).split("\0")
    return [name for name in names if (ROOT / name).is_file()]


@pytest.fixture(scope="module")
def repository(tracked, tmp_path_factory):
    """A copy of the tracked files, so that a build leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("repository")
    for name in tracked:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    outside_hooks = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init"], ["add", "--force", "."], ["commit", "-m", "Copy"]):
        run(*git, *step, cwd=copy, env=outside_hooks)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, real_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", "-w", folder, repository, cwd=folder, env=real_environment)
    [built] = folder.glob("*.whl")
    return built


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def test_the_wheel_holds_every_module_and_data_file(wheel, tracked):
    expected = {f"probanda/{name}" for name in tracked if name.split("/")[0] in PACKAGES}
    assert "probanda/models/events.py" in expected
    assert sorted(expected - contents(wheel)) == [], "list these under [tool.setuptools] in pyproject.toml"


def test_the_wheel_installs_nothing_but_probanda(wheel):
    assert {name.split("/")[0] for name in contents(wheel)} == {"probanda"}


def needed_by(distribution, extras=(), seen=None):
    """The installed distributions that a plain install would bring."""
    seen = {} if seen is None else seen
    for requirement in map(Requirement, distribution.requires or ()):
        key = (canonicalize_name(requirement.name), frozenset(requirement.extras))
        marker = requirement.marker
        if key not in seen and (not marker or any(marker.evaluate({"extra": e}) for e in ("", *extras))):
            seen[key] = importlib.metadata.distribution(requirement.name)
            needed_by(seen[key], requirement.extras, seen)
    return list(seen.values())


def install(source, folder, environment):
    """A new environment. Linking the declared dependencies is quick, and an undeclared one still fails."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    run(*PIP, "--python", python, "install", "--no-deps", source, cwd=folder, env=environment)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    [probanda] = importlib.metadata.distributions(name="probanda", path=[str(packages)])
    for dependency in needed_by(probanda):
        for top in {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(dependency.locate_file(top))
    return folder / "bin" / "probanda"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_report_works_when_installed_outside_the_checkout(origin, request, real_environment, tmp_path):
    repository = request.getfixturevalue("repository")
    source = request.getfixturevalue("wheel") if origin == "wheel" else f"git+{repository.as_uri()}"
    probanda = install(source, tmp_path / "venv", real_environment)
    shutil.copytree(repository / "examples", tmp_path / "examples")
    environment = {**os.environ, "PROBANDA_HOME": str(tmp_path / "store"), "PYTHONPATH": ""}

    def ask(*arguments):
        return json.loads(run(probanda, *arguments, "--json", cwd=tmp_path, env=environment))

    assert ask("report", "examples/transcripts")
    assert sum(tool["calls"] for tool in ask("tools")) > 0
    assert any(hypothesis["support"] + hypothesis["refute"] for hypothesis in ask("list"))
