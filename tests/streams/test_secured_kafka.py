"""One real broker with TLS, SASL and ACLs, whose cluster has a second broker that is down."""

import base64
import json
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)

from probanda.app.settings import Settings
from probanda.models.errors import BadInput
from probanda.streams.log.kafka_client import KafkaClient
from probanda.streams.log.kafka_topics import KEPT_FOR_EVER, create_missing
from support.probing import call
from support.services import Addresses, Kafka
from support.stores import FleetStore, eventually

SECURED = """
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SECURE://127.0.0.1:{port}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SECURE://127.0.0.1:{port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.secure.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_probanda="dummy" user_limited="dummy";
listener.name.secure.oauthbearer.sasl.jaas.config=\
org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
unsecuredLoginStringClaim_sub="b";
ssl.keystore.type=PEM
ssl.keystore.location={keystore}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:probanda
"""
SECOND_BROKER = """
process.roles=broker
node.id=2
listeners=PLAINTEXT://127.0.0.1:{port}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def register_a_broker_and_stop_it(first, folder):
    second = Kafka(folder, free_port(), first.controller_port)
    second.more_settings = SECOND_BROKER.format(port=second.port)
    identity = (first.folder / "data" / "meta.properties").read_text().splitlines()
    (folder / "data").mkdir(parents=True)
    cluster = next(line for line in identity if line.startswith("cluster.id"))
    (folder / "data" / "meta.properties").write_text(f"version=1\nnode.id=2\n{cluster}\n")
    try:
        second.start()
    finally:
        second.stop()


@pytest.fixture
def cluster(services, tmp_path):
    folder, port = tmp_path, free_port()
    key, certificate, keystore = (folder / name for name in ("key.pem", "certificate.pem", "keystore.pem"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    keystore.write_text(key.read_text() + certificate.read_text())
    kafka = Kafka(folder / "first", free_port(), free_port())
    kafka.more_settings = SECURED.format(
        plain=kafka.port, controller=kafka.controller_port, port=port, keystore=keystore
    )
    try:
        kafka.start()
        register_a_broker_and_stop_it(kafka, folder / "second")
        yield SimpleNamespace(
            addresses=Addresses(kafka.address, services.database), port=port, certificate=certificate
        )
    finally:
        kafka.kill()


@contextmanager
def secured(cluster, folder):
    with closing(FleetStore(folder, cluster.addresses, 2)) as fleet:
        fleet.environment |= {
            "PROBANDA_BROKER": f"127.0.0.1:{cluster.port}",
            "PROBANDA_KAFKA_SECURITY_PROTOCOL": "SASL_SSL",
            "PROBANDA_KAFKA_SASL_USERNAME": "probanda",
            "PROBANDA_KAFKA_SASL_PASSWORD": "dummy",
            "PROBANDA_KAFKA_SSL_CAFILE": str(cluster.certificate),
        }
        yield fleet


def unsigned_token(user):
    """What a broker with no identity provider accepts."""
    parts = {"alg": "none"}, {"sub": user, "iat": time.time() - 60, "exp": time.time() + 3600}
    return "".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
    )


@contextmanager
def token_endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            known = self.headers["Authorization"] == f"Basic {base64.b64encode(b'probanda:dummy').decode()}"
            self.send_response(200 if known and form == b"grant_type=client_credentials&scope=kafka" else 401)
            self.end_headers()
            self.wfile.write(
                json.dumps({"access_token": unsigned_token("probanda"), "expires_in": 60}).encode()
            )

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/token"
        finally:
            server.shutdown()


def create_as_an_administrator(fleet, partitions):
    admin = fleet.admin()
    for created in admin.create_topics(
        [NewTopic(name, count, 1) for name, count in partitions.items()]
    ).values():
        created.result()
    eventually(lambda: partitions.keys() <= admin.list_topics(timeout=30).topics.keys())


def allow_reading_and_writing(fleet, user):
    admin, who = fleet.admin(), (fleet.namespace, ResourcePatternType.PREFIXED, f"User:{user}", "*")
    rules = [
        AclBinding(kind, *who, operation, AclPermissionType.ALLOW)
        for kind in (ResourceType.TOPIC, ResourceType.GROUP)
        for operation in (AclOperation.READ, AclOperation.WRITE)
    ]
    for created in admin.create_acls(rules).values():
        created.result()


def problems(fleet):
    return " ".join(fleet("status")["problems"])


def a_user_who_may_only_read_and_write_uses_topics_that_others_made(fleet):
    allow_reading_and_writing(fleet, "limited")
    fleet.environment["PROBANDA_KAFKA_SASL_USERNAME"] = "limited"
    assert "retention.ms=-1" in fleet.error("ingest", fleet.write([call("read")]))

    machines = ("sessions", "asks", "rates", "burst", "read-repeat", "failure-rate", "claims", "custom")
    changelogs = {f"{fleet.namespace}.workers-{machine}-changelog": 3 for machine in machines}
    create_as_an_administrator(fleet, {fleet.topic: 3, f"{fleet.namespace}.decisions": 5, **changelogs})
    fleet.start_worker()
    added = [fleet.add("read-repeat") for _ in range(3)]
    assert fleet.ingest([call("read", file_path="/a") for _ in range(2)])["accepted"] == 2
    assert [fleet("show", each)["support"] for each in added] == [1, 1, 1]
    eventually(lambda: f"no topic {fleet.namespace}.notices" in problems(fleet))
    assert f"Cannot tell whether the topic {fleet.topic} expires" in problems(fleet)

    fleet.environment["PROBANDA_REPLICATION"] = "2"
    assert "has 1 replica(s), and should have 2" in problems(fleet)


def a_topic_made_while_a_broker_is_down_has_a_replica_there_and_is_warned_of(fleet):
    assert fleet.ingest([call("read")])["accepted"] == 1
    partitions = fleet.admin().list_topics(timeout=30).topics[fleet.topic].partitions
    assert [len(each.replicas) for each in partitions.values()] == [2, 2]
    assert f"{fleet.topic} is under-replicated on 2 of 2" in problems(fleet)

    fleet.environment["PROBANDA_KAFKA_SASL_PASSWORD"] = "wrong"
    assert "Kafka at" in fleet.error("ingest", fleet.write([call("read")]))


def a_topic_is_made_without_a_setting_that_the_broker_refuses(fleet):
    with closing(KafkaClient(Settings.from_environment(fleet.environment).kafka)) as client:
        create_missing(client, {fleet.topic: 2}, {"segment.ms": "0", **KEPT_FOR_EVER})
        assert client.topic_settings(fleet.topic, list(KEPT_FOR_EVER)) == KEPT_FOR_EVER


def nothing_is_created_when_that_is_switched_off(fleet):
    fleet.environment["PROBANDA_KAFKA_CREATE_TOPICS"] = "false"
    assert "PROBANDA_KAFKA_CREATE_TOPICS" in fleet.error("ingest", fleet.write([call("read")]))
    assert not [name for name in fleet.admin().list_topics(timeout=30).topics if fleet.namespace in name]


def commands_and_workers_sign_in_with_oauth(fleet):
    fleet.environment |= {
        "PROBANDA_KAFKA_SASL_MECHANISM": "OAUTHBEARER",
        "PROBANDA_KAFKA_OAUTH_SCOPE": "kafka",
    }
    with token_endpoint() as url:
        fleet.environment["PROBANDA_KAFKA_OAUTH_TOKEN_URL"] = url
        fleet.start_worker()
        assert fleet.ingest([call("read")])["accepted"] == 1
        fleet.environment["PROBANDA_KAFKA_SASL_PASSWORD"] = "wrong"
        assert "the token endpoint answered 401" in fleet.error("ingest", fleet.write([call("read")]))
        fleet.stop_workers()

    file = fleet.folder / "token"
    fleet.environment |= {"PROBANDA_KAFKA_OAUTH_TOKEN_URL": "", "PROBANDA_KAFKA_OAUTH_TOKEN_FILE": str(file)}
    assert f"cannot read the token in {file}" in fleet.error("ingest", fleet.write([call("read")]))
    file.write_text(unsigned_token("probanda") + "\n")
    assert fleet.ingest([call("read")])["accepted"] == 1


@pytest.mark.fleet
def test_a_secured_cluster(cluster, tmp_path, subtests):
    """One test, so that the brokers start once however the tests are shared out."""
    for case in (
        a_user_who_may_only_read_and_write_uses_topics_that_others_made,
        a_topic_made_while_a_broker_is_down_has_a_replica_there_and_is_warned_of,
        a_topic_is_made_without_a_setting_that_the_broker_refuses,
        nothing_is_created_when_that_is_switched_off,
        commands_and_workers_sign_in_with_oauth,
    ):
        with subtests.test(case.__name__), secured(cluster, tmp_path / case.__name__) as fleet:
            case(fleet)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "needs either"),
        ({"OAUTH_TOKEN_URL": "https://localhost/token"}, "id and secret"),
        ({"OAUTH_TOKEN_URL": "http://id.invalid", "SASL_USERNAME": "a", "SASL_PASSWORD": "b"}, "https"),
        ({"OAUTH_TOKEN_FILE": "token", "OAUTH_EXTENSIONS": "cluster"}, "name=value"),
    ],
)
def test_incomplete_oauth_settings_are_refused(given, cause):
    kafka = {"SECURITY_PROTOCOL": "SASL_SSL", "SASL_MECHANISM": "OAUTHBEARER", **given}
    environment = {f"PROBANDA_KAFKA_{name}": value for name, value in kafka.items()}
    with pytest.raises(BadInput, match=cause):
        Settings.from_environment({"PROBANDA_BROKER": "127.0.0.1:1", "PROBANDA_DATABASE": "x", **environment})
