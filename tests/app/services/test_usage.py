import json

import pytest

from probanda.models.pricing import Price, cost_of, price_of
from probanda.sources.usage import Tokens
from support.transcripts import START, jsonl

PRICES = '[prices]\n"large*" = {input = 3, output = 15, cacheRead = 0.3}\n'


def test_the_most_exact_name_gives_the_price_and_no_price_is_guessed():
    prices = {name: Price(input=n, output=1) for n, name in enumerate(("*", "big-*", "big-2", "big[1m]"))}
    assert [price_of(prices, model).input for model in (None, "big-1", "big-2", "big[1m]")] == [0, 1, 2, 3]
    assert cost_of(Tokens(10**6, 500_000), prices["big-2"]) == 2.5
    assert cost_of(Tokens(1, 1, cache_read=1), prices["big-2"]) is None
    assert cost_of(Tokens(1), price_of({}, "big-2")) is None


def spent(number, model, **fields):
    common = {"type": "usage", "id": f"u{number}", "agent": "a", "session": "s", "at": START}
    return {**common, "labels": {"model": model, "tier": "gold"}, **fields}


@pytest.fixture
def filled(store, tmp_path):
    large = {"request": "r1", "input": 10**6, "cache_read": 10**6}
    parts = [
        [spent(1, "large-2", **large, output=1), spent(2, "large-2", **large, output=2)],
        [
            spent(3, "large-2", request="r1", output=10**6),
            spent(4, "small", input=5, at=START + 86_400_000),
            spent(5, "large-2", cache_write=7, cost_usd=0.5, agent="b"),
        ],
    ]
    for number, part in enumerate(parts):
        (path := tmp_path / f"{number}.jsonl").write_bytes(jsonl(part))
        store("ingest", path)
    return store


def test_a_request_counts_once_in_every_grouping_and_after_a_replay(filled, tmp_path):
    (config := tmp_path / "prices.toml").write_text(PRICES)
    reply = filled("--config", config, "usage", "--by", "model")
    assert (
        reply.items() >= {"input": 10**6 + 5, "output": 10**6, "cache_read": 10**6, "cache_write": 7}.items()
    )
    assert (reply["cost_usd"], reply["unpriced_tokens"], reply["unpriced_models"]) == (18.8, 5, ["small"])
    assert [(each["group"], each["cost_usd"]) for each in reply["groups"]] == [
        ("large-2", 18.8),
        ("small", None),
    ]
    for key, groups in {"day": ["2026-03-02", "2026-03-03"], "agent": ["a", "b"], "tier": ["gold"]}.items():
        assert [each["group"] for each in filled("usage", "--by", key)["groups"]] == groups
    assert filled("usage", "--agent", "b")["input"] == 0
    assert filled("usage", "--since", "2026-03-03")["input"] == 5
    assert "choose from agent" in filled.error("usage", "--by", "modle")
    filled("replay")
    assert filled("--config", config, "usage", "--by", "model") == reply
    filled("export", "usage", "--format", "jsonl", "-o", out := tmp_path / "usage.jsonl")
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    assert [(row["request"], row["model"], row["cost_usd"]) for row in rows] == [
        ("r1", "large-2", None),
        ("u5", "large-2", 0.5),
        ("u4", "small", None),
    ]
