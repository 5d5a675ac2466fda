"""Numbers a video's frames, from its packets alone where their timestamps can be trusted."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from veilmeter.errors import InputError
from veilmeter.media.container import damaged, main_stream, open_container
from veilmeter.media.decoder import NO_TIME, VideoIndex, decode_numbered, is_damaged, packets_from
from veilmeter.media.limits import check_frames
from veilmeter.media.still import read_pages
from veilmeter.media.timing import DEFAULT_FPS, Timing
from veilmeter.media.truncation import is_whole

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


@dataclass(frozen=True)
class Survey:
    index: VideoIndex
    timing: Timing
    #: False where only decoding the last frame can show that the file was cut.
    known_whole: bool
    notes: list[str]


def survey(path: Path) -> Survey:
    """Read every packet's header, and decode only if that does not settle the frames' order."""
    with open_container(path) as container:
        stream = main_stream(container, path)
        whole = is_whole(path, container.format.name)
        if whole is False:
            raise damaged(path, "is truncated or damaged: part of the file is missing")
        packets = _read_packets(container, stream, path, check_duration=not whole)
        first = int(packets["key"].argmax())
        order = _order_by_timestamps(packets, stream, container.format.name)
        decoded = order is None
        if order is None:
            order = _order_by_decoding(path, first)
        if not len(order):
            raise damaged(path, "has no frame that can be decoded")
        if container.format.name == "gif" and len(read_pages(path)) > len(order):
            raise InputError(
                "has frames that state no delay, which browsers show and FFmpeg skips. Save it "
                "again with a delay for each frame.",
                path,
            )
        keyframes = np.flatnonzero(packets["key"][order] & (order > first))
        # An animation draws each frame over the last, and a palette is sent only when it changes.
        if stream.codec_context.name in ("gif", "apng") or stream.codec_context.pix_fmt == "pal8":
            keyframes = keyframes[:0]
        keyframes = keyframes[keyframes > 0]
        starts = np.r_[first, order[keyframes]]
        marks = [packets[name][starts] for name in ("pts", "dts", "position", "size")]
        index = VideoIndex(order, np.r_[0, keyframes], starts, np.column_stack(marks))
        timing = _timing(packets[order], stream, container.format.name)
        notes = (
            [f"the {first} frames before the first keyframe cannot be decoded."] if first else []
        )
        if packets["broken"].any():
            notes.append(
                "the stream has breaks. Unless it was joined from parts, frames may be missing, "
                "and boxes given by frame number may be late or early."
            )
        return Survey(index, timing, bool(whole) or decoded, notes)


def _read_packets(
    container: InputContainer, stream: av.VideoStream, path: Path, *, check_duration: bool
) -> NDArray[np.void]:
    values, count, end, file_end = array("q"), 0, 0.0, 0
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
            if packet.is_corrupt and container.format.name != "mpegts":
                raise damaged(path, f"is truncated or damaged near frame {count}")
            values.extend((pts, dts, duration, position, packet.size))
            values.extend((packet.is_keyframe, packet.is_discard, packet.is_corrupt))
            check_frames(count := count + 1, path)
    except av.FFmpegError as error:
        raise damaged(path, f"is truncated or damaged near frame {count}") from error
    name = container.format.name
    if not count:
        raise damaged(path, "has no frames")
    if name.startswith(("mov", "avi")) and count < len(stream.index_entries):
        raise damaged(path, f"lists {len(stream.index_entries)} frames, but holds {count}")
    if name == "yuv4mpegpipe" and file_end < path.stat().st_size - len("FRAME\n"):
        raise damaged(path, f"is truncated in frame {count}")
    declared = (container.duration or 0) / av.time_base
    slack = {"flv": max(0.5, 2 * end / count), "mxf": 0.5 * end / count}.get(name)
    if slack and end < declared - slack:
        raise damaged(path, f"is truncated: it should last {declared:.1f} s, not {end:.1f} s")
    return np.frombuffer(values, _PACKET)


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


def _order_by_decoding(path: Path, first: int) -> NDArray[np.int64]:
    def packet_numbers() -> Iterator[int]:
        count = 0
        try:
            for frame in decode_numbered(stream, packets_from(container, stream, first)):
                if is_damaged(frame):
                    raise damaged(path, f"frame {count} is truncated or damaged")
                count += 1
                yield frame.pts or 0
        except av.FFmpegError as error:
            raise damaged(path, f"is truncated or damaged near frame {count}") from error

    with open_container(path) as container:
        stream = main_stream(container, path)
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
        steps = np.where(known[1:] & known[:-1] & (steps > 0), steps, step)
        stamps = np.cumsum(np.r_[stamps[0] if known[0] else 0, steps])
    return Timing(stamps, max(int(frames["duration"][-1]), 0) or step, time_base, rate)
