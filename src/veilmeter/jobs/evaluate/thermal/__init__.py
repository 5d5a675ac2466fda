"""A thermal camera as a privacy technique: its view of each target, against the visible one."""

from veilmeter.jobs.evaluate.thermal.partner import thermal_partners

__all__ = ["thermal_partners"]
