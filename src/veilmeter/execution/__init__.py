"""Runs chunks of work on threads or a Dask cluster. Nothing else is parallel."""

from veilmeter.execution.cancel import stop_if_cancelled
from veilmeter.execution.checkpoints import Arrays, fingerprint
from veilmeter.execution.runner import Runner

__all__ = ["Arrays", "Runner", "fingerprint", "stop_if_cancelled"]
