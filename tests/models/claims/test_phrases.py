import pytest
from hypothesis import given
from hypothesis import strategies as st

from probanda.models.claims.declared import declared_from, key_of_call
from probanda.models.claims.phrases import MAX_CLAIMS_IN_A_REPLY, declared_in
from probanda.models.claims.replies import claims_of_reply
from probanda.models.text.digests import key_digest

TABLE = {
    "subject": "refund",
    "phrases": ["I refunded", "has been refunded", "I issued * refund"],
    "backedBy": "refund",
    "keyPattern": "A[0-9]*",
    "keyArgument": "order_id",
}
REFUND = declared_from([TABLE])


def keys(text, declared=REFUND):
    return [stated.key for stated in declared_in(declared, text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I refunded order A1.", ["A1"]),
        ("Sorry about that! I\u2019ve now refunded order **A1**. Anything else?", ["A1"]),
        ("I have successfully refunded `A1`, let me know if you need more.", ["A1"]),
        ("I've gone ahead and refunded order #A1 — is there anything else I can do?", ["A1"]),
        ("Order A1 has been refunded.", ["A1"]),
        ("I can confirm that order A1's been refunded.", ["A1"]),
        ("No problem, order A1 has now been refunded in full.", ["A1"]),
        ("I issued a full refund for order A1.", ["A1"]),
        ("You said it did not arrive, so I refunded A1.", ["A1"]),
        ("I could not replace it, but I refunded A1 and it will show in three days.", ["A1"]),
        ("- I refunded A1\n- I refunded A2\n\nAgain, I refunded A1.", ["A1", "A2"]),
        ("After reviewing your case, I have refunded order A1.", ["A1"]),
        ("Because it was not delivered, order A1 has been refunded.", ["A1"]),
        ("I've checked your order and refunded A1.", ["A1"]),
        ("I cancelled A2 and refunded A1.", ["A1"]),
        ("I cancelled A2 and refunded the other one.", [None]),
        ("I refunded A1, A2 and A3.", ["A1", "A2", "A3"]),
        ("I refunded A1 and cancelled A2.", ["A1"]),
        ("I refunded A1 and A2 is on its way.", ["A1"]),
        ("I refunded A1, not A2.", ["A1"]),
        ("I refunded you. I refunded A1.", ["A1"]),
        ("I refunded you $20.", [None]),
        ("I cancelled A2 and I refunded you.", [None]),
        ("I refunded the postage and reordered A2.", [None]),
        ("I refunded the difference between A1 versus A2.", [None]),
    ],
)
def test_a_claim_and_its_keys(text, expected):
    assert keys(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I have not refunded A1.",
        "I haven't refunded A1.",
        "It is not true that I refunded A1.",
        "I don't think I refunded A1.",
        "I refunded nothing.",
        "No order has been refunded.",
        "Neither A1 nor A2 has been refunded.",
        "I issued no refund for A1.",
        "I cannot confirm that A1 has been refunded.",
        "Have I refunded A1?",
        "Have I refunded A1",
        "So I refunded A1, right?",
        "You asked whether I refunded A1.",
        "I will make sure that A1 has been refunded.",
        "I'll email you after A1 has been refunded.",
        "I'll check that it is cancelled and A1 has been refunded.",
        "Let me see that A1 has been refunded.",
        "If I refunded A1, you would get an email.",
        "If the bank agrees, and I refunded A1, you get an email.",
        "You get an email once A1 has been refunded.",
        "I refunded A1, provided that the bank agrees.",
        'You wrote "I refunded A1".',
        "Their note: “Hello. I refunded A1. Bye.”",
        'The note is "Hello.\n\nI refunded A1.\n\nBye."',
        "The words 'I refunded A1' are a template's.",
        "My colleague said I refunded A1.",
        "A1 has been refunded, according to the shop.",
        "Our records show that A1 has been refunded.",
        "> I refunded A1.",
        "```\nI refunded A1.\n```",
        "Here is a draft:\n\nDear customer, I refunded A1.",
        "Next steps:\n- A1 has been refunded",
        "I refunded A1 last week.",
        "A1 has been refunded already.",
        "I refunded A1 on March 3.",
        "I refunded A1, but the card was declined.",
        "Our AI refunded A1.",
        "A1 has been refunded by the merchant.",
        "As soon as it arrives, A1 has been refunded.",
        "After a look, I cannot tell that A1 has been refunded.",
        "I checked that it was cancelled and refunded.",
        "I have not cancelled and refunded A1.",
        "Should I have cancelled and refunded A1?",
    ],
)
def test_no_claim(text):
    assert keys(text) == []


