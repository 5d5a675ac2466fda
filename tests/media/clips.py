"""Small videos made for the tests, and a plain decode to compare with."""

from fractions import Fraction

import av
import cv2
import numpy as np


def scene(count=30, width=96, height=64, seed=0):
    """RGB frames that all differ: a smooth texture moving sideways."""
    coarse = np.random.default_rng(seed).integers(40, 220, (12, 40, 3), np.uint8)
    wide = cv2.resize(coarse, (width + 2 * count, height), interpolation=cv2.INTER_CUBIC)
    return [wide[:, 2 * i : 2 * i + width].copy() for i in range(count)]


def encode(
    path,
    frames=None,
    codec="libx264",
    pix_fmt="yuv420p",
    *,
    options=None,
    container=None,
    rate=25,
    stamps=None,
    time_base=None,
    tags=None,
    turn=None,
    sound=None,
    prepare=None,
):
    """`turn` is (degrees, mirrored); `sound` a codec; `prepare` is called with the open file."""
    frames = scene() if frames is None else frames
    if options is None:
        options = {"g": "8", "crf": "14", "bf": "2"} if codec == "libx264" else {"g": "8"}
    if codec == "libx265":
        options = {"preset": "ultrafast", "x265-params": "log-level=none"} | options
    with av.open(str(path), "w", options=container or {}) as file:
        stream = file.add_stream(codec, rate, options)
        encoder = stream.codec_context
        encoder.height, encoder.width = frames[0].shape[:2]
        encoder.pix_fmt, encoder.thread_count = pix_fmt, 1
        encoder.time_base = stream.time_base = time_base = time_base or 1 / Fraction(rate)
        for name, value in (tags or {}).items():
            setattr(encoder, name, value)
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        voice = sound and file.add_stream(sound, 8000, layout="mono")
        if prepare:
            prepare(file)
        for number, pixels in enumerate(frames):
            kind = "rgb24" if pixels.ndim == 3 else "gray16le" if pixels.itemsize > 1 else "gray"
            frame = av.VideoFrame.from_ndarray(pixels, kind)
            if tags:
                matrix = {1: "ITU709", 9: "BT2020"}.get(tags.get("colorspace"), "ITU601")
                levels = tags.get("color_range", 1)
                frame = frame.reformat(
                    format=pix_fmt, dst_colorspace=matrix, dst_color_range=levels, threads=1
                )
            frame.pts, frame.time_base = number if stamps is None else stamps[number], time_base
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
        if voice:
            tone = (8000 * np.sin(np.arange(8000 * len(frames) // 25) / 3)).astype(np.int16)
            heard = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
            heard.sample_rate, heard.pts = 8000, 0
            file.mux(voice.encode(heard) + voice.encode(None))
    return path


def stored_frames(path):
    with av.open(str(path)) as file:
        file.streams.video[0].codec_context.thread_count = 1
        return list(file.decode(video=0))


def decode(path, kind="rgb24"):
    return [frame.to_ndarray(format=kind, threads=1) for frame in stored_frames(path)]


def everything(source):
    return list(source.read(range(len(source))))
