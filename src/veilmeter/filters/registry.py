"""The built-in filters. To add one, write its `Filter` and list it here."""

from veilmeter.filters.base import Filter
from veilmeter.filters.cartoon import Cartoon
from veilmeter.filters.perturb import Perturb
from veilmeter.filters.simple import Blank, Blur, Gaussian, Mask, Pixelate

BUILT_IN: dict[str, Filter] = {
    kind.name: kind() for kind in (Blank, Blur, Pixelate, Cartoon, Perturb, Gaussian, Mask)
}


def why_no_cover(name: str) -> str | None:
    """Why the filter of this name must never be advised; None if it may be."""
    return BUILT_IN[name].why_no_cover if name in BUILT_IN else None
