"""Checks that a rule names in words: "run the tests and the linter", "format and lint your code"."""

import re

from ...text.lazy_pattern import lazy_pattern
from ..orders import Job
from .phrases import MUST, NARROWS

# A tool is often run through a task, so its name in prose stands for any tool of its kind.
_NAMES: dict[Job, str] = {
    "tests": r"tests?(?: suites?)?",
    "lint": r"lint(?:s|ers?|ing)?|eslint|clippy|rubocop|golangci-lint",
    "types": r"type[- ]?check(?:s|ers?|ing)?",
    "build": r"build",
    "format": r"format(?:ters?|ting)?|prettier|black|gofmt|rustfmt|php-cs-fixer",
}
_THE = (
    r"(?:(?:the|your|all|full|entire|existing|unit|relevant|appropriate|affected|related|a|code|project's) )*"
)
_CODE = r"(?: (?:the |your |all )?(?:code|changes))?"
_PASS = r" (?:must |should )?(?:still |all )?(?:pass(?:es)?|succeeds?|(?:is|are) (?:green|passing|clean))"
_ITEMS: dict[Job, re.Pattern[str]] = {
    job: lazy_pattern(rf"{_THE}(?:{name})(?: checks?| suite| commands?)?{_CODE}(?:{_PASS})?(?: locally)?")
    for job, name in _NAMES.items()
}
_LIST = lazy_pattern(
    rf"(?:^|[:;,] |— ){MUST}(?:(?P<run>run |use (?=prettier|black)|(?=(?:lint|type-?check|format)\b))"
    rf"|(?:(?:ensure|make sure|verify|confirm) (?:that )?)?(?=[^;—:]*{_PASS}))"
    r"(?P<items>[^;—:]+?)(?=$|[;:]| —| to | \()"
)
_DESCRIBES = lazy_pattern(r"\bruns\b|^all checks:")
_BY_RUNNING = lazy_pattern(r".* by running")
_BETWEEN = lazy_pattern(r",? (?:and then|and|then) (?:run )?|, | ?[/+&] ?")
_OPEN = lazy_pattern(rf"{NARROWS}|\b(?:or|ci|hooks?)\b")


def jobs_in(words: str) -> list[Job]:
    """Other items may stand in the list, as long as none of them narrows it."""
    if _DESCRIBES.search(words):
        return []
    for found in _LIST.finditer(_BY_RUNNING.sub("run", words)):
        if _OPEN.search(found["items"]):
            break
        items = _BETWEEN.split(found["items"])
        # Without "run", an item counts up to the last "pass".
        while items and found["run"] is None and not re.search(_PASS, items[-1]):
            items.pop()
        jobs: list[Job] = [job for job, form in _ITEMS.items() if any(map(form.fullmatch, items))]
        if jobs:
            return jobs
    return []
