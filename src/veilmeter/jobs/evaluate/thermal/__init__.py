"""A thermal camera as a privacy technique: its view of each target, against the visible one."""

from veilmeter.jobs.evaluate.thermal.partner import ThermalOptions, thermal_partners

__all__ = ["ThermalOptions", "thermal_partners"]
