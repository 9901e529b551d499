"""schemathesis makes requests from the OpenAPI document, valid and not."""

import os
import subprocess
import sys

from support.serving import serving
from support.two_agents import fill

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def fuzz(server, folder, hypothesis, examples, *more):
    (folder / "schemathesis.toml").write_text(f'[parameters]\n"path.id" = "{hypothesis}"\n')
    return subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--seed", "1"),
            *("--checks", CHECKS, "--max-examples", str(examples), "--generation-database", "none"),
            *("--suppress-health-check", "all", "--request-timeout", "90", "--no-color", *more),
        ],
        cwd=folder,
        env={**os.environ, "no_proxy": "*"},
        capture_output=True,
        text=True,
    )


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_document(embedded, request):
    ids, long = fill(embedded), request.config.getoption("--long")
    with serving(embedded) as server:
        phases = "coverage,fuzzing" if long else "fuzzing"
        done = fuzz(server, embedded.folder, ids.mine, 100 if long else 10, "--phases", phases)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Fuzzing" in done.stdout
    embedded("replay", "--verify")
