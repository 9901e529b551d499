"""What the worker needs of Faust's and aiokafka's private parts. Run these first when either pin moves."""

import asyncio
import sys
from types import SimpleNamespace

import pytest
from faust.tables.recovery import RebalanceAgain

from probanda.app.settings import Settings
from probanda.models.errors import Refused
from probanda.streams.runtime import faust_patches
from probanda.streams.runtime.faust_patches import BatchApp, crash_reason
from probanda.streams.runtime.faust_settings import faust_settings
from support.faults import stale_metadata

OUR_OWN = {"_fetch_only", "_drain", "commit_quietly", "events_topic", "decisions_topic"}


@pytest.mark.parametrize(
    "name", ["_BatchThread", "_BatchConsumer", "_BatchSchema", "_PatientRecovery", "BatchApp"]
)
def test_every_override_still_overrides_something(name):
    patched = getattr(faust_patches, name)
    methods = {name for name, value in vars(patched).items() if callable(value)} - OUR_OWN
    assert methods
    assert [method for method in methods if not hasattr(patched.__base__, method)] == []


def test_an_app_that_does_not_know_the_databases_offsets_refuses_to_start():
    app = SimpleNamespace(reading=faust_patches.Reading())
    with pytest.raises(Refused, match="probanda worker"):
        asyncio.run(BatchApp.on_first_start(app))


def test_a_recovery_that_times_out_starts_again():
    async def time_out():
        app = BatchApp("test")
        recovery = faust_patches._PatientRecovery(app, app.tables)
        with pytest.raises(RebalanceAgain):
            await recovery._wait(asyncio.Event().wait(), timeout=0)
        return recovery.signal_recovery_start.is_set()

    assert asyncio.run(time_out())


@pytest.mark.fleet
def test_batches_frame_their_records_from_the_databases_offset_across_gaps_and_after_a_seek(fleet):
    fleet("list")
    producer = fleet.producer(**{"transactional.id": fleet.namespace})
    producer.init_transactions(120)
    for values, end in (("ab", "commit"), ("xy", "abort"), ("c", "commit")):  # Each ends with a marker.
        producer.begin_transaction()
        for value in values:
            producer.produce(fleet.topic, value, partition=2)
        producer.flush(120)
        getattr(producer, f"{end}_transaction")(120)
    kafka = Settings.from_environment(fleet.environment).kafka

    async def read_twice():
        app, arrived = BatchApp(kafka.topic("workers"), **faust_settings(kafka)), asyncio.Queue()
        app.reading.committed = {2: 1}

        @app.agent(app.events_topic(fleet.topic))
        async def collect(fetches):
            async for batches in fetches:
                for batch in batches:
                    arrived.put_nowait(batch)

        async def read_from(position):
            records = []
            while position < 8:
                batch = await asyncio.wait_for(arrived.get(), 120)
                assert (batch.part, batch.start) == (2, position)
                records += [(record.offset, record.value) for record in batch.records]
                position = batch.stop
            return records

        starting = asyncio.create_task(app.start())
        try:
            first = await read_from(1)
            app.reading.seeks[2] = 0
            return first, await read_from(0), app.reading.owned, crash_reason(app)
        finally:
            starting.cancel()
            await app.stop()

    from_one = [(1, b"b"), (6, b"c")]
    assert asyncio.run(read_twice()) == (from_one, [(0, b"a"), *from_one], {0, 1, 2, 3}, None)


@pytest.mark.fleet
def test_a_busy_agent_has_no_partition_singled_out_and_paused(fleet):
    fleet("list")
    kafka, producer = Settings.from_environment(fleet.environment).kafka, fleet.producer()

    async def fetch_while_busy():
        app = BatchApp(kafka.topic("workers"), **faust_settings(kafka))
        app.reading.committed = {2: 0}

        @app.agent(app.events_topic(fleet.topic))
        async def never_done(fetches):
            async for _ in fetches:
                await asyncio.Event().wait()

        starting = asyncio.create_task(app.start())
        try:
            for count in (1, 2, 3):  # One for the agent, one for its queue, and one that waits.
                producer.produce(fleet.topic, "a", partition=2)
                producer.flush(120)
                async with asyncio.timeout(60):
                    while app.reading.fetched.get(2) != count:
                        await asyncio.sleep(0.02)
            return app.consumer._buffered_partitions
        finally:
            starting.cancel()
            await app.stop()

    assert asyncio.run(fetch_while_busy()) == set()


@pytest.mark.fleet
def test_a_group_that_was_formed_before_the_topics_were_known_gets_its_partitions(fleet):
    fleet.start_worker(command=[sys.executable, "-P", stale_metadata.__file__])
    assert '"partitions":[0,1,2,3]' in fleet.workers[0].log.read_text()
