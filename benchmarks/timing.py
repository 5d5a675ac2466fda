"""What the benchmarks share: where the footage is, and how a run is timed and shown."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

CORES = len(os.sched_getaffinity(0))
VEILMETER = [sys.executable, "-m", "veilmeter"]


class Process(NamedTuple):
    seconds: float
    megabytes: float


def data(name):
    if "VEILMETER_TEST_DATA" not in os.environ:
        sys.exit("Set VEILMETER_TEST_DATA to the folder that holds data/.")
    return Path(os.environ["VEILMETER_TEST_DATA"], "data", name)


def seconds(function, *arguments, repeats=1, **keywords):
    """The shortest of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments, **keywords)
        times.append(time.perf_counter() - start)
    return min(times)


# A child's peak memory starts from its parent's, so a small launcher stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process(*command, statuses=(0,), **options):
    """The wall time and peak memory of a whole process."""
    line = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(line, capture_output=True, text=True, check=True, **options)
    status, elapsed, kilobytes = done.stdout.split()
    if int(status) not in statuses:
        sys.exit(f"{command} exited with {status}:\n{done.stderr}")
    return Process(float(elapsed), int(kilobytes) / 1024)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    """A line of a Markdown table."""
    texts = [
        f"{cell:.{2 if cell < 10 else 1}f}" if isinstance(cell, float) else cell for cell in cells
    ]
    print("| " + " | ".join(map(str, texts)) + " |", flush=True)
