import gzip
import json
import stat

import pytest

from probanda.app.services.store import transfer
from probanda.models.engine.purge import Purge
from probanda.models.errors import Unavailable
from probanda.sources.files import content
from probanda.streams.log.base import Entry
from support.importing import native
from support.stores import Store


def lengths(store):
    with store.open() as app:
        backend = app.pipeline.backend
        return tuple(sum(log.ends().values()) for log in (backend.events, backend.decisions))


@pytest.fixture
def source(tmp_path):
    """With a clash, a bad line and a record that no Probanda wrote, as none of them is a stored event."""
    store = Store(tmp_path / "source")
    store.ingest([native(1), native(2, agent="b"), native(1, tool="edit"), b"torn"])
    with store.open() as app:
        app.pipeline.backend.events.append([Entry("a", json.dumps(native(3), indent=1).encode())])
    store.add("read-repeat")
    store.ingest([])
    return store


@pytest.fixture
def export(source, tmp_path):
    source("log", "export", path := tmp_path / "log.jsonl")
    return path


@pytest.mark.parametrize("mode", ["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def test_loading_again_appends_only_what_the_log_lacks(mode, source, export, request):
    store = request.getfixturevalue(mode)
    first = store("log", "load", export)
    assert (first["duplicates"], lengths(store)) == (0, lengths(source))
    assert store("log", "load", export) == first | {"duplicates": sum(lengths(source))}
    assert f"Skipped {sum(lengths(source))} duplicates" in store.run("log", "load", export).out
    assert lengths(store) == lengths(source)
    source.ingest([native(4)])
    source("log", "export", export)
    store("log", "load", export)
    assert (lengths(store), store("tools")) == (lengths(source), source("tools"))


@pytest.mark.parametrize("saved", [bytes, gzip.compress, lambda raw: raw.decode().encode("utf-16")])
def test_an_export_that_is_read_a_byte_at_a_time_loads_the_same(embedded, export, monkeypatch, saved):
    written = export.read_bytes()
    export.write_bytes(saved(written))
    monkeypatch.setattr(content, "CHUNK_BYTES", 1)
    embedded("log", "load", export)
    embedded("log", "export", export)
    assert export.read_bytes() == written


def test_a_store_takes_nothing_from_its_own_export(source, export):
    before = lengths(source)
    source("log", "load", export)
    assert lengths(source) == before


def test_a_compressed_export_that_fails_its_checksum_loads_nothing(embedded, export):
    packed = gzip.compress(export.read_bytes())
    export.write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    assert f"{export}: damaged gzip data" in embedded.error("log", "load", export)
    assert lengths(embedded) == (0, 0)


def test_an_export_is_private_even_where_it_replaces_a_readable_file(source, export):
    export.chmod(0o644)
    source("log", "export", export)
    assert stat.S_IMODE(export.stat().st_mode) == 0o600


def test_an_export_that_fails_leaves_the_old_one_and_no_draft(source, export):
    def fail(*_):
        raise OSError(28, "No space left on device")

    before = export.read_bytes(), set(export.parent.iterdir())
    with source.open(progress=fail) as app, pytest.raises(Unavailable, match="No space left"):
        transfer.export_log(app, export, Purge(frozenset(), ()))
    assert (export.read_bytes(), set(export.parent.iterdir())) == before
