"""Numbers a video's frames, from its packets alone where their timestamps can be trusted."""

from array import array
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from veilmeter.core.errors import InputError
from veilmeter.media.container import damaged, open_container, picture_stream
from veilmeter.media.decoder import (
    NO_TIME,
    Decoder,
    VideoIndex,
    decode_numbered,
    is_damaged,
    packets_from,
)
from veilmeter.media.limits import check_frames
from veilmeter.media.overrun import reads_past_its_end
from veilmeter.media.still import read_pages
from veilmeter.media.timing import DEFAULT_FPS, Timing
from veilmeter.media.truncation import State, state_of, written_size

_PACKET = np.dtype(
    [
        (name, np.int64)
        for name in ("pts", "dts", "duration", "position", "size", "key", "hidden", "broken")
    ]
)
#: Codecs with exactly one frame in each packet, besides those that code each frame alone.
_ONE_FRAME_A_PACKET = ("h264", "hevc", "vp9", "av1", "mpeg2video", "mpeg4", "ffv1", "gif")
#: No codec moves a frame further than this from its place on screen; a clock that restarts does.
_MAX_REORDER = 32
#: An MPEG-4 packet this small may be a placeholder that gives no frame.
_PLACEHOLDER_BYTES = 19
#: Formats that a power cut leaves readable up to the cut, besides those of `State.CUT`.
_RECORDED_AS_THEY_GO = (
    *("mpegts", "mpeg", "mov", "avi", "flv", "nut", "dhav", "ivf", "dv", "yuv4mpegpipe"),
    *("h264", "hevc", "mpegvideo", "m4v", "obu", "mjpeg", "jpeg_pipe"),
)
#: A cut breaks the last packet, and with it the first field of the same frame.
_MOST_BROKEN_PACKETS = 2


class NoFrames(InputError):
    """A picture track is declared, and holds nothing."""


@dataclass(frozen=True)
class Survey:
    index: VideoIndex
    timing: Timing
    #: Whether the recording stops short. Only its whole frames are indexed.
    lost_tail: bool
    notes: list[str]


def survey(path: Path, track: int) -> Survey:
    """Read every packet's header, and decode only what that leaves open."""
    with open_container(path) as container:
        stream, name = picture_stream(container, path, track), container.format.name
        state = state_of(path, name)
        if state is State.BROKEN:
            raise damaged(path, "is truncated or damaged: part of the file is missing")
        may_be_cut = state is State.CUT or (
            state is State.UNKNOWN and name.split(",")[0] in _RECORDED_AS_THEY_GO
        )
        packets, short = _read_packets(container, stream, path, state, may_be_cut=may_be_cut)
        whole = len(packets)
        if may_be_cut and stream.codec_context.name != "rawvideo":  # There, zeros are black.
            whole -= int((packets["position"] >= written_size(path)).sum())
        whole -= may_be_cut and _ends_in_partial_packet(path, stream, packets[:whole])
        counts = range(whole, max(whole - _MOST_BROKEN_PACKETS * may_be_cut - 1, 0), -1)
        index = _longest_index(path, stream, packets, counts, check_end=state is not State.WHOLE)
        if name == "gif" and len(read_pages(path)) > len(index.packets):
            raise InputError(
                "has frames that state no delay, which browsers show and FFmpeg skips. Save it "
                "again with a delay for each frame.",
                path,
            )
        timing = _timing(packets[index.packets], stream, name)
        first = int(index.starts[0])
        notes = (
            [f"the {first} frames before the first keyframe cannot be decoded."] if first else []
        )
        if packets["broken"][: index.packet_count].any():
            notes.append(
                "the stream has breaks. Unless it was joined from parts, frames may be missing, "
                "and boxes given by frame number may be late or early."
            )
        if lost_tail := short or state is State.CUT or index.packet_count < len(packets):
            notes.append(_describe_loss(path, container, packets, index, timing))
        return Survey(index, timing, lost_tail, notes)


