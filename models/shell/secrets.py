"""Finds credentials in text. Each pattern starts at a literal or a word's edge, so a scan is linear."""

import re

from ..text.lazy_pattern import lazy_pattern

MASK = "***"

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|auth|pat|dsn|jwt|otp)(?![_-])|secret|token|cookie"
    r"|credentials?|signature|(?:api|access|account|auth|private|secret|license)key|(?<=[a-z0-9][_-])key"
    r"|(?<=[?&])(?:key|sig|code))(?<!--- pass)"
    r"(?:[_-](?!stdin|file|path)[a-z0-9_-]{1,32}+|[0-9]{1,3}+)?"
)
_IN_A_SECRET_NAME = (
    *("pass", "pwd", "auth", "pat", "dsn", "jwt", "otp", "secret"),
    *("token", "cookie", "credential", "sig", "key", "code"),
)
_NOT_MASKED = r"(?!\*\*\*(?![^\s,)}\]]))"
_VALUE = _NOT_MASKED + r"""(?:\\"[^"\n]*+"?|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|(?:[^\s"'&;|\\]|\\.)++)"""
_ISSUED_TOKEN = (
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|xox[a-z]-|xapp-|hf_|npm_"
    r"|pypi-|dckr_pat_|dop_v1_|shpat_|gsk_|xai-|hvs\.|ya29\.|SG\.|AIza)(?=[a-z_-]{0,24}[A-Z0-9]|[a-z]{16})"
    r"[\w.-]{12,}+"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|eyJ[\w.-]{16,}+"
    r"|(?:bot)?[0-9]{8,10}:[\w-]{35}"
    r"|(?=[a-z0-9]*+[A-Z])(?=[A-Z0-9]*+[a-z])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{32,}+"
    r")"
)

# Group 1 is kept, and the rest of the match is the secret. No pattern can match without one of the texts
# before it, in any case, so most are never compiled.
_PATTERNS = tuple(
    (frozenset(needles), lazy_pattern(pattern))
    for needles, pattern in (
        (("-----",), r"(?s)()-----BEGIN [A-Z ]{0,32}PRIVATE KEY.*?(?:-----END [A-Z ]{0,48}-----|\Z)"),
        (("@",), r"(://[^\s/:]*+:)[^\s/]+(?=@)"),
        (("@",), r"(://[^\s/:@]*+:)(?![0-9]++/)[^\s@:]++(?=@)"),  # A password with a slash in it.
        (("@",), r"(://)[^\s/:@]{20,}+(?=@)"),
        ((".com/",), r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]++"),
        (
            ("authorization", "cookie"),
            r"""(?i)((?:authorization|cookie)\\?["']?[ \t]?[:=][ \t]{0,4}+\\?["']?)[^"'\\\n]++""",
        ),
        (("bearer",), r"((?:[Bb]earer|BEARER)[ \t]{1,4}+)(?=[a-z]{0,15}+[\w.~+/=-])[\w.~+/=-]{6,}+"),
        (
            _IN_A_SECRET_NAME,
            rf"""(?i)((?<!unexpected ){_SECRET_NAME}\\?["']?[ \t]{{0,4}}+"""
            rf"""(?:=>?|:(?![:\\/]))[ \t]{{0,4}}+){_VALUE}""",
        ),
        (_IN_A_SECRET_NAME, rf"(?i)((?<![\w-])--?[\w-]{{0,40}}?{_SECRET_NAME}[ \t]{{1,4}}+)(?!-){_VALUE}"),
        (
            ("-u",),
            r"""((?<!\S)(?:-u|-U|--user|--proxy-user)[ =]?["']?[^\s:"']*+:)(?![0-9]++(?!\S)|//)[^\s"']++""",
        ),
        ((" -p",), rf"(\b(?:mysql\w{{0,8}}|mariadb|sshpass|login)\b[^\n|;&]{{0,200}}? -p ?)(?!-){_VALUE}"),
        (("",), rf"(){_ISSUED_TOKEN}"),
    )
)
_NEEDLES = {needle for needles, _ in _PATTERNS for needle in needles}
# Most text has none of these, and skips the patterns.
_SUSPECT = lazy_pattern(r"[:=]|\s-|^-|earer|EARER|[\w.-]{15}|-----|/services/|/webhooks/")
_NAMES_A_SECRET = lazy_pattern(rf"(?i){_SECRET_NAME}\Z")


def mask(text: str) -> str:
    """The text with `***` in place of each token, key and password."""
    for _ in range(4):  # Masking one secret can lay bare the edge of another.
        if not _SUSPECT.search(text):
            break
        before, folded = text, text.casefold()
        present = {needle for needle in _NEEDLES if needle in folded}
        for needles, pattern in _PATTERNS:
            if not present.isdisjoint(needles):
                text = pattern.sub(_masked, text)
        if text == before:
            break
    return text


def names_a_secret(name: str) -> bool:
    """Whether a flag or setting of this name holds a credential."""
    folded = name[-80:].casefold()
    return any(part in folded for part in _IN_A_SECRET_NAME) and bool(_NAMES_A_SECRET.search(name[-80:]))


def _masked(match: re.Match[str]) -> str:
    return match[1] + MASK
