"""The frames around the one that is looked at, decoded before they are asked for."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Lock

from veilmeter.core.errors import InputError
from veilmeter.core.images import Image
from veilmeter.media import Source

#: The most memory that decoded frames take, unless one alone is larger.
CACHE_BYTES = 320 * 2**20
#: The frames that are kept, at most. A sixth of them are read ahead.
MOST_FRAMES = 48
#: After a jump this many earlier frames are kept too, since the decoder passes them anyway.
PASSED = 3
Reader = Iterator[tuple[int, Image]]


class Frames:
    """Holds a window of one source at a time, and moves it with each request."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._forward, self._backward = (ThreadPoolExecutor(1, "veilmeter") for _ in range(2))
        self._source: Source | None = None
        #: Consecutive frames, some perhaps still to be decoded.
        self._window: dict[int, Future[Image | None]] = {}
        #: What gives the frame `_next`, and those after it.
        self._reader: Reader = iter(())
        self._next = self._latest = 0

    def get(self, source: Source, frame: int) -> Image:
        """The frame as `source.read` gives it. It is shared: paint on a copy."""
        with self._lock:
            coming = self._move(source, source.check_frame(frame))
        # Another tab may have moved the window, or a neighbouring frame may be damaged.
        with suppress(CancelledError, InputError):
            if (image := coming.result()) is not None:
                return image
        (image,) = source.read([frame])
        return image

    def close(self) -> None:
        for executor in (self._forward, self._backward):
            executor.shutdown(wait=False, cancel_futures=True)

    def _move(self, source: Source, frame: int) -> Future[Image | None]:
        room = min(CACHE_BYTES // (3 * int(source.sizes[frame].prod())), MOST_FRAMES)
        ahead, behind = room // 6, room // 3
        near = frame in self._window or 0 < frame - max(self._window, default=frame) <= ahead
        if source is not self._source or not near:
            self._keep(range(0))
            passed = 0 if source.keyframes is None else min(PASSED, behind, frame)
            self._source, self._latest = source, frame
            self._read_from(source, frame - passed)
        if frame < self._latest:
            self._read_back(source, range(max(frame - 2 * behind, 0), frame), behind)
        else:
            self._read_on(source, min(frame + ahead + 1, len(source)))
        self._latest = frame
        self._keep(range(frame - 2 * behind, frame + behind + 1))
        return self._window[frame]

    def _read_from(self, source: Source, frame: int) -> None:
        self._reader, self._next = _numbered(source, range(frame, len(source))), frame

    def _read_on(self, source: Source, stop: int) -> None:
        if self._window and self._next - 1 not in self._window:
            self._read_from(source, max(self._window) + 1)
        for frame in range(self._next, stop):
            self._window[frame] = self._forward.submit(_take, self._reader, frame)
        self._next = max(self._next, stop)

    def _read_back(self, source: Source, wanted: range, least: int) -> None:
        """Each block costs a seek, so one is begun only when `least` frames are missing."""
        block = range(wanted.start, min(self._window))
        if block and (len(block) >= least or block.start == 0):
            reader = _numbered(source, block)
            self._window |= {frame: self._backward.submit(_take, reader, frame) for frame in block}

    def _keep(self, frames: range) -> None:
        for frame in [frame for frame in self._window if frame not in frames]:
            self._window.pop(frame).cancel()


def _numbered(source: Source, frames: range) -> Reader:
    return zip(frames, source.read(frames), strict=True)


def _take(reader: Reader, frame: int) -> Image | None:
    """Passes over frames that are no longer wanted. None if the reader has failed."""
    return next((image for number, image in reader if number == frame), None)