def _ends_in_partial_packet(path: Path, stream: av.VideoStream, packets: NDArray[np.void]) -> bool:
    """Whether the last packet is cut short in a way that a decoder would not report."""
    if not len(packets) or packets["broken"][-1]:
        return bool(len(packets))
    unmeasured = stream.container.format.name in ("mpegts", "mpeg", "hevc")  # No packet's length.
    if not unmeasured or stream.codec_context.name != "hevc":
        return False
    keyframes = np.flatnonzero(packets["key"]).tolist()
    return reads_past_its_end(path, stream.index, keyframes, len(packets))


def _longest_index(
    path: Path, stream: av.VideoStream, packets: NDArray[np.void], counts: range, *, check_end: bool
) -> VideoIndex:
    """The index of the most packets, among these counts, that end in a whole frame."""
    failure = damaged(path, "is truncated in its first frame")
    for count in counts:
        try:
            return _index(path, stream, packets[:count], check_end=check_end)
        except InputError as error:
            failure = error
    raise failure


def _index(
    path: Path, stream: av.VideoStream, packets: NDArray[np.void], *, check_end: bool
) -> VideoIndex:
    first = int(packets["key"].argmax())
    order = _order_by_timestamps(packets, stream, stream.container.format.name)
    if order is None:
        order, check_end = _order_by_decoding(path, stream.index, range(first, len(packets))), False
    if not len(order):
        raise damaged(path, "has no frame that can be decoded")
    keyframes = np.flatnonzero(packets["key"][order] & (order > first))
    # An animation draws each frame over the last, and a palette is sent only when it changes.
    if stream.codec_context.name in ("gif", "apng") or stream.codec_context.pix_fmt == "pal8":
        keyframes = keyframes[:0]
    keyframes = keyframes[keyframes > 0]
    starts = np.r_[first, order[keyframes]]
    marks = np.column_stack([packets[name][starts] for name in ("pts", "dts", "position", "size")])
    index = VideoIndex(stream.index, len(packets), order, np.r_[0, keyframes], starts, marks)
    if check_end:
        with closing(Decoder(path, index)) as decoder:
            for frame in sorted({int(order.argmax()), len(order) - 1}):
                decoder.frame(frame)
    return index


def _describe_loss(
    path: Path,
    container: InputContainer,
    packets: NDArray[np.void],
    index: VideoIndex,
    timing: Timing,
) -> str:
    kept, broken = packets[: index.packet_count], packets[index.packet_count :]
    end = max([(kept["position"] + kept["size"]).max(), *broken["position"][:1]])
    text = (
        f"the recording is cut short. Its {len(index.packets):,} whole frames "
        f"({timing.duration:.2f} s) are used, and its last {path.stat().st_size - end:,} bytes, "
        "which hold no whole frame, are lost."
    )
    declared = (container.duration or 0) / av.time_base
    # For other formats FFmpeg estimates the duration from what is there.
    stated = container.format.name.startswith(("matroska", "flv"))
    if stated and declared > timing.duration + 1 / timing.rate:
        text += f" It should last {declared:.2f} s."
    return text


def _read_packets(
    container: InputContainer, stream: av.VideoStream, path: Path, state: State, *, may_be_cut: bool
) -> tuple[NDArray[np.void], bool]:
    """The track's packets, and whether they stop short of what the file declares."""
    values, count, end, file_end = array("q"), 0, 0.0, 0
    name, check_duration = container.format.name, state is State.UNKNOWN
    shortfall = None
    try:
        for packet in container.demux() if check_duration else container.demux(stream):
            if not packet.size:
                continue
            pts, dts = (NO_TIME if t is None else t for t in (packet.pts, packet.dts))
            duration, position = packet.duration or 0, packet.pos or 0
            if check_duration and packet.time_base:
                end = max(end, (max(pts, dts) + duration) * float(packet.time_base))
                file_end = position + packet.size
            if packet.stream_index != stream.index:
                continue
            if shortfall:  # It was not the end.
                raise damaged(path, shortfall)
            if packet.is_corrupt and name != "mpegts":
                shortfall = f"is truncated or damaged near frame {count}"
            values.extend((pts, dts, duration, position, packet.size))
            values.extend((packet.is_keyframe, packet.is_discard, packet.is_corrupt))
            check_frames(count := count + 1, path)
    except av.FFmpegError as error:
        shortfall = f"is truncated or damaged near frame {count}"
        if state is not State.CUT:
            raise damaged(path, shortfall) from error
    if not count:
        raise NoFrames("is truncated or damaged: it has no frames. Copy it again.", path)
    if name.startswith(("mov", "avi")) and count < len(stream.index_entries):
        shortfall = f"is truncated: it lists {len(stream.index_entries)} frames, but holds {count}"
    if name == "yuv4mpegpipe" and file_end < path.stat().st_size - len("FRAME\n"):
        shortfall = f"is truncated in frame {count}"
    declared = (container.duration or 0) / av.time_base
    slack = {"flv": max(0.5, 2 * end / count), "mxf": 0.5 * end / count}.get(name)
    if slack and end < declared - slack:
        shortfall = f"is truncated: it should last {declared:.1f} s, not {end:.1f} s"
    if shortfall and not may_be_cut:
        raise damaged(path, shortfall)
    return np.frombuffer(values, _PACKET), shortfall is not None


