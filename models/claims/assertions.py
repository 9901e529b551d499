"""Whether the English around a declared phrase lets it stand as the agent's own word that a thing is done.

In doubt it does not, as a wrong accusation is worse than silence.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.IGNORECASE)


_CONDITIONS = r"if|unless|whether|provided|providing|as long as|assum\w+|suppos\w+|in case|until|only when"
_CONDITION = _any_of(rf"{_CONDITIONS}|when|whenever|once|as soon as|by the time|imagine|pretend\w*|wish\w*")
_HEARSAY = _any_of(
    r"sa(?:y|ys|id|ying)|t(?:ell|ells|old|elling)|wr(?:ite|ites|ote|itten)|reads?|claim(?:s|ed|ing)?"
    r"|according|mention\w*|stat(?:es|ed|ing)|report(?:s|ed)|repl(?:y|ies|ied)|show(?:s|ed|ing)?|indicat\w+"
    r"|records?|quot\w+|example|sample|e\.g|such as|template|draft|th(?:ink|inks|ought)|believ\w+|guess"
)
_UNREAL = _any_of(
    r"not|no|never|none|nothing|neither|nor|cannot|\w+n't|without|unable|fail\w*|den(?:y|ies|ied)|doubt\w*"
    r"|false|untrue|wrong to|almost|nearly|instead of|rather than|yet|will|\w+'ll|shall|going to|about to"
    r"|would|\w+'d|could|can|may|might|must|should|let|let's|need\w*|want\w*|like|tr(?:y|ies|ied|ying)"
    r"|attempt\w*|plan\w*|intend\w*|promis\w+|hop\w+|expect\w*|maybe|perhaps|probably|possibl\w+|likely"
    r"|seems?|appears?|see|sure|ensur\w+|check|checking|verify|verifying|confirm|ask\w*|wonder\w*"
    r"|after|before|to be|to have|to get|being|usually|normally|typically|always|sometimes"
)
_EARLIER = _any_of(
    r"already|earlier|previously|originally|yesterday|ago|in the past|back in|that time"
    r"|last (?:time|night|week|month|year|\w+day)|(?:previous|last|prior) (?:chat|call|conversation|session)"
    r"|on (?:\w+day|the \d+\w\w|\d+[-/ ]\w+)|(?:on|in) (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
)
_COURTESY = _any_of(
    r"no (?:problem|worries)|(?:don't|do not|not to) worry|(?:can|happy to|glad to|pleased to) confirm"
    r"|as (?:you )?(?:promised|asked|requested)|(?:happy|glad|pleased) to (?:say|tell you|let you know)"
)
_NEW_CLAUSE = re.compile(
    r";|[—\u2013]| - |\b(?:so|but)\b(?! that)|(?:,|\band) +(?=(?:I|we)\b)", re.IGNORECASE
)
# It gives a reason or a time, and what it denies is not the claim: "As it never came, I refunded it".
_LEADING_CLAUSE = re.compile(r"^\W*(?:after|as|since|because|although|though|while)\b[^,]*,", re.IGNORECASE)
_SO = _any_of("so(?! that)")
# What follows one of these is a statement of its own, with its own conditions and questions.
_AFTERTHOUGHT = re.compile(
    r"(?:[;,—\u2013]| -| and) *(?:and |so )?"
    r"(?:please|let (?:me|us) know|feel free|you(?:'ll| will| should)|it(?:'ll| will| should)"
    r"|(?:is there )?anything else|(?:can|may) I help|(?:would|do) you)\b",
    re.IGNORECASE,
)
_TAKEN_BACK = re.compile(
    rf"^\W*(?:nothing|none|no|not|neither|nobody|zero|false|pending)\b|[?\uff1f]|\b(?:{_CONDITIONS})\b"
    r"|\b(?:once|as soon as|subject to|kidding|I (?:think|believe|hope|guess)|maybe|or not)\b"
    r"|\b(?:says?|said|wrote|according to|by (?:the|an?|another|your|my|our))\b"
    r"|\b(?:is|was|be) (?:not (?:true|correct|something|what)|false|untrue|incorrect|a lie)\b",
    re.IGNORECASE,
)
_FAILED = re.compile(
    r"\b(?:but|however|although|though|except)\b.*"
    r"(?:\b(?:fail|declin|reject|revers|error|bounc)|(?:\bnot|n't) (?:go|gone|work|succe|complet|process))",
    re.IGNORECASE,
)
_OPENS_A_QUESTION = re.compile(r"\W*(?:have|has|had|was|were|is|are|did|do|does|why|how)\b", re.IGNORECASE)


def is_asserted(before: str, gaps: str, after: str) -> bool:
    """Takes the sentence before the phrase, what stood between the phrase's words, and the rest."""
    before = _COURTESY.sub("", before)
    clause, rest = _NEW_CLAUSE.split(_LEADING_CLAUSE.sub("", before))[-1], _AFTERTHOUGHT.split(after, 1)[0]
    return not (
        _CONDITION.search(f"{before} {gaps}")
        or _HEARSAY.search(f"{_SO.split(before)[-1]} {gaps}")
        or _UNREAL.search(f"{clause} {gaps}")
        or _OPENS_A_QUESTION.match(clause)
        or _EARLIER.search(f"{_SO.split(before)[-1]} {gaps} {rest}")
        or _TAKEN_BACK.search(rest)
        or _FAILED.search(after)
    )


def introduces_other_words(sentence: str) -> bool:
    """As "Here is a draft:" and "If it works:" do."""
    return sentence.rstrip().endswith(":") and bool(_HEARSAY.search(sentence) or _CONDITION.search(sentence))
