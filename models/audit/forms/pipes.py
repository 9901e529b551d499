"""Output that must not be filtered: "never pipe X into `tail`", "do not append `| head` to X"."""

from collections.abc import Iterator

from ...text.lazy_pattern import lazy_pattern
from ..orders import PipeBan
from ..sentences import CODE, CODES, Sentence
from .phrases import commands_at, forbidding, orders_like

_FILTER = lazy_pattern(r"(?:2>&1 )?\|? ?(head|tail|grep|less|more|tee)\b")
_OUTPUT = rf"(?:the )?(?:(?:commands?|output)(?: output| of| from)? )?(?:(?P<source>{CODES}) (?:output )?)?"
_WHY = r"(?: or similar)?(?: to (?:filter|truncate|limit|shorten) (?:the )?output)?"
_FORMS = (
    forbidding(rf"pipe {_OUTPUT}(?:to|into|through) (?P<filters>{CODES}){_WHY}"),
    forbidding(rf"(?:append|add|use) (?P<filters>{CODES})(?: (?:to|after|on) (?P<source>{CODES}))?{_WHY}"),
)
_WHEN_RUNNING = lazy_pattern(rf"when (?:running|using) ({CODE})(?: tests| commands)?, (?:never|do not)")


def pipe_bans(sentence: Sentence) -> Iterator[PipeBan]:
    occasion = _WHEN_RUNNING.match(sentence.words)
    for found in (each for form in _FORMS for each in orders_like(form, sentence)):
        codes = sentence.codes_in(found["filters"])
        filters = tuple(name[1] for code in codes if (name := _FILTER.match(code)))
        named = found["source"] or (occasion[1] if occasion else "")
        sources = commands_at(sentence, named, is_run=True)
        is_about_pipes = "pipe" in found[0] or all("|" in code for code in codes)
        if filters and is_about_pipes and (sources or not (named or sentence.words.startswith("when"))):
            yield PipeBan(filters, sources)
