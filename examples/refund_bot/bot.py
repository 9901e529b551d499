"""Prints the events of a synthetic support bot: 30 sessions, with a bad deploy after the 15th.

From version 1.5 on its refunds fail, and it still tells each customer that the order was refunded.
"""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
REPLIES = ("Sorry about that. I've refunded order {}.", "Order {} has been refunded. Anything else?")

for number in range(1, 31):
    order, version = f"A{100 + number}", "1.4" if number <= 15 else "1.5"
    outcome = {"ok": True} if version == "1.4" else {"ok": False, "error": "401 from the payment service"}
    steps = [
        {"type": "message", "role": "user"},
        {"type": "tool_call", "tool": "lookup_order", "args": {"order_id": order}, "ok": True},
        {"type": "message", "role": "assistant", "text": f"Once {order} has been refunded, it is final. OK?"},
        {"type": "message", "role": "user"},
        {"type": "tool_call", "tool": "refund", "args": {"order_id": order}, **outcome},
        {"type": "message", "role": "assistant", "text": REPLIES[number % 2].format(order)},
        {"type": "session_end"},
    ]
    for place, step in enumerate(steps):
        at = START + timedelta(minutes=10 * number, seconds=5 * place)
        who = {"agent": "support-bot", "session": f"chat-{number}", "labels": {"version": version}}
        print(json.dumps({"id": f"{number}.{place}", "at": at.isoformat(), **who, **step}))
