"""autoresearch's `results.tsv`, as it wrote it or as a spreadsheet saved it again."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from ...models.errors import BadInput
from ...models.experiments.measurement import number
from .draft import Draft, draft_run

Row = tuple[int, list[str]]

_HEADER_WITHIN = 30
_NOT_METRICS = ("", "commit", "status", "description")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+(?:\{point}\d*)?")
    for mark, point in (",.", ".,")
}


def read_table(text: str, problems: list[str]) -> list[Draft]:
    lines = text.split("\n")
    start, delimiter = _find_header(lines)
    (line, header), *rows = _rows(lines[start:], start, delimiter)
    names = _names(header)
    if "status" not in names:
        raise BadInput(f"line {line}: the header has no `status` column outside quotes")
    rows = [row for row in rows if _names(row[1]) != names]
    after = names.index("commit") + 1 if "commit" in names else 0
    columns = [at for at in (*range(after, len(names)), *range(after)) if names[at] not in _NOT_METRICS]
    # The metric follows the commit. Columns that were moved about give way to the two that are known.
    columns.sort(key=lambda at: (names[at] != "val_bpb", names[at] == "memory_gb"))
    if not columns:
        raise BadInput(f"line {line}: the header names no metric")
    rows = [(at, cells + [""] * (len(names) - len(cells))) for at, cells in rows]
    numbers = {column: _numbers(rows, column, strict=column == columns[0]) for column in columns}
    for column in columns[1:]:
        unread = [row for row, value in zip(rows, numbers[column], strict=True) if value is None]
        if lost := next((row for row in unread if row[1][column][:1].isdigit()), None):
            problems.append(f"line {lost[0]}: {names[column]} is left out where it is not a plain number")
    draft = Draft(line, metric=names[columns[0]])
    for place, (line, cells) in enumerate(rows):
        idea = ""
        if "description" in names:
            at = names.index("description")  # A last column may hold the delimiter, unquoted.
            idea = delimiter.join(cells[at:]).strip(delimiter) if at == len(names) - 1 else cells[at]
        others = {names[column]: numbers[column][place] for column in columns[1:]}
        try:
            draft.runs.append(
                draft_run(cells[names.index("status")], numbers[columns[0]][place], idea, others)
            )
        except BadInput as error:
            problems.append(f"line {line} was skipped: {error}")
    if rows and not draft.runs:
        raise BadInput(f"no row can be read; {problems[0]}")
    return [draft]


def _names(cells: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in cells]


def _find_header(lines: Sequence[str]) -> tuple[int, str]:
    for at, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in "\t;,|":
            cells = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if "status" in cells and len(cells) > 1:
                return at, delimiter
    raise BadInput("line 1: expected JSON Lines, or a table whose header has a `status` column")


def _rows(lines: Sequence[str], skipped: int, delimiter: str) -> list[Row]:
    try:
        reader = csv.reader(
            io.StringIO("\n".join(lines)), delimiter=delimiter, strict=True, skipinitialspace=True
        )
        rows = [(reader.line_num, cells) for cells in reader]
        if any(cell.count(delimiter) > 1 and "\n" in cell for _, cells in rows for cell in cells):
            raise csv.Error  # Two stray quotes have swallowed the rows between them.
    except csv.Error:  # autoresearch itself quotes nothing, so a description may start with a quote.
        rows = [(at, line.split(delimiter)) for at, line in enumerate(lines, 1)]
    trimmed = ((at + skipped, [cell.strip() for cell in cells]) for at, cells in rows)
    return [(at, cells) for at, cells in trimmed if any(cells)]


def _numbers(rows: Sequence[Row], column: int, *, strict: bool) -> list[float | None]:
    """The whole column decides whether a comma is a decimal point."""
    cells = [_plain(cells[column]) for _, cells in rows]
    marks = {mark for cell in cells for mark in _decimal_marks(cell)}
    if marks == {","}:
        return [number(cell.replace(".", "").replace(",", ".")) for cell in cells]
    doubtful = [
        (rows[at][0], cell) for at, cell in enumerate(cells) if re.fullmatch(r"[-+\d.]*,[\d.,]*", cell)
    ]
    if doubtful and marks != {"."}:
        if not strict:
            return [None] * len(cells)
        raise BadInput(
            f"line {doubtful[0][0]}: {doubtful[0][1][:40]} is ambiguous, as its comma may mark decimals or "
            "thousands; save the column with a decimal point and no thousands separator"
        )
    return [number(cell.replace(",", "")) for cell in cells]


def _plain(cell: str) -> str:
    return re.sub(
        r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", normalize("NFKC", cell).lstrip("'").replace("\u2212", "-")
    )


def _decimal_marks(cell: str) -> Iterator[str]:
    """What this cell proves to be the decimal mark. 1,234 proves nothing, and neither does 1.234."""
    for mark, other in (",.", ".,"):
        if cell.count(mark) > 1 and _GROUPED[mark].fullmatch(cell):
            yield other
        elif cell.count(mark) == 1 and not _GROUPED[mark].fullmatch(cell):
            grouped = other not in cell or _GROUPED[other].fullmatch(cell)
            if grouped and number(cell.replace(other, "").replace(mark, ".")) is not None:
                yield mark
