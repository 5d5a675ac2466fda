"""The filters that are one operation on the region."""

from collections.abc import Sequence

import cv2
import numpy as np

from veilmeter.filters.base import Filter, round_ratio
from veilmeter.filters.context import Context, Raster


class Blank(Filter):
    """Black."""

    name = "blank"
    has_intensity = False

    def render(self, context: Context, strength: int, out: Raster) -> None:
        out.fill(0)


class _Sized(Filter):
    unit = "pixels"
    in_pixels = True

    def strength(self, intensity: int) -> int:
        return self.valid_size(round_ratio(2 * intensity, 5))


class Blur(_Sized):
    """A box filter, as in Nawaz."""

    name = "blur"

    def render(self, context: Context, strength: int, out: Raster) -> None:
        cv2.blur(context.region, (strength, strength), out)


class Gaussian(_Sized):
    """Korshunov's blur."""

    name = "gaussian"
    cost = 3.0

    def valid_size(self, size: int) -> int:
        return size | 1

    def render(self, context: Context, strength: int, out: Raster) -> None:
        cv2.GaussianBlur(context.region, (strength, strength), 0, out)


class Pixelate(_Sized):
    """Blocks from the top-left corner, each filled with its mean."""

    name = "pixelate"

    def render(self, context: Context, strength: int, out: Raster) -> None:
        out[...] = self.render_all(context, [strength])[0]

    def render_all(self, context: Context, strengths: Sequence[int]) -> Raster:
        from veilmeter.filters.blocks import pixelate  # Numba takes half a second to load

        region = context.region
        rows = region.reshape(len(region), -1)
        stack = np.empty((len(strengths), *rows.shape), region.dtype)
        pixelate(rows, 1 if region.ndim == 2 else region.shape[2], np.array(strengths), stack)
        return stack.reshape(-1, *region.shape)


class Mask(Filter):
    """Korshunov's masking: black laid over the region. The strength is the opacity in percent."""

    name = "mask"
    unit = "opacity"

    def render(self, context: Context, strength: int, out: Raster) -> None:
        out[...] = (context.region.astype(f"u{2 * out.itemsize}") * (100 - strength) + 50) // 100