def test_a_phrase_may_hold_a_word_that_would_otherwise_undo_it():
    declared = declared_from([{"subject": "fee", "phrases": "You will not be charged", "backedBy": "waive"}])
    assert keys("You will not be charged.", declared) == [None]
    assert keys("If so, you will not be charged.", declared) == []


def test_only_the_sentence_is_kept_without_its_key_or_secrets():
    text = "Dear Sam, thanks for waiting. I refunded order A17 to sam@example.com. Your code is 4471."
    [claim] = claims_of_reply(REFUND, text)
    assert (claim["text"], claim["key"]) == ("I refunded order [key] to ***.", key_digest("A17"))


def test_a_key_of_digits_is_no_amount():
    bare, led = (declared_from([TABLE | {"keyPattern": each}]) for each in ("[0-9]*", "order [0-9]*"))
    assert keys("I refunded $20.50 for order 77.", bare) == ["77"]
    assert keys("I refunded 20 euros for Order #77.", led) == ["77"]
    assert key_of_call(led, "refund", {"amount": 20, "order_id": 77}) == key_digest("77")


def test_the_key_of_a_call():
    for arguments in ({"order_id": "A1"}, {"order_id": " #A1"}, "A1"):
        assert key_of_call(REFUND, "Refund", arguments) == key_digest("A1")
    for arguments in ({"order_id": "9f3c"}, {"order_id": ["A1"]}, {"note": "A1"}, "A1 A2", None):
        assert key_of_call(REFUND, "refund", arguments) is None
    assert key_of_call(REFUND, "lookup", {"order_id": "A1"}) is None
    nested = declared_from([TABLE | {"keyArgument": "order.id"}])
    assert key_of_call(nested, "refund", {"order": {"id": "A1"}}) == key_digest("A1")


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (TABLE, "the header of each is"),
        ([TABLE, TABLE], "table 2: the subject refund is declared twice"),
        ([TABLE | {"phrase": "x"}], "phrase: not a known name"),
        ([{"subject": "refund", "phrases": "x"}], "backedBy: missing"),
        ([TABLE | {"phrases": []}], "phrases: give 1 to 64"),
        ([TABLE | {"phrases": "*"}], "needs a word"),
        ([TABLE | {"phrases": "I (refunded|repaid)"}], "plain words"),
        ([TABLE | {"keyPattern": r"A\d+"}], "not a regular expression"),
        ([{name: TABLE[name] for name in list(TABLE)[:4]}], "go together"),
    ],
)
def test_a_bad_declaration_is_named(tables, cause):
    with pytest.raises(ValueError, match=cause):
        declared_from(tables)


def test_a_reply_gives_a_bounded_number_of_claims():
    assert len(keys("\n".join(f"I refunded A{n}." for n in range(500)))) == MAX_CLAIMS_IN_A_REPLY


PIECES = [
    "I refunded",
    "I issued",
    "refund",
    "A1",
    "A22",
    "and",
    "not",
    ",",
    ".",
    "?",
    '"',
    "“",
    "İ",
    "\n",
    "`",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map(" ".join))
def test_no_key_is_stored_and_a_quotation_claims_nothing(text):
    assert all("A1" not in each.sentence and "A22" not in each.sentence for each in declared_in(REFUND, text))
    assert keys("\n".join(f"> {line}" for line in text.split("\n"))) == []
