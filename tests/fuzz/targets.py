"""What is fuzzed. A target takes any bytes, and may refuse them with BadInput but raise nothing else."""

import gzip
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from fuzz import seeds
from probanda.app.config import load_config
from probanda.app.services.hypotheses.files import read_proposals
from probanda.app.settings import Settings
from probanda.models.errors import BadInput
from probanda.models.events import decode_event, encode_event
from probanda.models.hypotheses.proposals import Defaults, Proposal
from probanda.models.masking import redact
from probanda.sources.experiment_logs import read_studies
from probanda.sources.files.decompress import zstd
from probanda.sources.otel import wire
from probanda.sources.otel.harvest import Harvest
from support.importing import NOW, Importer
from support.samples import SAMPLES
from support.transcripts import jsonl


@dataclass
class Target:
    run: Callable[[bytes, Path], None]
    """Given the input, and a file that holds it."""
    seeds: list[bytes]

    def __call__(self, data, folder):
        file = folder / "input.jsonl"
        file.write_bytes(data)
        with suppress(BadInput):
            self.run(data, file)


def _check_storable(events):
    for event in events:
        try:
            assert redact(decode_event(encode_event(event))) == event, event
        except BadInput as error:
            raise AssertionError(f"{event!r} cannot be read back: {error}") from error


def _log(data, file):
    """Read whole, and then as a file that grows from a cut."""
    whole = Importer()(file)
    _check_storable(whole.events)
    growing = Importer()
    file.write_bytes(data[: zlib.crc32(data) % (len(data) + 1)])
    first = growing(file)
    file.write_bytes(data)
    second = growing(file)
    _check_storable(first.events + second.events)
    if whole.file.format and first.file.format == whole.file.format and not whole.faults:
        assert {*first.ids, *second.ids} == set(whole.ids)


def _otlp(data, _):
    for signal in ("traces", "logs"):
        with suppress(BadInput):
            harvest = Harvest(None, NOW)
            harvest.add(wire.decode_request(data, signal, wire.PROTOBUF))
            _check_storable(harvest.take())


def _experiments(_, file):
    for study, runs in read_studies(file, "a", NOW, "lower", []):
        for record in (study, *runs):
            type(record).model_validate_json(record.model_dump_json())


def _hypotheses(_, file):
    assert read_proposals(file, Proposal(), Defaults(), NOW)


def _configuration(_, file):
    load_config(Settings.from_environment({"PROBANDA_HOME": str(file.parent), "PROBANDA_CONFIG": str(file)}))


_EVENTS = jsonl(SAMPLES["native"])
_SAVED_OTHERWISE = [
    gzip.compress(_EVENTS, compresslevel=0, mtime=0) * 2,
    zstd.compress(_EVENTS[:99]) + zstd.compress(_EVENTS[99:]),
    _EVENTS.decode().encode("utf-16"),
    json.dumps(SAMPLES["native"], indent=1).encode(),
]
_PROTOBUF = [ParseDict(each, ExportTraceServiceRequest()).SerializeToString() for each in SAMPLES["otel"]]

TARGETS = {
    **{
        name: Target(_log, [jsonl(records) for records in (SAMPLES[name], *seeds.MORE.get(name, ()))])
        for name in SAMPLES
    },
    "encodings": Target(_log, _SAVED_OTHERWISE),
    "dsh-plugins": Target(_log, seeds.PLUGIN_FILES),
    "experiment-logs": Target(_experiments, seeds.EXPERIMENT_LOGS),
    "otlp-protobuf": Target(_otlp, _PROTOBUF),
    "hypotheses": Target(_hypotheses, seeds.HYPOTHESIS_FILES),
    "configuration": Target(_configuration, [seeds.CONFIGURATION]),
}
