"""Runs `probanda` with a consumer that learns of no topic until it has divided the partitions once.

So it is when a worker joins while a broker starts: a broker that is still fenced lists no broker, and
aiokafka throws that reply away.
"""

from aiokafka.consumer.group_coordinator import GroupCoordinator

from probanda.app.cli.main import main


def run():
    assign = GroupCoordinator._perform_assignment

    async def assign_with_no_topics(coordinator, response):
        GroupCoordinator._perform_assignment = assign
        await coordinator._client._maybe_wait_metadata()
        coordinator._cluster._partitions = {}
        return await assign(coordinator, response)

    GroupCoordinator._perform_assignment = assign_with_no_topics
    main()


if __name__ == "__main__":
    run()
