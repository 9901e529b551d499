import asyncio
import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest

from probanda.app.client import AsyncClient, Client
from support.serving import serving
from support.stores import eventually

PATIENT = 60


@pytest.fixture
def server(embedded):
    with serving(embedded) as served:
        yield served


@pytest.fixture
def logged(server, embedded):
    def read():
        server.app.pipeline.settle()
        assert server.json("GET", "/v1/set-aside") == []
        return [json.loads(body) for (body,) in embedded.sql("SELECT body FROM event_rows ORDER BY position")]

    return read


def test_a_decorated_tool_keeps_its_result_and_its_errors_and_both_are_recorded(server, logged):
    with Client("a", url=server.url, labels={"model": "m"}, timeout=PATIENT) as client:

        @client.tool
        def read(file_path, limit=None, note=None):
            """Reads."""
            if limit:
                raise FileNotFoundError("no such file\nsecond line")
            return "content"

        assert read(Path("/repo/a.py"), note="private") == "content"
        with pytest.raises(FileNotFoundError, match="second line"):
            read("/repo/b.py", 5)
    assert (read.__doc__, list(inspect.signature(read).parameters)) == (
        "Reads.",
        ["file_path", "limit", "note"],
    )
    first, second = logged()
    assert (first["tool"], first["ok"], first["args"]) == ("read", True, {"file_path": "/repo/a.py"})
    assert (second["ok"], second["error"]) == (False, "FileNotFoundError: no such file")
    assert (second["args"], second["labels"]) == ({"file_path": "/repo/b.py", "limit": 5}, {"model": "m"})


def test_every_kind_of_event_arrives_in_order_and_a_subagent_has_its_own_session(server, logged):
    with Client("a", url=server.url, session="main", timeout=PATIENT) as client:
        client.message("user")
        with client.session("sub", depth=1).call("bash", command=["git", "status"]) as call:
            call.ok, call.error = False, "exit 128"
        assert list(client.tool("grep")(lambda: (yield 1))()) == [1]
        client.claim("backup", "scheduled")
        client.proof("backup")
        client.compaction()
        client.end()
    events = logged()
    kinds = ["message", "tool_call", "tool_call", "claim", "proof", "compaction", "session_end"]
    assert [each["type"] for each in events] == kinds
    assert events[1].items() >= {"session": "sub", "depth": 1, "ok": False, "error": "exit 128"}.items()
    assert (events[1]["args"], events[2]["session"]) == ({"command": "git status"}, "main")


def test_async_tools_are_recorded_and_a_cancelled_one_is_unknown(server, logged):
    async def agent():
        async with AsyncClient("a", url=server.url, timeout=PATIENT) as client:
            pause = client.tool("pause")(asyncio.sleep)

            @client.tool
            async def stream():
                yield 1

            assert await pause(0, "done") == "done"
            assert [item async for item in stream()] == [1]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(pause(3600), 0.01)
            async with client.call("read", file_path="/a"):
                pass
            assert await client.notices() == []
            return await client.readout()

    assert "1 looking call" in asyncio.run(agent())
    outcomes = [(each["tool"], each.get("ok")) for each in logged()]
    assert outcomes == [("pause", True), ("stream", True), ("pause", None), ("read", True)]


def test_hostile_values_never_raise_into_the_agent(server, logged):
    class Unprintable(Exception):
        def __str__(self):
            raise RuntimeError

    loop = []
    loop.append(loop)
    with Client("a", url=server.url, timeout=PATIENT) as client:
        with (
            pytest.raises(Unprintable),
            client.call("read", file_path="\0\ud800", other=loop, limit=object()),
        ):
            raise Unprintable
        with client.call("read", paths=[Unprintable()]):
            pass
        client.claim(Unprintable())
        client.proof("fine")
    assert [each.get("error", each["type"]) for each in logged()] == ["Unprintable", "tool_call", "proof"]


def test_an_agent_gets_its_finding_once_with_a_token_from_the_environment(embedded, monkeypatch):
    name = embedded.add("read-repeat", "--agent", "a/b c", "--threshold", 1)
    with serving(embedded, require_tokens=True) as server:
        token = server.token("publish", "read", agent="a/b c")
        for setting, value in {"URL": server.url, "TOKEN": token, "AGENT": "a/b c"}.items():
            monkeypatch.setenv(f"PROBANDA_{setting}", value)
        with Client(timeout=PATIENT) as client:
            for _ in range(2):
                with client.call("read", file_path="/a"):
                    pass
            [finding] = eventually(lambda: [each for each in client.notices() if each["kind"] == "finding"])
            assert name in finding["text"]
            assert client.delivered([finding["id"]])
            assert finding not in client.notices()


def run_python(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_program_that_forks_and_never_closes_loses_and_repeats_nothing(server, logged):
    run_python(f"""
import os
from probanda.app.client import Client
client = Client("a", url={server.url!r}, timeout=60)
client.claim("before")
if os.fork():
    os.wait()
    client.claim("parent")
else:
    client.claim("child")
""")
    assert sorted(each["subject"] for each in logged()) == ["before", "child", "parent"]


def test_importing_the_client_loads_no_heavy_library():
    loaded = set(run_python("import sys, probanda.app.client; print(*sys.modules)").split())
    assert "probanda.app.client.sender" in loaded
    assert loaded.isdisjoint({"pydantic", "sqlalchemy", "faust", "aiokafka", "fastapi", "httpx", "asyncio"})
