"""Peak memory of `experiment run` as the output grows. Run: python benchmarks/experiment_memory.py"""

import json
import os
import subprocess
import sys
import tempfile
import time

PROBANDA = [sys.executable, "-c", "from probanda.app.cli.main import main; main()", "experiment"]
OUTPUTS = {
    "1 kB": "yes | head -c 1000",
    "1 GB in lines": "yes 'a line of a build log' | head -c 1000000000",
    "1 GB on one line": "head -c 1000000000 /dev/zero",
    "1 GB on standard error": "yes 'a line of a build log' | head -c 1000000000 >&2",
}


def main():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        options = {
            "cwd": folder,
            "env": {"PATH": os.environ["PATH"], "HOME": home},
            "stdout": subprocess.PIPE,
        }
        subprocess.run(["git", "init", "-q"], check=True, **options)
        subprocess.run(
            [*PROBANDA, "init", "m", "--metric", "m", "--direction", "lower"], check=True, **options
        )
        first = None
        for name, command in OUTPUTS.items():
            started = time.monotonic()
            line = f"echo METRIC m=7; {command}"
            with subprocess.Popen([*PROBANDA, "run", "--json", "--", line], **options) as process:
                value = json.load(process.stdout)["value"]
                peak = os.wait4(process.pid, 0)[2].ru_maxrss  # The largest process of the tree.
            assert value == 7
            first = first or peak
            print(
                f"{name:24} peak {peak / first:.2f} times the first ({peak} kB), "
                f"{time.monotonic() - started:.1f} s"
            )


if __name__ == "__main__":
    main()
