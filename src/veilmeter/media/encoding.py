"""Chooses the codec and pixel format in which footage is written."""

from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from veilmeter.core.errors import InputError
from veilmeter.core.images import Size
from veilmeter.media.planes import ColourTags, Layout
from veilmeter.media.still import STILL_FORMATS

#: FFmpeg's name for each container that Veilmeter writes.
CONTAINERS = {
    **dict.fromkeys([".mp4", ".m4v"], "mp4"),
    **dict.fromkeys([".ts", ".mts", ".m2ts"], "mpegts"),
    ".mov": "mov",
    ".mkv": "matroska",
    ".avi": "avi",
    ".webm": "webm",
    ".gif": "gif",
}
DEFAULT_CRF = 18
PRESET = "veryfast"
#: Pixels from which an encoder gets less look-ahead and fewer threads, to save memory.
LARGE_FRAME = 4_000_000
#: x264 otherwise fits its search to the number of threads, and its AVX-512 code is not repeatable.
_SAME_ON_ANY_THREADS = "cpu-independent=1:lookahead-threads=1:mvrange=128:mvrange-thread=128"
_HOLD_FFV1 = ("matroska", "avi")
_FFV1_RGB = {"gbrp": "bgr0", "gbrap": "bgra"}


@dataclass(frozen=True)
class Encoding:
    codec: str
    pixel_format: str
    tags: ColourTags
    options: dict[str, str] = field(default_factory=dict)


def choose_encoding(
    path: Path,
    layout: Layout,
    size: Size,
    *,
    crf: int | None = None,
    lossless_input: str | None = None,
    hdr: tuple[str | None, str | None] = (None, None),
) -> Encoding:
    """What keeps the most of `layout` in the container that `path` names.

    A `crf` of 0 is lossless. So is None, where the container is at home with the input's lossless
    codec, `lossless_input`.
    """
    container = CONTAINERS[path.suffix.lower()]
    if layout.family == "gray" and layout.bits > 8:
        if container not in _HOLD_FFV1:
            raise InputError(f"cannot hold {layout.bits}-bit grey video. Write a .mkv file.", path)
        crf = 0
    elif crf is None:
        at_home = container in _HOLD_FFV1 or (lossless_input == "h264" and container != "gif")
        crf = 0 if lossless_input and at_home else DEFAULT_CRF
    if container == "gif":
        return Encoding("gif", "pal8", ColourTags())
    if crf == 0 and container in _HOLD_FFV1:
        name = _FFV1_RGB.get(layout.name, layout.name)
        return _checked(Encoding("ffv1", name, layout.tags, {"level": "3", "g": "1"}), path)
    if crf == 0 and layout.family.startswith("gbr") and container != "webm":
        if layout.name != "gbrp":
            raise InputError("cannot hold this footage without loss. Write a .mkv file.", path)
        options = {"qp": "0", "preset": PRESET, "x264-params": _SAME_ON_ANY_THREADS}
        return Encoding("libx264rgb", "rgb24", layout.tags, options)
    return _checked(_for_players(container, _yuv_layout(layout, size, crf), size, crf, hdr), path)


def _yuv_layout(layout: Layout, size: Size, crf: int) -> Layout:
    family = layout.family.replace("yuva", "yuv") if layout.is_yuv else "yuv420p"
    if family not in ("yuv420p", "yuv422p") or size[0] % 2 or size[1] % 2:
        family = "yuv444p"
    tags = layout.tags if layout.is_yuv else layout.tags.for_yuv()
    if layout.family == "gray" and crf == 0:
        tags = tags._replace(color_range=layout.tags.color_range)
    return Layout(family, 8 if layout.bits == 8 else 10 if layout.bits <= 10 else 12, tags)


def _for_players(
    container: str, layout: Layout, size: Size, crf: int, hdr: tuple[str | None, str | None]
) -> Encoding:
    if container == "webm":
        # VP9's scale ends at 63, not 51, and sits higher for the same quality.
        quality = {"crf": str(min(crf + 10, 63)), "b": "0"} if crf else {"lossless": "1"}
        speed = {"deadline": "realtime", "cpu-used": "6", "row-mt": "0", "tile-columns": "3"}
        return Encoding("libvpx-vp9", layout.name, layout.tags, quality | speed)
    display, light = hdr
    # Each frame of look-ahead is held several times over, which at 4K adds up to gigabytes.
    lean = ["rc-lookahead=3", "bframes=1"] if layout.bits == 8 else ["rc-lookahead=1", "bframes=0"]
    private = lean if size[0] * size[1] > LARGE_FRAME else []
    if layout.bits > 8 and container != "avi":  # Players take deep video as HEVC, not as H.264.
        codec, options = "x265", {"preset": "superfast", "crf": str(crf)}
        wanted = {"master-display": display, "max-cll": light, "lossless": crf == 0 and "1"}
    else:
        codec, options = "x264", {"preset": PRESET, "crf" if crf else "qp": str(crf)}
        private.append(_SAME_ON_ANY_THREADS)
        # AVI has no times of display, which B-frames need.
        wanted = {"mastering-display": display, "cll": light, "bframes": container == "avi" and "0"}
    private += [f"{name}={value}" for name, value in wanted.items() if value]
    options[f"{codec}-params"] = ":".join(private)
    return Encoding(f"lib{codec}", layout.name, layout.tags, options)


def _checked(encoding: Encoding, path: Path) -> Encoding:
    formats = av.Codec(encoding.codec, "w").video_formats or ()
    if encoding.pixel_format not in (known.name for known in formats):
        mend = "Set --crf above 0" if encoding.codec == "ffv1" else "Write a .mkv file"
        raise InputError(f"cannot hold {encoding.pixel_format} video. {mend}.", path)
    return encoding


def hdr_metadata(frame: av.VideoFrame) -> tuple[str | None, str | None]:
    """HDR10's mastering display and light levels, as x264 and x265 take them."""
    display = light = None
    if stored := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        numbers = np.frombuffer(bytes(stored), np.int32).tolist()
        if all(numbers[20:22]):  # It has both the primaries and the luminance.
            values = [Fraction(*numbers[i : i + 2]) for i in range(0, 20, 2)]
            rx, ry, gx, gy, bx, by, wx, wy = (round(50_000 * value) for value in values[:8])
            low, high = (round(10_000 * value) for value in values[8:])
            display = f"G({gx},{gy})B({bx},{by})R({rx},{ry})WP({wx},{wy})L({high},{low})"
    if stored := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        light = "{},{}".format(*np.frombuffer(bytes(stored), np.uint32))
    return display, light


def is_file_target(target: Path) -> bool:
    """Whether its suffix names a video or a still that can be written."""
    suffix = target.suffix.lower()
    return suffix in CONTAINERS or suffix in STILL_FORMATS
