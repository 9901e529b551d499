import yaml

from support.places import ROOT


def test_compose_workers_serve_metrics_beyond_their_own_container():
    command = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["worker"]["command"]
    assert command[command.index("--metrics-host") + 1] == "0.0.0.0"
