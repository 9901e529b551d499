import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probanda.models import limits
from probanda.models.events import Claim, Message, ToolCall, decode_event, encode_event
from probanda.models.masking import mask, redact
from probanda.models.shell import secrets

# Put together here, so that secret scanners find nothing in this file.
BODY = "a1b2" * 6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("could not reach postgres://app:hunter2@db/x", "could not reach postgres://app:***@db/x"),
        ("https://app:p@ss@host/x", "https://app:***@host/x"),
        ("https://app:pa/ss@host/x", "https://app:***@host/x"),
        ("redis://:hunter2@host", "redis://:***@host"),
        (f"https://{BODY}@host/x", "https://***@host/x"),
        ("GET /x?api_key=hunter2&page=2", "GET /x?api_key=***&page=2"),
        ("-H 'Authorization: Basic aGk6eW8=' x", "-H 'Authorization: ***' x"),
        ("Cookie: a=1; b=2", "Cookie: ***"),
        ("sent Bearer abc.123.def", "sent Bearer ***"),
        ("X-Api-Key: hunter2", "X-Api-Key: ***"),
        ('{"password": "two words", "user": "app"}', '{"password": ***, "user": "app"}'),
        ("AWS_SECRET_ACCESS_KEY=a/b+c make", "AWS_SECRET_ACCESS_KEY=*** make"),
        ("PGPASSWORD='a b' psql", "PGPASSWORD=*** psql"),
        ("DB_PASS=hunter2", "DB_PASS=***"),
        ("Server=db;Pwd=hunter2;", "Server=db;Pwd=***;"),
        ("$env:TOKEN = 'hunter2'", "$env:TOKEN = ***"),
        ("tool --password hunter2 --verbose", "tool --password *** --verbose"),
        ("tool --api-key=hunter2", "tool --api-key=***"),
        ("curl -u app:hunter2 host", "curl -u app:*** host"),
        ("mysql -u app -phunter2 db", "mysql -u app -p*** db"),
        ("-----BEGIN RSA " + "PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- read", "*** read"),
        *[
            (f"bad key {prefix}{BODY} given", "bad key *** given")
            for prefix in ("sk-", "ghp_", "xoxb-", "eyJ")
        ],
        ("id " + "AKIA" + "AB12" * 4, "id ***"),
        ("got " + "aB3x" * 10, "got ***"),
    ],
)
def test_secrets_are_masked_and_the_rest_stays(text, expected):
    assert mask(text) == expected
    assert mask(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "SyntaxError: Unexpected token: }",
        "src/token.py:12: error",
        "max_tokens=5 tokenizer=bpe author=me",
        "3 passed, 1 failed",
        "--- PASS: TestLogin (0.01s)",
        "tests/test_auth.py::test_token::case",
        "commit " + "0123abcd" * 5,
        "/tmp/28db68ae-1111-4222-8333-abcdefabcdef/task-runner-configuration.json",
        "ssh://git@host:22/repo http://localhost:3000/@vite/client",
        "docker run -u 1000:1000 -p 80:80 image",
        "docker login --password-stdin registry",
        "the bearer token expired",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


PIECES = [
    "token",
    "--password",
    "=",
    ":",
    " ",
    "'",
    '"',
    "\\",
    "://",
    "@",
    "/",
    "sk-",
    BODY,
    "Bearer ",
    "-u",
    "x",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


def call(**fields):
    return ToolCall(id="1", agent="a", at=1, tool="bash", **fields)


def test_redact_condenses_the_command_and_masks_the_error():
    event = redact(call(args={"command": "git commit -m 'my plan'", "path": "a"}, error="bad token=abc"))
    assert event == call(args={"command": "git commit -m …", "path": "a"}, error="bad token=***")


def test_redact_masks_a_claim():
    assert (
        redact(Claim(id="1", agent="a", at=1, subject="s", text="set password=abc")).text
        == "set password=***"
    )


@pytest.mark.parametrize(
    "event",
    [call(), call(args={"command": "ls -la"}, error="no"), Message(id="1", agent="a", at=1, role="user")],
)
def test_redact_gives_the_same_object_when_nothing_changes(event):
    assert redact(event) is event


def test_a_mask_longer_than_its_secret_keeps_the_error_within_its_limit():
    event = redact(call(error="x" * (limits.MAX_TEXT_CHARS - 8) + " token=a"))
    assert event.error.endswith("token=*")
    assert decode_event(encode_event(event)) == event
    assert redact(event) is event


_NAMES = "password passwd pass pwd auth pat dsn jwt otp secret token cookie credentials signature api_key"


@given(
    st.lists(
        st.sampled_from(
            [
                *_NAMES.split(),
                *_NAMES.upper().split(),
                *["Authorization", "Bearer ", "BEARER ", "?sig", "&code", "https://", "@", "mysql", " -p"],
                *[" -u ", " -U", " --proxy-user ", " --", "=", ":", " ", "abcdef1", "-----BEGIN PRIVATE KEY"],
                "hooks.slack.com/services/",
            ]
        ),
        max_size=8,
    ).map("".join)
)
@settings(max_examples=1000)
def test_no_pattern_is_skipped_for_a_text_that_it_would_match(text):
    for needles, pattern in secrets._PATTERNS:
        assert not pattern.search(text) or any(needle in text.casefold() for needle in needles)
