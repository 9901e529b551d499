"""The fault suite's own tripwire must not crash the worker that it watches."""

from pathlib import Path

from support.faults import tripwire


def test_of_two_threads_that_reach_the_wire_together_one_trips_and_the_other_goes_on(tmp_path, monkeypatch):
    wire, signals, read = tmp_path / "wire", [], Path.read_text
    wire.write_text("STOP swapped")

    def read_and_be_overtaken(path):
        monkeypatch.setattr(Path, "read_text", read)
        text = read(path)
        tripwire.trip("swapped")
        return text

    monkeypatch.setenv("TRIPWIRE", str(wire))
    monkeypatch.setattr(tripwire.os, "kill", lambda _pid, number: signals.append(number))
    monkeypatch.setattr(Path, "read_text", read_and_be_overtaken)
    tripwire.trip("swapped")
    assert len(signals) == 1
