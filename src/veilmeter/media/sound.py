"""Copies sound tracks into a new container as they are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer, OutputContainer

from veilmeter.core.errors import InputError
from veilmeter.media.container import open_container

_SOUND_IN_MPEGTS = ("aac", "aac_latm", "ac3", "eac3", "mp2", "mp3", "dts", "truehd", "opus")
#: AVI starts every track at once. One that is later than this, in seconds, would be heard early.
_LATE = 0.05


@dataclass(frozen=True)
class Sound:
    """Sound tracks of a file, and the seconds by which they move earlier."""

    path: Path
    #: FFmpeg's numbers for the streams.
    tracks: tuple[int, ...]
    shift: Fraction = Fraction(0)

    def held_by(self, kind: str) -> tuple[Self, list[str]]:
        """The tracks that this kind of container can take, and a note for each that is left.

        Raises:
            InputError: it can take none of them, though another container could.
        """
        with open_container(self.path) as original:
            tracks = original.streams.audio
            obstacles = {track.index: self._obstacle(track, kind) for track in tracks}
            known = [obstacles[track.index] for track in tracks if track.codec_context]
        if known and all(known):
            mend = "Write a .mkv file, or leave" if kind != "matroska" else "Leave"
            raise InputError(f"its sound {known[0]}. {mend} out --keep-audio.", self.path)
        notes = [
            f"Sound track {number} was left out: it {obstacle}."
            for number, obstacle in enumerate(obstacles.values(), 1)
            if obstacle
        ]
        return replace(self, tracks=tuple(t for t in self.tracks if not obstacles[t])), notes

    def add_to(
        self, output: OutputContainer, original: InputContainer
    ) -> Iterator["av.Packet[Any]"]:
        """Add the tracks at once, and give their packets."""
        tracks = [track for track in original.streams.audio if track.index in self.tracks]
        copies = {track.index: output.add_stream_from_template(track) for track in tracks}

        def moved() -> Iterator["av.Packet[Any]"]:
            for packet in _audible(original.demux(self.tracks)):
                base = packet.time_base
                ticks = round(self.shift * base.denominator / base.numerator)
                packet.pts, packet.dts = (
                    None if time is None else time - ticks for time in (packet.pts, packet.dts)
                )
                packet.stream = copies[packet.stream_index]
                yield packet

        return moved()

    def _obstacle(self, track: av.AudioStream, kind: str) -> str | None:
        if not track.codec_context:
            return "is in a format that FFmpeg does not know"
        # FFmpeg takes both of these without a word: the first out of step, the second unplayable.
        if kind == "avi" and (track.start_time or 0) * float(track.time_base) - self.shift > _LATE:
            return "starts late, which AVI cannot hold"
        codec = track.codec_context.codec.canonical_name
        if (kind == "mpegts" and codec not in _SOUND_IN_MPEGTS) or not _takes(kind, track):
            return f"cannot be copied into {kind}"
        return None


def _takes(kind: str, track: av.AudioStream) -> bool:
    """Whether a container takes the track. A trial header is written, as some refuse only then."""
    try:
        with av.open(BytesIO(), "w", kind) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True


def _audible(packets: Iterable["av.Packet[Any]"]) -> Iterator["av.Packet[Any]"]:
    """Without what an edit list has cut, but for the one packet that starts a track's decoder."""
    lead_ins: dict[int, av.Packet[Any]] = {}
    started: set[int] = set()
    for packet in (packet for packet in packets if packet.size):
        track = packet.stream_index
        if packet.is_discard:
            lead_ins[track] = packet
            continue
        if track in lead_ins and track not in started:
            yield lead_ins[track]
        started.add(track)
        yield packet
