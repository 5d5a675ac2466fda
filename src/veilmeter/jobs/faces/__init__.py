"""Korshunov's sweep over a set of faces, and the attackers."""
