"""Korshunov's attacker."""

from veilmeter.attacks.base import Attacker

NAIVE = Attacker(
    "naive",
    "Knows nothing, and compares filtered faces with a clear gallery.",
    lambda lesson: lambda probes: probes.against_clear,
)
