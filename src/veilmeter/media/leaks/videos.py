"""What a video file holds besides its main picture."""

import re
from contextlib import suppress
from mmap import mmap
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from veilmeter.media.container import main_stream, open_container
from veilmeter.media.leaks.contents import XMP, XMP_LEAK, Contents, mapped

_PLACE = re.compile(r"location|gps|xyz|latitude", re.IGNORECASE)
_TEXT = re.compile(r"title|comment|description|artist|author|copyright|keywords|serial", re.I)
#: Media data that no packet accounts for, beyond what muxers leave as padding.
_SLACK_BYTES, _SLACK_SHARE = 2048, 0.002
#: Encoders round a picture up to whole blocks, by less than this.
_CODEC_PADDING = {"h264": 32, "hevc": 64}


def video_contents(path: Path) -> Contents:
    found = Contents()
    with open_container(path) as container, mapped(path) as data:
        main = main_stream(container, path)
        _read_streams(container, main, found)
        used = _read_packets(container, main, found)
        name = container.format.name
        if name.startswith("mov"):
            _walk_mp4(data, used, found)
        elif name.startswith("matroska"):
            found.add_trailer(data, _element_end(data, _element_end(data, 0)))
        elif name == "avi":
            found.add_trailer(data, _riff_end(data))
        elif main.codec_context.name not in ("mjpeg", "png", "apng"):
            found.add_embedded(data, 0, len(data), "inside or after it")
            if XMP.search(data):
                found.add(*XMP_LEAK)
    return found


def _read_streams(container: InputContainer, main: av.VideoStream, found: Contents) -> None:
    tags = list(container.metadata.items())
    for stream in container.streams:
        tags += stream.metadata.items()
        if stream.index == main.index:
            continue
        if stream.disposition & Disposition.attached_pic:
            found.add("cover_art", "cover art, which a filter does not reach")
        elif stream.type == "video":
            found.add("second_video", "another video track")
        elif stream.type == "audio":
            found.add("audio", "a sound track, and voices identify people")
        elif stream.type == "subtitle":
            found.add("subtitles", "a subtitle track, which can hold speech or positions")
        elif stream.type == "attachment":
            found.add("attachment", "an attached file")
        elif "timecode" not in stream.metadata:
            found.add("data_track", "a data track, which can hold positions")
    for name, value in tags:
        if _PLACE.search(name):
            found.add("gps", "a position in its tags")
        elif _TEXT.search(name):
            found.add_text(name[:40], value)


def _read_packets(container: InputContainer, main: av.VideoStream, found: Contents) -> int:
    """Report what players skip, and give the bytes in all packets."""
    used, hidden, started = 0, 0, False
    for packet in container.demux():
        used += packet.size
        if packet.size and packet.stream_index == main.index:
            if packet.is_keyframe and not started:
                started = True
                _check_crop(main, packet, found)
            hidden += packet.is_discard or not started
    if hidden:
        found.add("hidden_frames", f"frames that some players skip ({hidden:,}), and are unchecked")
    return used


def _check_crop(
    main: av.VideoStream, keyframe: "av.Packet[av.stream.Stream]", found: Contents
) -> None:
    """A crop without re-encoding only tells players to leave a part out."""
    codec = main.codec_context
    if padding := _CODEC_PADDING.get(codec.name):
        with suppress(av.FFmpegError):  # Reading the frames reports damage.
            codec.decode(keyframe)
        if max(codec.coded_width - codec.width, codec.coded_height - codec.height) >= padding:
            size = f"{codec.coded_width}x{codec.coded_height}"
            found.add("hidden_pixels", f"a picture of {size}, of which players show only a part")


def _walk_mp4(data: mmap, used: int, found: Contents) -> None:
    boxes = found.add_boxes(data)
    for body in [*boxes.get(b"moov", []), *boxes.get(b"meta", [])]:
        if XMP.search(data, body.start, body.stop):
            found.add(*XMP_LEAK)
        if all(leak.kind != "cover_art" for leak in found.leaks):
            found.add_embedded(data, body.start, body.stop, "in its header")
    unused = sum(map(len, boxes.get(b"mdat", []))) - used
    if unused > _SLACK_BYTES + _SLACK_SHARE * used:
        found.add("extra_data", f"{unused:,} bytes of media that no track plays")


def _element_end(data: mmap, start: int) -> int:
    """Where a Matroska element with a four-byte id ends; the file's end if it does not say."""
    length = 9 - data[start + 4].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(data[start + 4 : start + 4 + length]) & unknown
    return len(data) if size == unknown else min(start + 4 + length + size, len(data))


def _riff_end(data: mmap) -> int:
    end = 0
    while data[end : end + 4] == b"RIFF" and (not end or data[end + 8 : end + 12] == b"AVIX"):
        size = int.from_bytes(data[end + 4 : end + 8], "little")
        end += 8 + size + size % 2
    return min(end, len(data))
