"""For Faust's own commands, such as `faust -A probanda.app.topology agents`. It connects to nothing."""

from ..models.errors import Refused
from ..streams.app import build_app
from ..streams.runtime.health import Monitor
from ..streams.worker import Worker
from .settings import Settings
from .wiring import Probanda

_settings = Settings.from_environment()
if _settings.kafka is None:
    raise Refused("the Faust app needs PROBANDA_BROKER and PROBANDA_DATABASE")
_wired = Probanda.wired(_settings)
_worker = Worker(_wired.pipeline, _settings.kafka, _wired.config.roles, Monitor(), _wired.config.reflection)
app = build_app(_settings.kafka, _worker)
