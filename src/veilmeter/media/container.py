"""Opens a video file with FFmpeg, which may read that file and no other."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from veilmeter.core.errors import InputError
from veilmeter.media.limits import MAX_PIXELS, check_pixels

# Playlists (HLS, DASH, concat) are left out: they name other files and addresses to fetch.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,mpegvideo,gif,h264,hevc,m4v,flv,asf,ogg,mxf,dv,ivf,obu,nut,dhav,"
    "yuv4mpegpipe,mjpeg,jpeg_pipe,png_pipe,apng"
)
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails


def open_container(path: Path) -> InputContainer:
    options = {"protocol_whitelist": "file", "format_whitelist": _FORMATS}
    try:
        return av.open(str(path.absolute()), "r", container_options=options)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from error
    except av.FFmpegError as error:
        raise InputError(
            "is truncated, damaged, or not a video or image. Copy it again, or convert it to MP4.",
            path,
        ) from error


def picture_streams(container: InputContainer, path: Path) -> list[av.VideoStream]:
    """The moving pictures, largest first."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & _NOT_FOOTAGE
    ]
    if not streams:
        raise InputError("holds no video that can be decoded. Give a video or an image.", path)
    return sorted(streams, key=lambda s: -s.codec_context.width * s.codec_context.height)


def main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """The largest moving picture, as `picture_stream` gives it."""
    return picture_stream(container, path, picture_streams(container, path)[0].index)


def picture_stream(container: InputContainer, path: Path, track: int) -> av.VideoStream:
    """The stream with this number, set to decode on one thread and to report damage."""
    stream = container.streams[track]
    assert isinstance(stream, av.VideoStream)
    codec = stream.codec_context
    check_pixels(codec.width, codec.height, path)
    codec.thread_count = 1
    # H.264 flags its damaged frames, and `explode` would refuse cameras' harmless odd messages.
    checks = "crccheck" if codec.name == "h264" else "crccheck+explode"
    codec.options = {"err_detect": checks, "max_pixels": str(2 * MAX_PIXELS)}
    return stream


def damaged(path: Path, what: str) -> InputError:
    return InputError(
        f"{what}. Copy it again, or save what is left with: ffmpeg -i FILE rescued.mp4", path
    )
