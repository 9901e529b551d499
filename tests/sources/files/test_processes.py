import os
import subprocess
import sys
import time

import psutil

from probanda.sources.files.processes import in_processes


def workers_of(pid):
    return [child for child in psutil.Process(pid).children() if in_processes.__module__ in child.cmdline()]


def test_results_come_in_the_order_of_the_tasks():
    assert list(in_processes(abs, range(-100, 0), 3)) == list(range(100, 0, -1))


def test_what_a_process_fails_at_is_left_to_the_caller():
    assert list(in_processes(int, ["1", "one"], 1)) == [1, None]


def test_everything_is_left_to_the_caller_if_no_process_starts(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert list(in_processes(abs, [1, 2, 3], 2)) == [None] * 3


def test_a_start_up_script_may_print(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome', end='', flush=True)")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(in_processes(abs, [-1], 1)) == [1]


def test_tasks_are_taken_only_a_little_ahead():
    tasks = iter(range(1000))
    results = in_processes(abs, tasks, 2)
    next(results)
    results.close()
    assert next(tasks) < 20


def test_closing_ends_busy_processes():
    results = in_processes(time.sleep, [0, 3600, 3600], 2)
    next(results)
    assert len(workers_of(os.getpid())) == 2
    results.close()
    assert not workers_of(os.getpid())


def test_the_processes_end_with_a_killed_parent():
    script = (
        f"from {in_processes.__module__} import *; r = in_processes(abs, [1, 2], 2); print(next(r)); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline() == b"1\n"
        workers = workers_of(parent.pid)
        parent.kill()
    assert len(workers) == 2
    _, left = psutil.wait_procs(workers, timeout=60)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
