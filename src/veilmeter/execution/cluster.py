"""Runs chunks on the workers of a Dask scheduler."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from socket import gethostname
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker

from veilmeter.core.errors import InputError, VeilmeterError
from veilmeter.core.shell import command_line
from veilmeter.execution.pools import Submit, one_thread_per_library
from veilmeter.version import __version__

CONNECT_SECONDS = 10
#: Workers that a batch system starts can take a while to arrive.
WORKER_SECONDS = 600


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address!r} ({error}). "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from error
        try:
            self._client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError as error:
            self.close()
            raise VeilmeterError(
                f"the scheduler has no workers. Start some with "
                f"`{command_line('dask', 'worker', address)}`."
            ) from error

    def slots(self) -> int:
        return max(1, int(sum(self._client.nthreads().values())))

    def prepare(self, work: Callable[[Any], Any], files: Sequence[Path]) -> Submit:
        sizes = {file.absolute(): file.stat().st_size for file in files}
        # A task and not scattered data, so that it is rebuilt if the worker that held it dies.
        job = self._client.submit(_Job, cloudpickle.dumps(work), sizes, __version__, pure=False)

        def submit(chunk: Any) -> Callable[[], Any]:
            future = self._client.submit(_Job.run, job, chunk, pure=False)

            def result() -> Any:
                try:
                    return future.result()
                except KilledWorker as error:
                    raise VeilmeterError(
                        "one chunk stopped several workers in turn, probably for lack of memory. "
                        "Give each worker thread 1 GB, and run the same command again."
                    ) from error

            return result

        return submit

    def close(self) -> None:
        self._client.close(timeout=1)


class _Job:
    """The work that all chunks share. Each worker that gets a copy checks itself once."""

    def __init__(self, pickled: bytes, sizes: dict[Path, int], version: str) -> None:
        self._shipped = pickled, sizes, version
        self._work: Callable[[Any], Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, self._shipped

    def run(self, chunk: Any) -> Any:
        if self._work is None:
            self._work = self._unpack(*self._shipped)
        return self._work(chunk)

    @staticmethod
    def _unpack(pickled: bytes, sizes: dict[Path, int], version: str) -> Any:
        worker = f"a worker on {gethostname()}"
        if version != __version__:
            raise VeilmeterError(f"{worker} has Veilmeter {__version__}. Install {version} there.")
        for file, size in sizes.items():
            if not file.exists() or file.stat().st_size != size:
                raise InputError(
                    f"{worker} cannot see this file, or sees another. "
                    "Put the footage on storage that every worker mounts at the same path.",
                    file,
                )
        try:
            work = pickle.loads(pickled)
        except ImportError as error:
            raise VeilmeterError(
                f"{worker} cannot import {error.name}. Install it there."
            ) from None
        one_thread_per_library()
        return work
