"""One Apache Kafka node in KRaft mode, from the jars that Apache publishes for Maven."""

import base64
import fcntl
import hashlib
import re
import shutil
import sys
import uuid
from pathlib import Path

from .server import HOST, NotInstalled, Server, ServiceError, port_is_free, run

POM = Path(__file__).resolve().with_name("pom.xml")
JAR_CACHE = POM.parents[2] / ".services" / "jars"
JAVA_OPTIONS = (
    "-Xms128m",
    "-Xmx768m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # A short-lived broker spends more on optimising itself than it gains.
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # Says when it has started.
)
# log.dirs is relative to the broker's folder, which saves escaping a path for a properties file.
SETTINGS = """\
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@{host}:{controller_port}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
advertised.listeners=PLAINTEXT://{host}:{port}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
log.dirs=data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
offsets.topic.num.partitions=2
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=6000
log.cleaner.dedupe.buffer.size=16777216
log.index.size.max.bytes=1048576
log.segment.delete.delay.ms=1000
"""


class Kafka(Server):
    name = "Kafka"

    def __init__(self, folder: Path, port: int, controller_port: int) -> None:
        super().__init__(folder, port)
        self.controller_port = controller_port
        self.more_settings = ""
        """Lines that win over the usual ones, from the next start on."""
        self._settings = folder / "server.properties"

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    def _mark(self) -> str:
        return f"kafka.Kafka {self._settings}"

    def _launch(self) -> None:
        java = ["java", *JAVA_OPTIONS, "-cp", fetch_jars() / "*"]
        self._settings.write_text(
            SETTINGS.format(host=HOST, port=self.port, controller_port=self.controller_port)
            + self.more_settings
        )
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "--config"]
            run([*java, *storage, self._settings], cwd=self.folder)
        self._spawn([*java, "kafka.Kafka", self._settings], cwd=self.folder)

    def _ready(self) -> bool:
        return "Kafka Server started" in self._output() and not port_is_free(self.port)


def check_installed() -> None:
    try:
        version = re.search(r'version "(\d+)', run(["java", "-version"]))
    except (OSError, ServiceError):
        version = None
    if version is None or int(version[1]) < 17:
        raise NotInstalled("Kafka needs Java 17 or later on PATH")
    if not _jar_folder().exists() and shutil.which("mvn") is None:
        raise NotInstalled("fetching Kafka needs Maven (mvn) on PATH")
    if shutil.which("ps") is None:
        raise NotInstalled("stopping the services needs ps on PATH")


def fetch_jars() -> Path:
    """The folder of jars, fetched once per checkout and shared by every broker started from it."""
    jars = _jar_folder()
    JAR_CACHE.mkdir(parents=True, exist_ok=True)
    with (JAR_CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            print("Fetching Apache Kafka with Maven (once)...", file=sys.stderr)
            partial = jars.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            run(
                ["mvn", "-B", "-q", "-f", POM, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            )
            partial.rename(jars)
    return jars


def _jar_folder() -> Path:
    return JAR_CACHE / hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
