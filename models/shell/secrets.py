"""Finds credentials in text. Each pattern starts at a literal or a word's edge, so a scan is linear."""

import re

from ..text.lazy_pattern import lazy_pattern

MASK = "***"

# Programs that take a password after a short flag. A longer name, such as `mysqldump`, counts too.
PASSWORD_FLAGS = {
    program: letters
    for programs, letters in {
        "mysql mariadb sshpass login twine mongo 7z unrar": "p",
        "redis-cli redis-benchmark valkey-cli": "a",
        "sqlcmd bcp zip unzip ipmitool mosquitto_pub mosquitto_sub": "P",
        "ssh-keygen": "NP",
        "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami add-generic-password": "w",
        "openssl nuget": "k",
    }.items()
    for program in programs.split()
}

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|auth|pat|dsn|jwt|otp)(?![_-])|secret|token|cookie"
    r"|(?:store|key|ssh|db|user|admin|root|bind)pass"
    r"|credentials?|signature|(?:api|access|account|auth|private|secret|license)key|(?<=[a-z0-9][_-])key"
    r"|(?<=[?&])(?:key|sig|code))(?<!--- pass)"
    r"(?:[_-](?!stdin|file|path)[a-z0-9_-]{1,32}+|[0-9]{1,3}+)?"
)
_IN_A_SECRET_NAME = (
    *("pass", "pwd", "auth", "pat", "dsn", "jwt", "otp", "secret"),
    *("token", "cookie", "credential", "sig", "key", "code"),
)
_NOT_MASKED = r"(?!\*\*\*(?![^\s,)}\]]))"
_QUOTED = r"""(?:[bruE]?(?:\\"[^"\n]*+"?|\\'[^'\n]*+'?|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.?|'')*+'?))"""
_WRAPPED = (
    rf"(?:[\w:.]{{0,24}}+[(\[]){{1,3}}+{_QUOTED}(?:, ?{_QUOTED})*+[)\]]{{0,3}}+"  # Some("x"), ('a', 'x')
)
_VALUE = rf"""{_NOT_MASKED}(?:{_QUOTED}|{_WRAPPED}|(?:[^\s"'&;|\\]|\\.)++)"""
# Between two arguments, on a command line or in a list that an error quotes: ['deploy', '--token', 'x'].
_GAP = r"""(?:[ \t]{1,4}+|\\?["'](?:, ?| )(?=b?\\?["']))"""
_NO_FLAG = r"""(?!\\?["']?-)"""
_START = r"""(?<![^\s"'])"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"
_USER = rf"""(?:{_GAP}|=)?\\?["']?(?!\+)[^\s:"']{{0,128}}+:"""
_AFTER_USER = r"""(?![0-9]++(?![^\s"'])|//)[^\s"']++"""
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
        (  # With no scheme: root:x@tcp(db), app:x@db:5432.
            ("@",),
            r"""((?<![^\s"'=(])[\w.-]{1,64}+:)(?!//)\S{1,128}?"""
            r"(?=@(?:(?:tcp[46]?|unix)?\(|/\w|[\w.-]{1,128}+:[0-9]{2,5}\b))",
        ),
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
        (
            _IN_A_SECRET_NAME,
            rf"(?i)((?<![\w-])--?[\w-]{{0,40}}?{_SECRET_NAME}{_GAP}){_NO_FLAG}{_VALUE}",
        ),
        (
            _IN_A_SECRET_NAME,
            rf"""(?i)(\(b?["'](?!pass\b)[\w-]{{0,40}}?{_SECRET_NAME}["'], ?){_QUOTED}(?=\))""",
        ),
        (
            ("password", "identified"),
            rf"(?i)(\b(?:password(?:[ \t]{{1,4}}+|\()|identified (?:with \w{{1,40}}+ )?by )){_QUOTED}",
        ),
        (("-u", "-proxy-user"), rf"({_START}(?:--user|--proxy-user|-u|-U){_USER}){_AFTER_USER}"),
        (("curl",), rf"(\bcurl\b{_SAME_COMMAND}{_START}-[A-Za-z]{{1,8}}?[uU]{_USER})(?!\*\*\*){_AFTER_USER}"),
        *(
            (
                (program,),
                rf"((?<![\w-]){program}{_SAME_COMMAND}{_START}"
                rf"-(?:[{letters}]{_GAP}?+|[A-Za-z]{{1,3}}[{letters}]{_GAP})){_NO_FLAG}{_VALUE}",
            )
            for program, letters in PASSWORD_FLAGS.items()
        ),
        (("",), rf"(){_ISSUED_TOKEN}"),
    )
)
_NEEDLES = {needle for needles, _ in _PATTERNS for needle in needles}
# Most text has none of these, and skips the patterns.
_SUSPECT = lazy_pattern(r"""[:="']|\s-|^-|earer|EARER|[\w.-]{15}|-----|/services/|/webhooks/""")
_NAMES_A_SECRET = lazy_pattern(rf"(?i){_SECRET_NAME}\Z")
# Not git@host, user@host:path, pkg@1.2.3, icon@2x.png, a part of a path, or a systemd unit.
_EMAIL = lazy_pattern(
    r"(?<![\w.+%/-])(?!git@)[\w.+%-]{1,64}+@(?!v?[0-9]++\.[0-9x]|[0-9]x\.)(?:[\w-]{1,63}+\.){1,8}"
    r"(?!service\b)[A-Za-z]{2,24}+(?![\w/-]|\.\w|:[^\s\"'])"
)
_LOOKAHEAD_CHARS = 4000


def mask(text: str) -> str:
    """For errors, claims and other prose: `***` in place of each secret and each e-mail address."""
    text = mask_secrets(text)
    return _EMAIL.sub(MASK, text) if "@" in text else text


def excerpt(text: str, limit: int) -> str:
    """The masked start of a text. It is masked before it is cut, as half a secret may not look like one."""
    masked = mask(text[: limit + _LOOKAHEAD_CHARS])
    if len(text) > limit + _LOOKAHEAD_CHARS and len(masked) < _LOOKAHEAD_CHARS // 2:
        masked = masked.rpartition(" ")[0] or MASK  # So much was masked that the first cut could show.
    return masked[:limit]


def mask_secrets(text: str) -> str:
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
