"""What a video file holds besides its audited picture tracks."""

import re
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from veilmeter.media.container import main_stream, open_container
from veilmeter.media.leaks.raw import ends_in_unread_bytes
from veilmeter.media.structure import iso
from veilmeter.media.structure.bitstreams import LARGEST_BLOCKS, NalStream, bitstream_of
from veilmeter.media.structure.containers import walk_container
from veilmeter.media.structure.contents import Contents, Data, mapped
from veilmeter.media.structure.xmp import XMP

_PLACE = re.compile(r"location|gps|xyz|latitude", re.IGNORECASE)
#: Tags that describe the encoding, the equipment or the time, and no person, place or camera.
_HARMLESS_TAG = re.compile(
    r"(.*[._])?(brands?|version(_num)?|encoder|software|make|manufacturer|model|time(code)?|date"
    r"|creationdate|fps|duration|language|mode|rotate|bitrate|bps|platform)(-\w+)?"
    r"|vendor_id|number_of_.*|_statistics_.*|aspect_?ratio.*|(company|product)_name"
    r"|operational_pattern_ul|.*_umid|(.*_)?uid",
    re.IGNORECASE,
)
#: What muxers write where nobody gave a name.
_DEFAULT_NAME = re.compile(r"Service\d+|FFmpeg|[\w .-]*(Handler|Media (Video|Audio)|Handle)")
_NUMBERED_CHAPTER = re.compile(r"(chapter)?[\s\d:]*(\.\d+)?", re.IGNORECASE)
_TRACK_LEAKS = {
    "video": ("second_video", "another video track, which was not audited"),
    "audio": ("audio", "a sound track, and voices identify people"),
    "subtitle": ("subtitles", "a subtitle track, which can hold speech or positions"),
    "attachment": ("attachment", "an attached file"),
}
#: Media data that no packet accounts for: a spare box header; the sound that an edit list trims.
_SPARE_HEADER_BYTES, _TRIMMED_SOUND_BYTES, _TRIMMED_SOUND_SHARE = 16, 2048, 0.002
_RAW_FORMATS = ("h264", "hevc", "mpegvideo", "m4v")


class _PictureTrack:
    """Checks the packets of one audited track, in their order."""

    def __init__(self, stream: av.VideoStream, found: Contents) -> None:
        self._codec, self._found = stream.codec_context, found
        name, settings = self._codec.codec.canonical_name, self._codec.extradata or b""
        self.bitstream = bitstream_of(name, settings, found)
        self.packets = 0
        self.last_keyframe: int | None = None
        self._checked_format: bytes | None = None
        self._check_crop_tag()

    def check(self, packet: "av.Packet[Stream]") -> None:
        self.bitstream.check(bytes(packet))
        if packet.is_keyframe:
            self.last_keyframe = self.packets
            if self._checked_format != self.bitstream.picture_format:
                self._checked_format = self.bitstream.picture_format
                self._check_codec_crop(packet)
        if packet.is_discard or self.last_keyframe is None:
            self._found.add("hidden_frames", "frames that some players skip, and are unchecked")
        self.packets += 1

    def _check_crop_tag(self) -> None:
        """MP4's clean aperture and Matroska's pixel crop only tell players to leave a part out."""
        if crop := self._codec.coded_side_data.get("frame_cropping"):
            top, bottom, left, right = struct.unpack("<4I", crop)
            width, height = self._codec.width, self._codec.height
            shown = width - left - right, height - top - bottom
            self._found.add_crop((width, height), shown, *LARGEST_BLOCKS["tag"])

    def _check_codec_crop(self, keyframe: "av.Packet[Stream]") -> None:
        codec = self._codec
        if codec.name not in LARGEST_BLOCKS:
            return
        with suppress(av.FFmpegError):  # Reading the frames reports damage.
            frames = [*codec.decode(keyframe), *codec.decode(None)]
            in_fields = codec.name == "h264" and any(frame.interlaced_frame for frame in frames)
            blocks = LARGEST_BLOCKS["interlaced h264" if in_fields else codec.name]
            stored = codec.coded_width, codec.coded_height
            self._found.add_crop(stored, (codec.width, codec.height), *blocks)
        codec.flush_buffers()


