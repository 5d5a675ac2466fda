"""Takes `--keep-tracks` into the targets, in the same way for covering and for auditing."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from veilmeter.core.boxes import UNTRACKED
from veilmeter.core.errors import InputError
from veilmeter.core.targets import Targets


def keeping_tracks(targets: Targets, ids: Collection[int], footage: Path | None) -> Targets:
    """The targets with these tracks visible too. Raises `InputError` if one is not among them."""
    tracks = set(np.unique(targets.boxes.track).tolist()) - {UNTRACKED}
    if unknown := sorted(set(ids) - tracks):
        raise InputError(
            f"has no track {unknown[0]} to leave visible. Take the ids from the box file, "
            "which `veilmeter track` writes.",
            footage,
        )
    return replace(targets, visible={**dict.fromkeys(ids, ""), **targets.visible})
