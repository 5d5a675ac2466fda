"""What of a target can still be seen in, or simply recovered from, its protected region.

Both regions come as small squares of RGB levels that are neither rounded nor clipped. `evidence`
measures them into records, and `rules` holds those against the numbers in `limits`.
docs/exposure.md shows where the limits lie against the recognisers.
"""

from veilmeter.metrics.exposure.findings import Finding
from veilmeter.metrics.exposure.measures import grid_side, lean, tint
from veilmeter.metrics.exposure.rules import judge, judge_solid, judge_speck, may_be_mask

__all__ = [
    "Finding",
    "grid_side",
    "judge",
    "judge_solid",
    "judge_speck",
    "lean",
    "may_be_mask",
    "tint",
]
