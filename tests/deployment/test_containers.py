"""The containers' own commands, variables and health checks, run without a container runtime."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import sqlalchemy

from support import containers
from support.hooks import free_port
from support.places import ROOT
from support.probing import call
from support.services import Addresses, LocalServices
from support.stores import FleetStore, as_line, eventually

pytestmark = pytest.mark.fleet


def take_an_event_and_stop(described, programs, fleet):
    password = sqlalchemy.make_url(fleet.services.database).password or ""
    worker, server = both = [
        containers.Running(each, programs, fleet.services, fleet.folder / each.arguments[0])
        for each in described(password, fleet.namespace)
    ]

    def said(each, text):
        assert each.process.poll() is None, each.log.read_text()
        return text in each.log.read_text()

    with ExitStack() as stack:
        for each in both:
            stack.enter_context(each.started())
        eventually(lambda: said(server, "Serving on") and said(worker, '"Assigned"'))
        eventually(lambda: all(worker.health() + server.health()))

        made = server.execute("probanda", "token", "create")
        assert made.returncode == 0, made.stderr
        token, event = made.stdout.strip(), as_line(call("read"))
        assert server.request("POST", "/v1/events", content=event).status_code == 401
        assert server.request("POST", "/v1/events", token, content=event).status_code == 200
        assert [each["calls"] for each in server.request("GET", "/v1/tools", token).json()] == [1]
        assert server.request("GET", "/", token).status_code == 200
        eventually(lambda: 'records_total{outcome="accepted"} 1' in worker.request("GET", "/metrics").text)

        for each in both:
            each.process.terminate()
        assert [each.process.wait(60) for each in both] == [0, 0]
    assert not any(worker.health() + server.health())
    assert fleet("status")["workers"] == []
    assert [path for each in both for path in each.home.iterdir()] == [], "a pod's files are read-only"


@pytest.mark.parametrize("described", [containers.compose_containers, containers.kubernetes_containers])
def test_a_worker_and_a_server_become_healthy_take_an_event_and_stop(described, fleet):
    take_an_event_and_stop(described, Path(sys.executable).parent, fleet)


def python_of_the_image(environment):
    version = re.search(r"python:([\d.]+)", containers.stages()[0][0][1])[1]
    ask = ["sh", "-c", f"python{version} -c 'import sys; print(sys.executable)'"]
    found = subprocess.run(ask, env=environment | {"PYENV_VERSION": version}, capture_output=True, text=True)
    return found.stdout.strip() or pytest.skip(f"needs python{version}")


def kafka_settings_of(service, ports):
    """As the image turns variables into properties, with every listener on loopback."""

    def local(address):
        return f"127.0.0.1:{ports[address[1]]}"

    return "".join(
        f"{name[6:].lower().replace('_', '.')}={re.sub(r'(?<=[/@])[a-z0-9.]*:([0-9]+)', local, str(value))}\n"
        for name, value in service["environment"].items()
        if name.startswith("KAFKA_") and name != "KAFKA_LOG_DIRS"
    )


@pytest.mark.long
def test_the_images_install_steps_give_a_fleet_that_runs_on_the_compose_files_broker(
    real_environment, tmp_path
):
    names = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, env=real_environment, text=True)
    names = [name for name in names.split("\0") if (ROOT / name).is_file()]
    # The image has no compiler, so a dependency without a wheel must fail here too.
    environment = real_environment | {"CC": "false", "CXX": "false", "PYTHONPATH": ""}
    (root := tmp_path / "image").mkdir()
    programs = containers.build(names, root, python_of_the_image(real_environment), environment)

    described, internal = containers.compose()["services"], free_port()
    with LocalServices(tmp_path / "services") as pair:
        pair.kafka.stop()
        ports = {"19092": internal, "9092": pair.kafka.port, "9093": pair.kafka.controller_port}
        pair.kafka.more_settings = kafka_settings_of(described["kafka"], ports)
        pair.kafka.start()
        inside = Addresses(f"127.0.0.1:{internal}", pair.postgres.url)
        with closing(FleetStore(tmp_path / "fleet", inside)) as fleet:
            fleet.environment |= pair.addresses.environment  # Commands come in as they do from the host.
            take_an_event_and_stop(containers.compose_containers, programs, fleet)

        check = described["postgres"]["healthcheck"]["test"][1:]
        aimed = os.environ | {"PGPORT": str(pair.postgres.port)}
        assert subprocess.run(check, env=aimed).returncode == 0
        pair.postgres.stop()
        assert subprocess.run(check, env=aimed).returncode != 0
