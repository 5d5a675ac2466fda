"""The largest footage that Veilmeter opens."""

from pathlib import Path

from veilmeter.core.errors import InputError

#: Above a 108-megapixel photo and 16K video.
MAX_PIXELS = 2**27
#: Nearly four days at 30 frames a second.
MAX_FRAMES = 10_000_000


def check_pixels(width: int, height: int, path: Path | None) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels(path)


def too_many_pixels(path: Path | None) -> InputError:
    return InputError(f"has more than {MAX_PIXELS:,} pixels in a frame. Scale it down.", path)


def check_frames(count: int, path: Path | None) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"has more than {MAX_FRAMES:,} frames. Split it into parts.", path)
