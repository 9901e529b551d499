"""What the Dockerfile, the compose file and the Kubernetes manifests would run, as plain processes."""

import json
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import httpx
import sqlalchemy
import yaml

from support.hooks import free_port
from support.places import ROOT

DEPLOY = ROOT / "deploy"


def stages():
    """For each stage of the Dockerfile, its instructions with their arguments."""
    found = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line.strip() and not line.startswith("#"):
            instruction, arguments = line.split(None, 1)
            found += [[]] * (instruction == "FROM")
            found[-1].append((instruction, arguments))
    return found


IMAGE = dict(stages()[-1])
IMAGE_CHECK = json.loads(IMAGE["HEALTHCHECK"].partition("CMD")[2])


def build_context(names):
    """Those that .dockerignore lets through. The last pattern to match a file or one of its folders wins."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    patterns = [line for line in lines if line and not line.startswith("#")]

    def matches(name, pattern):
        path = PurePosixPath(name)
        if pattern.startswith("**/"):
            return pattern[3:] in path.parts
        return PurePosixPath(*path.parts[: pattern.count("/") + 1]).match(pattern)

    def is_sent(name):
        return ["!", *(each for each in patterns if matches(name, each.lstrip("!")))][-1].startswith("!")

    return list(filter(is_sent, names))


def build(names, root, python, environment):
    """Runs the first stage with `root` for `/`, and returns the folder of programs that the image gets."""

    def rooted(text):
        return re.sub(r"(?<![\w/])/(?=opt/|src\b)", f"{root}/", text)

    for instruction, arguments in stages()[0][1:]:
        if instruction == "COPY":
            source, target = arguments.split()
            assert source == "."
            for name in build_context(names):
                (path := Path(rooted(target), name)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, path)
        else:
            assert instruction == "RUN"
            program, *words = shlex.split(rooted(re.sub(r"--mount=\S+", "", arguments)))
            command = [python if program == "python" else program, *words]
            done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
    shutil.rmtree(rooted("/src"))
    return Path(rooted(re.search(r"PATH=([^:]+)", IMAGE["ENV"])[1]))


@dataclass
class Container:
    arguments: list
    environment: dict
    files: dict
    """What is mounted, by its path in the container."""
    ports: list
    """Those that others are told to use."""
    checks: list = field(default_factory=list)
    probes: list = field(default_factory=list)
    """Ports with paths."""

    def flag(self, ending):
        [index] = (n for n, word in enumerate(self.arguments) if re.fullmatch(f"--.*{ending}", word))
        return self.arguments[index + 1]


def compose(**variables):
    text = (ROOT / "docker-compose.yml").read_text()
    return yaml.safe_load(re.sub(r"\$\{(\w+):-([^}]*)}", lambda it: variables.get(it[1]) or it[2], text))


def compose_containers(password="secret", namespace="probanda"):
    project = compose(POSTGRES_PASSWORD=password, PROBANDA_NAMESPACE=namespace, PROBANDA_PARTITIONS="2")
    return [
        Container(
            service["command"],
            {name: str(value or "") for name, value in service["environment"].items()},
            {
                each["target"]: ROOT / project["configs"][each["source"]]["file"]
                for each in service["configs"]
            },
            [int(each.rpartition(":")[2]) for each in service.get("ports") or service["expose"]],
            checks=[service["healthcheck"]["test"][1:] if "healthcheck" in service else IMAGE_CHECK],
        )
        for service in map(project["services"].get, ("worker", "serve"))
    ]


KUSTOMIZATION = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())


def manifests(kind=None):
    texts = [(DEPLOY / name).read_text() for name in KUSTOMIZATION["resources"]]
    return [each for text in texts for each in yaml.safe_load_all(text) if kind in (None, each["kind"])]


def kubernetes_containers(password="secret", namespace="probanda"):
    maps = {each["name"]: each for each in KUSTOMIZATION["configMapGenerator"]}
    secrets = {"probanda-credentials": {"PGPASSWORD": password}}  # As the manual makes it.

    def variables(source):
        if secret := source.get("secretRef"):
            return secrets.get(secret["name"], {}) if secret.get("optional") else secrets[secret["name"]]
        return dict(each.split("=", 1) for each in maps[source["configMapRef"]["name"]]["literals"])

    def container(pod):
        [spec], volumes = pod["containers"], {each["name"]: each for each in pod["volumes"]}
        ports = {each["name"]: each["containerPort"] for each in spec["ports"]}
        environment = {name: value for each in spec["envFrom"] for name, value in variables(each).items()}
        environment |= {each["name"]: each["value"] for each in spec["env"]}
        files = {
            f"{mount['mountPath']}/{name}": DEPLOY / name
            for mount in spec["volumeMounts"]
            if (source := volumes[mount["name"]].get("configMap"))
            for name in maps[source["name"]]["files"]
        }
        gets = [spec[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")]
        return Container(
            spec["args"],
            environment | {"PROBANDA_NAMESPACE": namespace, "PROBANDA_PARTITIONS": "2"},
            files,
            list(ports.values()),
            probes=[(ports[each["port"]], each["path"]) for each in gets],
        )

    return [container(each["spec"]["template"]["spec"]) for each in manifests("Deployment")]


class Running:
    """Only addresses and paths change: it listens on loopback, and uses the test's Kafka and Postgres."""

    def __init__(self, container, programs, services, folder):
        self.container, self.port, self.home = container, free_port(), folder / "home"
        self.home.mkdir(parents=True)
        self.log = folder / "log"
        local = sqlalchemy.make_url(services.database)
        database = sqlalchemy.make_url(container.environment["PROBANDA_DATABASE"])
        database = database.set(host=local.host, port=local.port, database=local.database)
        self._environment = {
            **dict(each.split("=", 1) for each in IMAGE["ENV"].split()),
            **{name: str(container.files.get(value, value)) for name, value in container.environment.items()},
            "PATH": str(programs),
            "HOME": str(self.home),
            "PROBANDA_BROKER": services.broker,
            "PROBANDA_DATABASE": database.set(username=local.username).render_as_string(hide_password=False),
        }

    def _local(self, words):
        port = self.container.flag("port")
        return [word.replace("0.0.0.0", "127.0.0.1").replace(port, str(self.port)) for word in words]

    @contextmanager
    def started(self):
        command = self._local([*json.loads(IMAGE["ENTRYPOINT"]), *self.container.arguments])
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, env=self._environment, cwd=self.home, stdout=log, stderr=log
            )
        try:
            yield self
        finally:
            self.process.kill()
            self.process.wait()

    def execute(self, *command):
        return subprocess.run(command, env=self._environment, cwd=self.home, capture_output=True, text=True)

    def request(self, method, path, token=None, **options):
        """Under a name that is not loopback's, as from another container."""
        headers = {"Host": "probanda.example"} | ({"Authorization": f"Bearer {token}"} if token else {})
        url = f"http://127.0.0.1:{self.port}{path}"
        return httpx.request(method, url, headers=headers, trust_env=False, timeout=90, **options)

    def health(self):
        """Whether each of its checks and probes passes."""
        port = self.container.flag("port")
        assert all(f"127.0.0.1:{port}/" in check[-1] for check in self.container.checks)
        assert all(each == int(port) for each, _ in self.container.probes)
        checks = [self.execute(*self._local(check)).returncode == 0 for check in self.container.checks]
        return checks + [self._answers(path) for _, path in self.container.probes]

    def _answers(self, path):
        try:
            return self.request("GET", path).status_code == 200
        except httpx.TransportError:
            return False
