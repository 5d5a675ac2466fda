"""Chooses the detector of each kind: the user's own where that finds it, else the kind's."""

from collections.abc import Sequence
from dataclasses import replace

from veilmeter.core.errors import InputError
from veilmeter.core.options.shared import FindOptions
from veilmeter.vision.detect import Detector
from veilmeter.vision.detect.choice import users_detector
from veilmeter.vision.kinds import Kind, in_words, kinds_named, with_needs
from veilmeter.vision.kinds.picture import PictureSearch


def search_for(kinds: Sequence[Kind], options: FindOptions) -> PictureSearch:
    """The search for these kinds, for those that they need, and for any that check them for free.

    Raises:
        VeilmeterError: a model cannot be had, or `--detector` finds none of these kinds.
    """
    options = replace(options, find=tuple(kind.name for kind in kinds))

    def lowest(kind: Kind) -> float:
        return round(kind.weak_share * options.threshold, 6)

    own = users_detector(options.detector, min(map(lowest, kinds)))
    own_kinds = [kind.name for kind in kinds_named(own.kinds)] if own else []

    def detector(kind: Kind) -> Detector:
        return own if own and kind.name in own_kinds else kind.detector(options, lowest(kind))

    # The user's detector needs no help from other kinds.
    kinds = with_needs(
        replace(k, needs=(), fixed_to=None) if k.name in own_kinds else k for k in kinds
    )
    detectors = {kind: detector(kind) for kind in kinds}
    if own and own not in detectors.values():
        raise InputError(
            f"--detector finds only {in_words(own_kinds)}, which this run does not search for. "
            f"Add --find {','.join(own_kinds)}."
        )
    for kind in _free_checks(kinds):
        maker = next(other for other in kinds if other.detector is kind.detector)
        if maker.name not in own_kinds or kind.name in own_kinds:
            detectors[kind] = detectors[maker]
    return PictureSearch(detectors, options)


def _free_checks(kinds: Sequence[Kind]) -> list[Kind]:
    """The kinds that check one of these, and come of a detector that runs anyway."""
    checks = {name for kind in kinds for name in kind.checked_by} - {kind.name for kind in kinds}
    return [kind for kind in kinds_named(checks) if any(kind.detector is k.detector for k in kinds)]