def video_contents(path: Path, audited_tracks: Collection[int]) -> Contents:
    found = Contents()
    with open_container(path) as container, mapped(path) as data:
        name = container.format.name.split(",")[0]
        audited = {main_stream(container, path).index, *audited_tracks}
        tracks = {
            stream.index: _PictureTrack(stream, found)
            for stream in container.streams.video
            if stream.index in audited
        }
        try:
            used, end = _read_packets(container, tracks)
        except av.FFmpegError:
            found.add("extra_data", "bytes that cannot be read as a part of the video")
            used = end = len(data)
        timecodes = iso.timecode_tracks(data) if name == "mov" else set()
        for stream in container.streams:
            if stream.index not in tracks and not (
                stream.type == "data" and stream.id in timecodes
            ):
                _add_track(stream, found)
        _read_tags(container, found)
        if name == "mov":
            _walk_mp4(data, used, found)
        elif name in _RAW_FORMATS:
            _walk_raw(path, data, tracks[0], found)
        else:
            walk_container(name, data, end, found)
    return found


def _read_packets(container: InputContainer, tracks: dict[int, _PictureTrack]) -> tuple[int, int]:
    """Check the packets of `tracks`. Gives the bytes in all packets, and where the last ends."""
    used = end = 0
    for packet in container.demux():
        if packet.size:
            used += packet.size
            end = max(end, (packet.pos or 0) + packet.size, used)
            if packet.stream_index in tracks:
                tracks[packet.stream_index].check(packet)
    return used, end


def _add_track(stream: Stream, found: Contents) -> None:
    if stream.disposition & Disposition.attached_pic:
        found.add("cover_art", "cover art, which a filter does not reach")
    elif stream.type in _TRACK_LEAKS:
        found.add(*_TRACK_LEAKS[stream.type])
    else:
        found.add("data_track", "a data track, which can hold positions")


def _read_tags(container: InputContainer, found: Contents) -> None:
    for chapter in container.chapters():
        if not all(map(_NUMBERED_CHAPTER.fullmatch, chapter["metadata"].values())):
            found.add("chapters", "chapter titles, which can hold names and places")
    for tags in (container.metadata, *(stream.metadata for stream in container.streams)):
        for name, value in tags.items():
            if _PLACE.search(name):
                found.add("gps", "a position in its tags")
            elif XMP.search(value.encode(errors="replace")):
                found.add_xmp(value.encode(errors="replace"))
            elif not (_HARMLESS_TAG.fullmatch(name) or _DEFAULT_NAME.fullmatch(value)):
                found.add_text(name, value)


def _walk_mp4(data: Data, used: int, found: Contents) -> None:
    outer = iso.walk_outer_boxes(data, found)
    for header in outer.get(b"moov", []):
        iso.walk_header(data, b"moov", header, found)
    for body in [*outer.get(b"moov", []), *outer.get(b"meta", [])]:
        if not found.has("cover_art"):
            found.add_embedded(data, body, "in its header")
    for body in outer.get(b"meta", []):
        found.add_block(data, body, "in a box of its own")
    unused = sum(map(len, outer.get(b"mdat", []))) - used
    trimmed = _TRIMMED_SOUND_BYTES + _TRIMMED_SOUND_SHARE * used if found.has("audio") else 0
    if unused > _SPARE_HEADER_BYTES + trimmed:
        found.add("extra_data", f"{unused:,} bytes of media that no track plays")


def _walk_raw(path: Path, data: Data, track: _PictureTrack, found: Contents) -> None:
    if found.add_embedded(data, range(len(data)), "inside or after it"):
        return
    ends_in_slice = not isinstance(track.bitstream, NalStream) or track.bitstream.ends_in_slice
    is_closed = data[-4:] == b"\0\0\1\xb7"  # MPEG's own end, which nothing follows.
    may_have_more = ends_in_slice and not is_closed
    if may_have_more and ends_in_unread_bytes(path, track.last_keyframe or 0, track.packets - 1):
        found.add("extra_data", "bytes after its last picture")
