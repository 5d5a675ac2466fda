"""Turns a result into a setting."""

from veilmeter.jobs.recommend.job import recommend

__all__ = ["recommend"]
