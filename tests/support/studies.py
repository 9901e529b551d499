"""A scratch git repository to run studies in."""

import os
import subprocess

from probanda.app.experiments.bench import Bench
from probanda.app.experiments.steps import init, log, revert
from probanda.models.experiments.requests import Init, Log, Request

TERMS = {"name": "speed", "metric": "t", "unit": "ms", "direction": "lower"}


class Repo:
    """It has no git identity, as the tests' home folder is empty."""

    def __init__(self, path, files=None):
        self.path = path
        if not path.exists():
            path.mkdir(parents=True)
            self.git("init", "-q", "-b", "main")
        if files:
            self.write(files)
            self.commit()

    def git(self, *arguments, check=True):
        who = "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"
        done = subprocess.run(["git", *who, *arguments], cwd=self.path, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout).rstrip("\n")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "work")

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(os.fsencode(content))

    def read(self, name):
        return os.fsdecode((self.path / name).read_bytes())

    def state(self):
        """Everything but .git and .auto: each file's mode and bytes, each link's target, and the folders."""
        return {
            path.relative_to(self.path).as_posix(): (
                path.readlink()
                if path.is_symlink()
                else path.is_dir() or (path.stat().st_mode, path.read_bytes())
            )
            for path in self.path.rglob("*")
            if not {".git", ".auto"} & set(path.relative_to(self.path).parts)
        }

    def step(self, step, request):
        """With no store, which would only slow the tests of git."""
        bench = Bench(None, self.path, None, new=step is init)
        with bench.locked():
            return step(bench, request) | {"warnings": bench.warnings}

    def init(self, **terms):
        return self.step(init, Init(**TERMS | terms))

    def log(self, value, **more):
        return self.step(log, Log(idea=f"try {value}", value=value, **more))

    def revert(self):
        return self.step(revert, Request())