def _order_by_timestamps(
    packets: NDArray[np.void], stream: av.VideoStream, format_name: str
) -> NDArray[np.int64] | None:
    """The packet of each frame, or None unless packets and frames surely pair off."""
    codec = stream.codec_context
    name = codec.codec.canonical_name
    if not (
        (name in _ONE_FRAME_A_PACKET or codec.codec.intra_only)
        and packets["key"][0]
        and not (name == "h264" and codec.field_order > 1)  # Each field may be a packet.
        and not (name == "mpeg4" and packets["size"].min() <= _PLACEHOLDER_BYTES)
    ):
        return None
    shown = np.flatnonzero(packets["hidden"] == 0)  # An edit list hides the others.
    if format_name in ("avi", "h264", "hevc"):  # These store no time of display.
        return None if codec.has_b_frames or format_name != "avi" else shown
    order = _sorted_order(packets["pts"][shown])
    if order is None or not len(order) or packets["pts"][shown].min() < packets["pts"][0]:
        return None
    # Raw streams that were wrapped later often have B-frames stamped in the order of decoding.
    in_packet_order = bool((np.diff(packets["pts"]) > 0).all())
    return None if codec.has_b_frames and in_packet_order else shown[order]


def _sorted_order(stamps: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """The order that sorts them, if all are there, distinct, and from one run of the clock."""
    order = np.argsort(stamps, kind="stable")
    sound = (
        (stamps != NO_TIME).all()
        and np.diff(stamps[order]).all()
        and (np.abs(order - np.arange(len(order))) <= _MAX_REORDER).all()
    )
    return order if sound else None


def _order_by_decoding(path: Path, track: int, packets: range) -> NDArray[np.int64]:
    def packet_numbers() -> Iterator[int]:
        count = 0
        try:
            numbered = packets_from(container, stream, packets.start)
            for frame in decode_numbered(stream, numbered, packets.stop):
                if is_damaged(frame):
                    raise damaged(path, f"frame {count} is truncated or damaged")
                count += 1
                yield frame.pts or 0
        except av.FFmpegError as error:
            raise damaged(path, f"is truncated or damaged near frame {count}") from error

    with open_container(path) as container:
        stream = picture_stream(container, path, track)
        return np.fromiter(packet_numbers(), np.int64)


def _timing(frames: NDArray[np.void], stream: av.VideoStream, format_name: str) -> Timing:
    time_base = Fraction(stream.time_base.numerator, stream.time_base.denominator)
    stated = stream.guessed_rate or stream.average_rate or Fraction(DEFAULT_FPS)
    rate = Fraction(stated.numerator, stated.denominator)
    step = max(round(1 / rate / time_base), 1)
    stamps = frames["dts" if format_name == "avi" else "pts"]
    if (order := _sorted_order(stamps)) is not None:
        stamps = stamps[order]
    else:  # Where a time is missing or goes back, a frame follows the last at the usual rate.
        known, steps = stamps != NO_TIME, np.diff(stamps)
        steps = np.where(known[1:] & known[:-1] & (steps >= 0), steps, step)
        stamps = np.cumsum(np.r_[stamps[0] if known[0] else 0, steps])
    last_duration = max(int(frames["duration"][-1]), 0) or step
    return Timing(stamps, last_duration, time_base, rate).without_repeats()
