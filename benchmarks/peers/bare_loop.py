"""The floor: fetch with aiokafka, parse with orjson, and do nothing else."""

import asyncio

import orjson
from aiokafka import AIOKafkaConsumer
from metering import BROKER, TOPIC, Meter


async def main():
    meter = Meter()
    async with AIOKafkaConsumer(TOPIC, bootstrap_servers=BROKER, auto_offset_reset="earliest") as consumer:
        while True:
            for records in (await consumer.getmany(timeout_ms=1000, max_records=5000)).values():
                for record in records:
                    orjson.loads(record.value)
                meter.count(len(records))


asyncio.run(main())
