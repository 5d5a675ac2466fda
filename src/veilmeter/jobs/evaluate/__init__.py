"""Nawaz's sweep: every setting on every box of every sequence."""

from veilmeter.jobs.evaluate.job import evaluate_sequences
from veilmeter.jobs.evaluate.sequence import Partner, ScoredSequence

__all__ = ["Partner", "ScoredSequence", "evaluate_sequences"]
