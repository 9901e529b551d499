"""Other tools' experiment logs as studies: pi-autoresearch, dsh-autoresearch and autoresearch."""

import re
from collections import Counter
from pathlib import Path

from ...models.errors import BadInput
from ...models.experiments.records import Direction, Result, Study
from ...models.limits import MAX_EXPERIMENT_LOG_BYTES, MAX_NAME_CHARS, MAX_PROSE_CHARS
from ...models.shell.secrets import excerpt
from ...models.text.digests import fingerprint
from ...models.text.json import storable
from ...models.text.times import format_time
from ..files.text import whole_text
from .draft import Draft
from .jsonl import read_jsonl
from .table import read_table

_IDENTIFYING_RUNS = 3
_CHARTER = {
    "name": r"^#\s+(.+)$",
    "metric": r"^\W*(?:metric|指标)\W*[:\uff1a][\s*`]*([^\s*`(,]+)",
    "direction": r"^\W*(?:direction|方向)\W.*?\b(lower|higher)\b",
}


def read_studies(
    path: Path, agent: str, now: int, direction: Direction | None, warnings: list[str]
) -> list[tuple[Study, list[Result]]]:
    """`direction` serves where the file gives none. Runs with no time get that of the file."""
    text = _text(path)
    if re.match(r"\s*\[\s*\{", text):
        raise BadInput(f"{path} is a JSON array; expected one object on each line (`jq -c '.[]'` makes that)")
    is_json = re.search(r'(?m)^\s*\{\s*"', text[:100_000]) is not None
    problems: list[str] = []
    try:
        drafts = (read_jsonl if is_json else read_table)(text, problems)
    except BadInput as error:
        raise BadInput(f"{path}, {error}") from None
    if not drafts:
        raise BadInput(f"{path} holds no experiment" + (f"; {problems[0]}" if problems else ""))
    warnings += [f"{path}, {problem}" for problem in problems]
    written = min(now, max(0, path.stat().st_mtime_ns // 1_000_000))
    for draft in drafts:
        if is_json and draft.direction is None:
            _from_charter(draft, path.with_name("prompt.md"))
        if direction and draft.direction not in (None, direction):
            warnings.append(
                f"{path}, line {draft.line}: the log says that {draft.direction} is better, and that holds"
            )
        draft.direction = draft.direction or direction or draft.usual_direction
        if draft.direction is None:
            raise BadInput(
                f"{path}, line {draft.line}: the direction is ambiguous, as nothing says whether "
                "a lower or a "
                f"higher {draft.metric} is better; give --direction lower or --direction higher"
            )
    return [_study(draft, place, agent, written) for place, draft in enumerate(drafts)]


def _text(path: Path) -> str:
    return storable(whole_text(path, MAX_EXPERIMENT_LOG_BYTES))


def _from_charter(draft: Draft, path: Path) -> None:
    text = _text(path) if path.is_file() else ""
    for name, pattern in _CHARTER.items():
        if found := re.search(pattern, text[:10_000], re.IGNORECASE | re.MULTILINE):
            setattr(draft, name, found[1].lower() if name == "direction" else found[1].strip())


def _digest(*parts: object) -> str:
    return fingerprint(repr(parts))


def _study(draft: Draft, place: int, agent: str, written: int) -> tuple[Study, list[Result]]:
    """Ids follow from the content, so a file counts once, also if it grows after its first three runs."""
    seen, keys = Counter[str](), list[str]()
    for run in draft.runs:
        content = _digest(run.status, run.value, run.at)
        seen[content] += 1
        keys.append(f"{content}-{seen[content]}")
    identity = _digest(place, draft.name, draft.metric, draft.direction, keys[:_IDENTIFYING_RUNS])
    study = Study.model_validate(
        {
            "id": f"imported-{identity}",
            "name": (draft.name or draft.metric)[:MAX_NAME_CHARS],
            "metric": draft.metric[:MAX_NAME_CHARS],
            "unit": draft.unit[:MAX_NAME_CHARS],
            "direction": draft.direction,
            "agent": agent,
            "started": min((run.at for run in draft.runs if run.at is not None), default=written),
        }
    )
    return study, [
        Result(
            id=key,
            index=index,
            agent=agent,
            idea=excerpt(run.idea, MAX_PROSE_CHARS),
            command=run.command,
            value=run.value,
            unit=study.unit,
            metrics=run.metrics,
            source="imported",
            status=run.status,
            kept=run.status == "kept",
            timestamp=format_time(written if run.at is None else run.at),
        )
        for index, (key, run) in enumerate(zip(keys, draft.runs, strict=True), 1)
    ]
