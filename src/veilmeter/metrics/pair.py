"""The three scores of one original and one protected picture."""

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image, image_problem
from veilmeter.metrics.original import Original


def protection(a: Image, b: Image) -> float:
    """Protection P, from 0 (equal histograms) to 1 (no level in common): Nawaz, eq. 8-11.

    `a` and `b` are uint8 arrays of one shape, grey or RGB. P compares colours, not identity: a
    picture that is only darkened scores high.

    Examples:
        >>> grey = np.full((16, 16), 100, np.uint8)
        >>> veilmeter.protection(grey, grey), veilmeter.protection(grey, grey - 1)
        (0.0, 1.0)
    """
    return float(_checked(a, b).protection(b[None])[0])


def utility(a: Image, b: Image) -> float:
    """Utility U, the mean SSIM of the grey pictures, from -1 to 1: Nawaz, eq. 14-16.

    It equals scikit-image's `structural_similarity` with `gaussian_weights=True,
    use_sample_covariance=False, data_range=255`. Along an axis under 11 pixels the window is cut
    to the longest odd length that fits.

    Examples:
        >>> picture = rng.integers(0, 256, (32, 32), np.uint8)
        >>> round(veilmeter.utility(picture, picture), 2), veilmeter.utility(picture, ~picture) < 0
        (1.0, True)
    """
    return float(_checked(a, b).utility(b[None])[0])


def detail(a: Image, b: Image) -> float:
    """Detail D, from 0 to 1: how much of the identifying structure of `a` survives in `b`.

    A high D shows that a filter failed. A low D does not prove anonymity.

    Examples:
        >>> picture = rng.integers(0, 256, (32, 32), np.uint8)
        >>> [round(veilmeter.detail(picture, b), 2) for b in (~picture, np.zeros_like(picture))]
        [1.0, 0.0]
    """
    return float(_checked(a, b).detail(b[None])[0])


def _checked(a: Image, b: Image) -> Original:
    if problem := image_problem(a):
        raise InputError(f"the first picture {problem}.")
    if problem := image_problem(b):
        raise InputError(f"the second picture {problem}.")
    if a.shape != b.shape:
        raise InputError(f"the pictures differ in shape: {a.shape} and {b.shape}.")
    return Original(a)
