"""The attackers of `faces`. To add one, write its `Attacker` and list it here."""

from veilmeter.attacks.base import Attacker
from veilmeter.attacks.naive import NAIVE
from veilmeter.attacks.parrot import PARROT
from veilmeter.attacks.restore import RESTORE

ATTACKERS: dict[str, Attacker] = {each.name: each for each in (NAIVE, PARROT, RESTORE)}
