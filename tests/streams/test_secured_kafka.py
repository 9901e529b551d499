import socket
import subprocess
from contextlib import closing

import pytest

from support.probing import call
from support.services import LocalServices
from support.stores import FleetStore

LISTENER = """
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SECURE://127.0.0.1:{port}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SECURE://127.0.0.1:{port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL
sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_probanda="dummy";
ssl.keystore.type=PEM
ssl.keystore.location={keystore}
"""


@pytest.mark.fleet
def test_commands_and_workers_pass_sasl_and_tls_settings_through(services, tmp_path):
    key, certificate, keystore = (tmp_path / name for name in ("key.pem", "certificate.pem", "keystore.pem"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    keystore.write_text(key.read_text() + certificate.read_text())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    with (
        LocalServices(tmp_path / "services") as pair,
        closing(FleetStore(tmp_path, pair.addresses, 2)) as fleet,
    ):
        kafka = pair.kafka
        kafka.stop()
        kafka.more_settings = LISTENER.format(
            plain=kafka.port, controller=kafka.controller_port, port=port, keystore=keystore
        )
        kafka.start()
        fleet.environment |= {
            "PROBANDA_BROKER": f"127.0.0.1:{port}",
            "PROBANDA_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
            "PROBANDA_KAFKA_SASL_USERNAME": "probanda",
            "PROBANDA_KAFKA_SASL_PASSWORD": "dummy",
            "PROBANDA_KAFKA_SSL_CAFILE": str(certificate),
        }
        fleet.start_worker()
        assert fleet.ingest([call("read")])["accepted"] == 1

        fleet.environment["PROBANDA_KAFKA_SASL_PASSWORD"] = "wrong"
        assert "Kafka at" in fleet.error("ingest", fleet.write([call("read")]))
