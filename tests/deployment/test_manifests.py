"""What can be told of the Dockerfile, the compose file and the Kubernetes manifests by reading them."""

import base64
import tomllib

import kubernetes_validate
import pytest
import sqlalchemy

from support.containers import (
    IMAGE,
    KUSTOMIZATION,
    build_context,
    compose,
    compose_containers,
    kubernetes_containers,
    manifests,
)
from support.places import ROOT

OLDEST, NEWEST = "1.27", "1.37"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_the_build_gets_every_package_and_no_store_or_secret():
    packages = PROJECT["tool"]["setuptools"]["packages"]
    needed = [f"{name.removeprefix('probanda.').replace('.', '/')}/__init__.py" for name in packages]
    needed += ["pyproject.toml", "constraints.txt", PROJECT["project"]["readme"]]
    private = [".env", ".services/env", ".probanda/log.sqlite", "backup.jsonl", "app/__pycache__/a.pyc"]
    assert build_context(needed + private) == needed


@pytest.mark.parametrize("containers", [compose_containers, kubernetes_containers])
def test_a_container_listens_where_others_look_for_it_and_has_its_configuration(containers):
    for each in containers():
        assert (each.flag("host"), [int(each.flag("port"))]) == ("0.0.0.0", each.ports)
        assert each.files[each.environment["PROBANDA_CONFIG"]].is_file()


def test_compose_gives_its_containers_and_the_host_the_addresses_that_its_servers_have():
    services = compose(KAFKA_PORT="1234", POSTGRES_PASSWORD="secret")["services"]
    kafka, postgres = services["kafka"]["environment"], services["postgres"]["environment"]
    told, bound = (
        dict(each.split("://") for each in kafka[name].split(","))
        for name in ("KAFKA_ADVERTISED_LISTENERS", "KAFKA_LISTENERS")
    )
    assert services["kafka"]["ports"] == [told["HOST"] + bound["HOST"]] == ["127.0.0.1:1234:9092"]
    assert len(base64.urlsafe_b64decode(kafka["CLUSTER_ID"] + "==")) == 16
    for each in compose_containers("secret"):
        assert each.environment["PROBANDA_BROKER"] == told["INTERNAL"] == f"kafka{bound['INTERNAL']}"
        url = sqlalchemy.make_url(each.environment["PROBANDA_DATABASE"])
        assert (url.host, url.username, url.database, each.environment["PGPASSWORD"]) == (
            "postgres",
            *(postgres[f"POSTGRES_{name}"] for name in ("USER", "DB", "PASSWORD")),
        )
    assert all(port.startswith("127.0.0.1:") for each in services.values() for port in each.get("ports", ()))


def test_the_manifests_fit_the_schemas_of_kubernetes():
    for each in manifests():
        for version in (OLDEST, NEWEST):
            kubernetes_validate.validate(each, version, strict=True)
    mistyped = manifests("Deployment")[0]
    mistyped["spec"]["template"]["spec"]["containers"][0]["livenesProbe"] = {}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(mistyped, NEWEST, strict=True)


def test_each_service_and_budget_selects_the_pods_of_one_deployment():
    pods = [each["spec"]["template"] for each in manifests("Deployment")]

    def selected(labels):
        [pod] = (each for each in pods if labels.items() <= each["metadata"]["labels"].items())
        return pod

    for kind in ("Deployment", "PodDisruptionBudget"):
        assert [selected(each["spec"]["selector"]["matchLabels"]) for each in manifests(kind)] == pods
    for service in manifests("Service"):
        [port] = selected(service["spec"]["selector"])["spec"]["containers"][0]["ports"]
        assert [each["targetPort"] for each in service["spec"]["ports"]] == [port["name"]]


def test_pods_run_this_release_as_the_images_user_under_the_restricted_standard():
    [image] = KUSTOMIZATION["images"]
    assert image["newTag"] == PROJECT["project"]["version"]
    for deployment in manifests("Deployment"):
        pod = deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert container["image"] == image["name"]
        assert (pod["securityContext"] | container["securityContext"]).items() >= {
            "runAsUser": int(IMAGE["USER"]),
            "runAsNonRoot": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        }.items()
