import pytest

from probanda.models.probes.read_repeat import ReadRepeat
from support.probing import call, event, run_probe


def read(second=0, first=None, last=None, path="/r/a.py", **fields):
    lines = {} if first is None else {"offset": first, "limit": last - first + 1}
    return call("read", second, file_path=path, **lines, **fields)


def shell(command, **fields):
    return call("bash", command=command, cwd="/r", **fields)


def repeats(events, **parameters):
    return [index for index, _ in run_probe(ReadRepeat(**parameters), events).verdicts]


def redundant(*events):
    return repeats(events, redundantOnly=True)


def test_the_window_includes_its_end():
    assert repeats([read(0), read(600), read(1200.001)]) == [1]


def test_the_count_includes_the_read_itself():
    assert repeats([read(0), read(1), read(2), read(3), read(603)], repeatCount=3) == [2, 3]


def test_paths_are_resolved_and_shell_reads_count():
    assert repeats([read(), read(path="../r/a.py", cwd="/x"), shell("cat a.py")]) == [1, 2]


def test_sessions_are_apart():
    assert repeats([read(session="one"), read(session="two")]) == []


def test_a_time_that_steps_back_counts_as_the_latest():
    assert repeats([read(0), call("grep", 700), read(1)]) == []


def test_one_call_gives_one_piece_however_many_files_it_reads():
    result = run_probe(ReadRepeat(), [shell("cat a b"), shell("cat a b")])
    assert (result.verdicts, result.trials) == ([(1, "violated")], [False, True])


def test_nine_identical_reads_are_eight_redundant_ones():
    assert redundant(*(read(second) for second in range(9))) == list(range(1, 9))


def test_other_lines_of_a_file_are_not_redundant():
    assert redundant(read(0, 1, 50), read(1, 400, 450), read(2, 40, 60), read(3)) == []


def test_lines_that_earlier_reads_cover_between_them_are_redundant():
    assert redundant(read(0, 51, 100), read(1, 1, 50), read(2, 40, 60)) == [2]


@pytest.mark.parametrize(
    "between",
    [
        call("edit", file_path="/r/a.py"),
        call("edit", ok=False, file_path="/r/a.py"),
        shell("sed -i s/a/b/ a.py"),
        shell("rm -rf /r"),
        shell("npm run format"),
        event("compaction"),
    ],
)
def test_a_read_after_a_change_or_a_compaction_is_not_redundant(between):
    assert redundant(read(), between, read()) == []


@pytest.mark.parametrize("between", [call("edit", file_path="/r/b.py"), shell("ls"), call("grep")])
def test_other_work_leaves_a_read_redundant(between):
    assert redundant(read(), between, read()) == [2]


@pytest.mark.parametrize("first", [read(ok=False), read(ok=None), shell("tail a.py")])
def test_a_read_that_may_not_have_shown_the_lines_covers_nothing(first):
    assert redundant(first, read()) == []
    assert repeats([first, read()]) == [1]


def test_a_line_that_edits_and_prints_a_file_is_not_redundant():
    assert redundant(read(), shell("sed -i s/a/b/ a.py && cat a.py")) == []


def test_cover_expires_with_the_window():
    assert redundant(read(0), read(500, 1, 5, ok=False), read(700)) == [1]
