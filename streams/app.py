"""The topology: Faust agents run the state machines as stream tables, and commit the results to Postgres."""

# pyright: basic

from typing import TYPE_CHECKING

from .log.kafka_settings import KafkaSettings
from .runtime.faust_patches import BatchApp
from .runtime.faust_settings import faust_settings
from .tables import MachineTable

if TYPE_CHECKING:
    from .worker import Worker


def build_app(kafka: KafkaSettings, worker: "Worker") -> BatchApp:
    app = BatchApp(kafka.topic("workers"), Table=MachineTable, **faust_settings(kafka))

    events = app.events_topic(kafka.topic("events"))
    decisions = app.decisions_topic(kafka.topic("decisions"))

    app.Table("burst", help="Each session's current run of calls, and whether it was prepared.")
    app.Table("read-repeat", help="What each session has read lately.")
    app.Table("failure-rate", help="Each agent's calls and failures, by tool.")
    app.Table("claim-vs-evidence", machine="claims", help="Claims, and the runs that could back them.")
    app.Table("asks", help="How much each session has looked, for when it asks a person.")
    app.Table("sessions", help="Each session's clock.")
    app.Table("rates", help="Each session's trials and hits, for each hypothesis.")
    app.Table("custom", help="The states of declared and installed probes.")

    @app.agent(events)
    async def step_machines(fetches):
        """Steps the machines in the tables, and commits their evidence with the offsets."""
        async for batches in fetches:
            await worker.lane.step_and_commit(batches)

    @app.agent(decisions)
    async def fold_decisions(fetches):
        """Folds proposals, reviews and rules into the hypothesis store."""
        async for [batch] in fetches:
            await worker.fold(batch)

    @app.timer(0.25)
    async def snapshot_tables():
        await worker.lane.snapshot_oldest()

    @app.timer(1)
    async def raise_notices():
        await worker.run_chore(worker.chores.raise_notices)
        await worker.run_chore(worker.chores.publish_notices)

    @app.timer(10)
    async def reflect():
        await worker.run_chore(worker.chores.reflect)

    @app.timer(10)
    async def end_idle_sessions():
        await worker.run_chore(worker.chores.end_idle_sessions)

    return app
