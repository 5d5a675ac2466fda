import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder that holds `data/` (real footage) and `formats/` (real box files)."""
    folder = os.environ.get("VEILMETER_TEST_DATA")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("needs real footage: set VEILMETER_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def data(samples):
    return samples / "data"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cli(capsys):
    """Run the command in this process, which saves its start-up; returns a CompletedProcess."""
    from veilmeter.cli import run

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def command():
    """The start of the command line, for tests that need a process of their own."""
    return [sys.executable, "-m", "veilmeter"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, fail a test that lacks footage or a model: its skip names the variable to set."""
    report = yield
    if os.environ.get("CI") and report.skipped and "VEILMETER_" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logreport(report):
    """A worker cannot send a log that holds a file name which is not UTF-8."""
    report.sections = [
        (n, t.encode(errors="backslashreplace").decode()) for n, t in report.sections
    ]
