"""`ingest --follow` while its store, or its own disk, really cannot be reached."""

import json
import os
import resource
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest

from support.importing import native
from support.services import LocalServices
from support.stores import FleetStore, eventually
from support.transcripts import jsonl


@contextmanager
def following(store, path, **options):
    """The process has `.outages()`: how many it has told of."""
    log = store.folder / "follower.log"
    arguments = "ingest", "--follow", "--interval", "0.1", "--json", path
    with log.open("w") as errors, store.spawn(*arguments, stderr=errors, **options) as follower:
        follower.outages = lambda: log.read_text().count("Trying again")
        try:
            yield follower
        finally:
            follower.kill()


def append(path, *numbers):
    with path.open("ab") as file:
        file.write(jsonl(map(native, numbers)))


def calls_in(store):
    ran = store.run("tools", "--json")
    return None if ran.code else sum(row["calls"] for row in json.loads(ran.out))


@pytest.mark.fleet
def test_it_outlasts_the_death_of_its_servers(services, tmp_path, request):
    """Kafka dies only in the long round, as its client takes half a minute to give up."""
    path = tmp_path / "events.jsonl"
    with (
        LocalServices(tmp_path / "services") as servers,
        closing(FleetStore(tmp_path / "fleet", servers.addresses, partitions=1)) as fleet,
    ):
        append(path, 1)
        fleet("tools")
        with following(fleet, path) as follower:
            eventually(lambda: calls_in(fleet) == 1)
            victims = [servers.postgres, *[servers.kafka] * request.config.getoption("--long")]
            for number, server in enumerate(victims, 2):
                before = follower.outages()
                server.kill()
                append(path, number)
                eventually(lambda before=before: follower.outages() > before, what=f"word of {server.name}")
                server.start()
                eventually(lambda number=number: calls_in(fleet) == number, what="the next call")
            follower.send_signal(signal.SIGTERM)
            assert follower.wait(90) == 0
        assert (calls_in(fleet), fleet("rejected")) == (1 + len(victims), [])


@contextmanager
def no_room_past(size, follower):
    """The system refuses that process's writes, as a full disk would."""
    before, limits = follower.outages(), resource.prlimit(follower.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(follower.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
    yield lambda: follower.outages() > before
    resource.prlimit(follower.pid, resource.RLIMIT_FSIZE, limits)


def test_no_line_of_a_pipe_is_lost_while_the_disk_is_full(embedded):
    embedded("tools")
    with following(embedded, "-", stdin=subprocess.PIPE) as follower:
        print(json.dumps(native(0)), file=follower.stdin, flush=True)
        eventually(lambda: calls_in(embedded) == 1)
        with no_room_past(2000, follower) as has_told:
            os.write(follower.stdin.fileno(), jsonl(map(native, range(1, 40))))
            eventually(has_told)
        follower.communicate(timeout=90)
    assert (follower.returncode, calls_in(embedded), embedded("rejected")) == (0, 40, [])
