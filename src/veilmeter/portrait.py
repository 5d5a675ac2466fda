"""The public-domain portrait of Grace Hopper that matplotlib ships, for demos and previews."""

from importlib.metadata import distribution

import numpy as np
from PIL import Image as Pillow

from veilmeter.core.images import Image

#: Left, top, right and bottom of the face.
FACE = (168, 110, 360, 338)


def portrait() -> Image:
    """512 pixels wide and 600 high."""
    file = distribution("matplotlib").locate_file(
        "matplotlib/mpl-data/sample_data/grace_hopper.jpg"
    )
    with Pillow.open(str(file)) as picture:
        return np.array(picture.convert("RGB"))
