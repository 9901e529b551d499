"""A first report does each piece of work once. These count calls, and time nothing."""

from unittest import mock

from probanda.app.services import analysis
from probanda.app.services.events.publish import Publication
from probanda.models.claims.checks import checks_in
from probanda.models.claims.steps import steps_of
from probanda.models.engine.packed import pack
from probanda.models.masking import redact
from probanda.models.report import HABITS
from probanda.models.roles.classify import Roles
from probanda.models.sessions import Seen
from probanda.models.shell import exit_is_failure, scanner
from probanda.projections.db import bulk
from probanda.projections.events import event_rows
from probanda.sources.files import parallel
from support.probing import call
from support.transcripts import Transcript


def test_a_shell_line_is_scanned_once_for_masking_roles_checks_and_steps():
    line = "pytest tests/scanned_once.py -x"
    with mock.patch.object(scanner, "_Scanner", wraps=scanner._Scanner) as scans:
        event = redact(call("Bash", command=line))
        assert [check.subject for check in checks_in(line)] == ["tests"]
        assert exit_is_failure(line, 1)
        assert len(steps_of(Seen(event, event.at, Roles().classify(event)))) == 1
    assert [each.args[0] for each in scans.call_args_list] == [line]


def test_a_packed_event_comes_back_whole():
    event = call("Read", file_path="/repo/é.py")
    packed = pack(event)
    assert (packed.agent, packed.id, packed.tool, packed.at) == (event.agent, event.id, "Read", event.at)
    assert packed.unpacked() == event


def test_a_first_import_looks_each_id_up_once_and_a_later_one_logs_no_repeat(embedded):
    events = [call("Read", second, file_path="/a") for second in range(3)]
    with mock.patch.object(bulk, "lookup", wraps=bulk.lookup) as lookups:
        embedded.ingest(events)
    sought = [key for each in lookups.call_args_list if each.args[1] is event_rows for key in each.args[3]]
    assert [sought.count((event.agent, event.id)) for event in events] == [1, 1, 1]
    with embedded.open() as app:
        ends = app.pipeline.backend.events.ends()
    assert embedded.ingest(events)["duplicates"] == 3
    with embedded.open() as app:
        assert app.pipeline.backend.events.ends() == ends


def test_comparisons_share_one_pass_and_give_what_each_gives_alone(embedded):
    embedded("simulate", "--agents", "2", "--sessions", "3")
    names = [each["id"] for each in embedded("report")["hypotheses"] if each["probe"]["kind"] in HABITS]
    with embedded.open() as app:
        with mock.patch.object(analysis, "backtest", wraps=analysis.backtest) as passes:
            together = analysis.comparisons(app, names, None)
        assert (len(names), passes.call_count) == (2, 1)
        assert together == [analysis.compare(app, name) for name in names]


def test_lines_that_other_processes_read_are_judged_before_the_stepping(embedded, tmp_path, monkeypatch):
    session = Transcript("s")
    session.bash("pytest tests/judged_early.py", "3 passed in 0.1s")
    session.reply("All tests pass.")
    session.write(tmp_path / "s.jsonl")
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(parallel, "BYTES_PER_PROCESS", 1)
    before_stepping, finish = [], Publication.finish

    def noting(publication):
        before_stepping.extend(each.args[0] for each in scans.call_args_list)
        return finish(publication)

    monkeypatch.setattr(Publication, "finish", noting)
    with mock.patch.object(scanner, "_Scanner", wraps=scanner._Scanner) as scans:
        assert embedded("report", tmp_path / "s.jsonl")["calls"] == 1
    assert before_stepping.count("pytest tests/judged_early.py") == 1
