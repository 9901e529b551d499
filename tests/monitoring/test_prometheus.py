"""The alert rules and the dashboard, run by Prometheus's own engine on what a real server gives."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.probing import START, call, event
from support.serving import serving
from support.stores import Store

SHIPPED = Path(__file__).parents[2] / "monitoring"
ALERTS = SHIPPED / "alerts.yml"
DASHBOARD = json.loads((SHIPPED / "grafana-dashboard.json").read_text())
NOTICED_MS = START + 34 * 600_000


@pytest.fixture(scope="module")
def promtool():
    if (program := shutil.which("promtool")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("promtool is not installed")

    def run(*arguments, given=""):
        done = subprocess.run([program, *arguments], input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def refunds(numbers, ok):
    for n in numbers:
        yield call("lookup", n * 600, session=f"s{n}")
        yield call("refund", n * 600, ok, session=f"s{n}")
        yield event("session_end", n * 600, session=f"s{n}")


@pytest.fixture(scope="module")
def scrapes(tmp_path_factory):
    """Before and after a bad deploy, with 60 failed refunds and one bad event."""
    store = Store(tmp_path_factory.mktemp("scraped"))
    store.add("tool-failure-rate", "--set", "tool=refund", "--decide", "rate", "--bound", 0.4)
    store.ingest(refunds(range(30), True))
    with serving(store) as server:
        before = server.get("/metrics").text
        store.ingest([*refunds(range(30, 90), False), event("unreadable", place="a.log", reason="bad")])
        return before, server.get("/metrics").text


def as_input(scrapes):
    """Each series goes evenly from the first scrape to the second in an hour. Two servers give it."""
    before, after = (
        {
            (each.name, *sorted(each.labels.items())): each.value
            for family in text_string_to_metric_families(text)
            for each in family.samples
        }
        for text in scrapes
    )
    for (name, *labels), last in after.items():
        first = before.get((name, *labels), last)
        values = " ".join(f"{first + (last - first) * minute / 60:f}" for minute in range(61))
        for instance in "ab":
            pairs = ", ".join(
                f"{k}={json.dumps(v)}" for k, v in [*labels, ("job", "p"), ("instance", instance)]
            )
            yield {"series": f"{name}{{{pairs}}}", "values": values}


def evaluate(promtool, folder, scrapes, cases):
    tests = [{"expr": expr, "eval_time": "1h", "exp_samples": samples} for expr, samples in cases]
    group = {"interval": "1m", "input_series": [*as_input(scrapes)], "promql_expr_test": tests}
    (folder / "cases.json").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [group]}))
    promtool("test", "rules", folder / "cases.json")


def test_the_metrics_keep_prometheus_conventions(promtool, scrapes):
    promtool("check", "metrics", given=scrapes[1])


def test_each_alert_fires_when_it_should_and_only_then(promtool):
    cases = Path(__file__).with_name("alerts.test.yml")
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", cases)
    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == set(
        re.findall(r'alertname="(\w+)"', cases.read_text())
    )


def test_the_alerts_fire_on_a_real_bad_deploy(promtool, scrapes, tmp_path):
    names = "ProbandaToolGotWorse", "ProbandaHypothesisGotWorse", "ProbandaEventsSetAside"
    firing = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]
    evaluate(promtool, tmp_path, scrapes, [('count by (alertname) (ALERTS{alertstate="firing"})', firing)])


def test_the_alerts_and_the_dashboard_name_only_metrics_that_exist(scrapes):
    named = set(re.findall(r"probanda_\w+", ALERTS.read_text() + json.dumps(DASHBOARD)))
    assert named - set(re.findall(r"^probanda_\w+", scrapes[1], re.MULTILINE)) == {
        "probanda_workers"
    }  # A fleet's.


def test_every_query_of_the_dashboard_gives_the_true_figure(promtool, scrapes, tmp_path):
    low, high = (float(re.search(rf"_rate_{end}{{.*}} (.*)", scrapes[1])[1]) for end in ("low", "high"))
    sums = {
        "Calls": [120],
        "Calls that failed": [0.5],
        "Findings to review": [1],
        "Records set aside": [1],
        "Tools that got worse": [NOTICED_MS],
        "Hypotheses that got worse": [NOTICED_MS],
        "Calls a second, by tool": [120 / 3600],
        "Failure rate, by tool": [1],
        "Hypotheses": [1, 0.6667, low, high, 0.4],
        "Violations in the last hour, by hypothesis": [1],
        "Lag, by partition": [0],
    }
    cases = [
        (f"round(sum({filled(target['expr'])}) - {truth}, 0.0001)", [{"labels": "{}", "value": 0}])
        for panel in DASHBOARD["panels"]
        for target, truth in zip(panel["targets"], sums[panel["title"]], strict=True)
    ]
    evaluate(promtool, tmp_path, scrapes, cases)


def filled(query):
    return query.replace("$job", "p").replace("$__rate_interval", "4m").replace("$__range", "1h")
