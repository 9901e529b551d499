"""A study's files. Those in `local/` belong to one checkout, and git does not see them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..models.errors import BadInput, describe
from ..models.experiments.records import Result, Study, read_results
from ..models.limits import MAX_EXPERIMENT_LOG_BYTES
from ..models.text.digests import fingerprint
from ..models.text.encodings import Encoding
from .atomic import explained, make_ignored_folder, read_file, replace_file, text_of

Model = TypeVar("Model", bound=BaseModel)

# study.json is archived last, so that a finish that was killed can be run again.
_FILES = ("prompt.md", "log.jsonl", "study.json")


def read_text(path: Path) -> str:
    return text_of(read_file(path, MAX_EXPERIMENT_LOG_BYTES) or b"", path)


def read_lines(path: Path) -> list[str]:
    return re.split(r"\r\n|\n|\r", read_text(path))


def append_line(path: Path, line: str) -> None:
    """Durable on return. It starts a new line after one that a crash cut short."""
    with explained(f"cannot write {path}"), path.open("a+b") as file:
        file.seek(0)
        codec = Encoding.of(file.read(1024)).codec
        newline = "\n".encode(codec)
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(newline)))
        start = newline if size and file.read() != newline else b""
        file.write(start + line.encode(codec) + newline)
        file.flush()
        os.fsync(file.fileno())


def read_model(path: Path, model: type[Model]) -> Model | None:
    if not path.exists():
        return None
    try:
        return model.model_validate_json(read_text(path).encode(errors="replace"))
    except ValidationError as error:
        raise BadInput(f"{path} is damaged: {describe(error)}") from None


def write_model(path: Path, value: BaseModel) -> None:
    with explained(f"cannot write {path}"):
        replace_file(path, value.model_dump_json(indent=2).encode() + b"\n")


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @property
    def charter(self) -> Path:
        return self.path / "prompt.md"

    @property
    def log(self) -> Path:
        return self.path / "log.jsonl"

    def local(self, name: str) -> Path:
        with explained(f"cannot write in {self.path}"):
            make_ignored_folder(self.path / "local")
        return self.path / "local" / name

    def checks_of(self, study: Study) -> Path:
        """Where a checks command that holds a secret is kept."""
        return self.local(f"checks-{fingerprint(study.id)}")

    def study(self) -> Study | None:
        return read_model(self.path / "study.json", Study)

    def results(self) -> tuple[list[Result], list[str]]:
        return read_results(read_lines(self.log), str(self.log))

    def has_log(self) -> bool:
        return bool(read_text(self.log).strip())

    def start(self, study: Study, charter: str) -> None:
        with explained(f"cannot write in {self.path}"):
            self.path.mkdir(exist_ok=True)
            replace_file(self.charter, charter.encode())
        write_model(self.path / "study.json", study)  # Last: only now is there a study.

    def archive(self, name: str) -> Path | None:
        """Moves the study to `studies/NAME`. After a kill, doing it again moves the rest."""
        present = [each for each in _FILES if os.path.lexists(self.path / each)]
        if not present:
            return None
        target, copies = self.path / "studies" / name, 1
        while any(os.path.lexists(target / each) for each in present):
            target = self.path / "studies" / f"{name}-{(copies := copies + 1)}"
        with explained(f"cannot move the study to {target}"):
            target.mkdir(parents=True, exist_ok=True)
            for each in present:
                (self.path / each).rename(target / each)
        return target

    def finished(self) -> Iterator["StudyFolder"]:
        return (StudyFolder(each.parent) for each in sorted(self.path.glob("studies/*/study.json")))
