"""Faust as its tutorial uses it: a Record and one table write per event. No probe and no database."""

import asyncio
import tempfile

import faust
from metering import BROKER, PARTITIONS, TOPIC, Meter


class Event(faust.Record):
    type: str
    id: str
    agent: str
    session: str
    at: int
    tool: str = ""
    ok: bool = None
    args: dict = None
    labels: dict = None


async def main(folder):
    app = faust.App(f"{TOPIC}.plain", broker=f"kafka://{BROKER}", web_enabled=False, datadir=folder)
    calls, meter = app.Table("calls", default=int, partitions=PARTITIONS), Meter()

    @app.agent(app.topic(TOPIC, value_type=Event))
    async def count(events):
        async for event in events:
            calls[f"{event.agent}/{event.tool}"] += 1
            meter.count()

    await app.start()
    await asyncio.Event().wait()


asyncio.run(main(tempfile.mkdtemp(dir=".")))
