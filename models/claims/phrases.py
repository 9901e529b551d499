"""Finds the declared phrases in a reply, and the keys that they are about."""

import re
from collections.abc import Iterator
from functools import lru_cache

from .assertions import introduces_other_words, is_asserted
from .declared import Declared, DeclaredClaim
from .keys import Key, keys_in, without_keys
from .prose import own_sentences
from .statements import Stated

MAX_CLAIMS_IN_A_REPLY = 50

_GAP = r"((?:\s+\S+){0,6}?)"
_FILLERS = r"(?:\s+(?:have|has|now|just|also|successfully|fully|(?:gone|went) ahead and)){0,3}"
# One subject for two deeds: "I checked your order and refunded it".
_FIRST_DEED = (
    r"(?P<deed>(?:'ve|\s+have)?\s+(?:checked|reviewed|located|looked|cancell?ed|updated|approved)"
    r"(?:\s+(?!(?:that|which|who|whether|is|was|were|has|had|been)\b)\S+){0,5}?\s+and)?"
)
_CONTRACTED = {"have": "'ve", "has": "'s", "is": "'s", "are": "'re", "am": "'m"}
# Each keeps the sentence's length, so that places in it stay right.
_PLAIN = str.maketrans({"\u2019": "'", "\u2018": "'", "*": " ", **dict.fromkeys("“”„«»", '"')})
_QUOTED = re.compile(r"""(?<!\d)"[^"]*(?P<closed>")?|`[^`]*`|(?<!\w)'.*?'(?!\w)|~~.*?~~""")
_JOINT = re.compile(
    r"[,;(—\u2013]| - |\b(?:and|but|or|so|not|because|since|as|after|which|that|while|instead|rather)\b",
    re.IGNORECASE,
)
_LIST_JOINT = re.compile(r"[\s`*\"]*(?:,|,? ?and|&)\s[\s`*\"]*", re.IGNORECASE)
_LIST_END = re.compile(r"[\s`*\"]*(?:[.!;]|$|(?:to|in full|for you)\b)", re.IGNORECASE)


def declared_in(declared: Declared, text: str) -> list[Stated]:
    """The first claim about each subject and key."""
    lowered = text.lower()
    likely = [claim for claim in declared if any(_stem(phrase) in lowered for phrase in claim.phrases)]
    patterns = [claim.key_pattern for claim in declared if claim.key_pattern]
    first: dict[tuple[str, str | None], str] = {}
    for sentence, plain in _unquoted_sentences(text) if likely else ():
        for claim in likely:
            for key in _claimed(claim, sentence, plain):
                first.setdefault((claim.subject, key), sentence)
        if len(first) >= MAX_CLAIMS_IN_A_REPLY:
            break
    with_keys = {subject for subject, key in first if key}
    return [
        Stated(subject, without_keys(patterns, sentence), key=key)
        for (subject, key), sentence in first.items()
        if key or subject not in with_keys
    ][:MAX_CLAIMS_IN_A_REPLY]


def _unquoted_sentences(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence, and the same with its quotations blanked. A quotation may span sentences."""
    opening = ""
    for sentence, _ in own_sentences(text):
        plain = opening + sentence.translate(_PLAIN)
        blanked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), plain)[len(opening) :]
        if introduces_other_words(blanked):
            return
        yield sentence, blanked
        is_open = any(each[0][0] == '"' and not each["closed"] for each in _QUOTED.finditer(plain))
        opening = '"' * is_open


def _claimed(claim: DeclaredClaim, sentence: str, plain: str) -> Iterator[str | None]:
    """The key of each claim in the sentence, or None for one that names no clear key."""
    for phrase in claim.phrases:
        for found in _pattern_of(phrase).finditer(plain):
            if is_asserted(plain[: found.start()], " ".join(found.groups("")), plain[found.end() :]):
                keys = keys_in(claim.key_pattern, sentence) if claim.key_pattern else []
                yield from _keys_meant(keys, sentence, found) or [None]


def _keys_meant(keys: list[Key], sentence: str, phrase: re.Match[str]) -> list[str]:
    """The one key in the phrase's clause, with those listed after it. "and shipped A2" is about no refund."""
    own = phrase.end("deed") if phrase.groupdict().get("deed") else phrase.start()
    start = max((joint.end() for joint in _JOINT.finditer(sentence, 0, own)), default=0)
    end = joint.start() if (joint := _JOINT.search(sentence, phrase.end())) else len(sentence)
    listed = [key for key in keys if start <= key.start < end]
    if len(listed) != 1:
        return []
    for key in keys[keys.index(listed[0]) + 1 :]:
        if _LIST_JOINT.fullmatch(sentence, listed[-1].end, key.start):
            listed.append(key)
    return [key.value for key in (listed if _LIST_END.match(sentence, listed[-1].end) else listed[:1])]


def _words(phrase: str) -> list[str]:
    spelled = phrase.lower().replace("\u2019", "'").replace("'ve ", " have ")
    return spelled.split()


@lru_cache(maxsize=1024)
def _stem(phrase: str) -> str:
    """What any reply with the phrase holds, so that most are dismissed at once."""
    parts = (part for word in _words(phrase) if word not in ("*", *_CONTRACTED) for part in word.split("'"))
    return max(parts, key=len, default="")


@lru_cache(maxsize=1024)
def _pattern_of(phrase: str) -> re.Pattern[str]:
    """ "I refunded" also stands for "I've now refunded"."""
    first, *rest = _words(phrase)
    pattern = _spelled(first, r"(?<![a-z0-9'-])") + _FIRST_DEED * (first in ("i", "we") and bool(rest))
    for word in rest:
        pattern += _GAP if word == "*" else rf"(?:'ve)?{_FILLERS}" + _spelled(word, r"\s+")
    return re.compile(rf"{pattern}(?![a-z0-9]|['-][a-z])", re.IGNORECASE)


def _spelled(word: str, lead: str) -> str:
    whole = lead + re.escape(word)
    return f"(?:{whole}|{_CONTRACTED[word]})" if word in _CONTRACTED else whole
