import os
import signal
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from support.hooks import Hooks
from support.services import find_services
from support.stores import FleetStore, Store

settings.register_profile(
    "probanda",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("probanda")

# A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Each of these would lead a test back to the real home folder.
_HOME_OVERRIDES = ("XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PROBANDA_")


@pytest.fixture(scope="session")
def services():
    """Real Kafka and Postgres, shared by all tests: `.broker`, `.database`, and both as `.environment`."""
    found = find_services()
    if found is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("no Kafka and Postgres: run `make services`, or set PROBANDA_BROKER and PROBANDA_DATABASE")
    return found


@pytest.fixture
def embedded(tmp_path):
    return Store(tmp_path / "embedded")


@pytest.fixture
def fleet(tmp_path, services):
    """A namespace of its own, with no worker yet."""
    with closing(FleetStore(tmp_path / "fleet", services)) as store:
        yield store


@pytest.fixture(params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def store(request):
    """The contract: a test that takes this runs on SQLite, and on Kafka and Postgres with a Faust worker."""
    store = request.getfixturevalue(request.param)
    if store.fleet:
        store.start_worker()
    return store


@pytest.fixture
def hooks(embedded):
    with closing(Hooks(embedded)) as made:
        yield made


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="run the long round of the fault suite, and tests marked long"
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session", autouse=True)
def real_environment(tmp_path_factory):
    """Isolates fixtures that outlive a test. Gives the environment as it was, for pip and the like."""
    before = dict(os.environ)
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield before


@pytest.fixture(autouse=True)
def _temporary_home(tmp_path_factory):
    """No test sees the user's store, settings or transcripts."""
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch, tmp_path_factory.mktemp("home"))
        yield


def _isolate(patch, home):
    for name in list(os.environ):
        if name.startswith(_HOME_OVERRIDES):
            patch.delenv(name)
    patch.delenv("COLUMNS", raising=False)  # Tables would wrap to the width of whoever runs the tests.
    patch.setenv("HOME", str(home))
    patch.setenv("USERPROFILE", str(home))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A green CI run must mean that the fleet, harness and browser tests ran."""
    report = yield
    marked = any(item.get_closest_marker(name) for name in ("fleet", "harness", "browser"))
    required = marked and "../shared" not in str(report.longrepr)
    if os.environ.get("CI") and required and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI must not skip a fleet, harness or browser test. {report.longrepr[2]}"
    return report
