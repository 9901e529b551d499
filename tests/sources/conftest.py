import pytest

from support.importing import Importer
from support.transcripts import Transcript, jsonl


@pytest.fixture
def ingest():
    return Importer()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.fixture
def read(log):
    """Imports a transcript, a list of records or bytes, as a file that was never seen before."""

    def read(content, **options):
        content = content.records if isinstance(content, Transcript) else content
        log.write_bytes(content if isinstance(content, bytes) else jsonl(content))
        return Importer()(log, **options)

    return read
