import json
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest


@contextmanager
def process(*arguments, cwd):
    command = [sys.executable, "-m", "dask", *map(str, arguments)]
    started = subprocess.Popen(command, cwd=cwd, stderr=subprocess.DEVNULL)
    try:
        yield started
    finally:
        started.kill()
        started.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two worker processes on loopback, in a working folder of their own."""
    distributed = pytest.importorskip("distributed")
    home = tmp_path_factory.mktemp("cluster")
    file = home / "scheduler.json"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with process("scheduler", *quiet, "--port", 0, "--scheduler-file", file, cwd=home):
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        worker = ["worker", address, *quiet, "--nthreads", 1, "--no-nanny"]
        with process(*worker, cwd=home) as first, process(*worker, cwd=home) as second:
            with distributed.Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(address=address, workers=[first, second])
