"""The page sees the frames that `apply` covers."""

from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

import veilmeter
from tests.review.footage import FRAMES, GREEN, RED, boxes, opened, picture
from veilmeter import Boxes
from veilmeter.media import open_source
from veilmeter.web.review import frames


def difference(a, b):
    return np.abs(a.astype(int) - b).mean()


def encoded(path, codec, count, rotation=0):
    """With B-frames where the codec has them, and an uneven rate."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, {"g": "7", "bf": "2"}, width=240, height=160)
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(count):
            image = picture(number % FRAMES)
            image[:8, : number + 1] = 255
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts = number + number // 3
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("room", [0, 2, 12, 48])
def test_any_walk_gets_the_frames_of_a_plain_decode_in_bounded_memory(
    tmp_path, rng, monkeypatch, room
):
    monkeypatch.setattr(frames, "CACHE_BYTES", room * picture(0).nbytes)
    source = open_source(encoded(tmp_path / "long.mkv", "mpeg4", 120))
    expected, cache = list(source.read(range(120))), frames.Frames()

    def walk(moves):
        frame = 0
        for move, times in moves:
            for _ in range(times):
                frame = (frame + move) % 120
                assert (cache.get(source, frame) == expected[frame]).all()
                assert len(cache._window) <= room + 1

    walks = [
        list(zip(rng.choice([1, -1, 0, 3, -5, 47], 25), rng.integers(1, 45, 25), strict=True))
        for _ in range(3)
    ]
    walk(walks[0])
    with ThreadPoolExecutor(2) as tabs:
        list(tabs.map(walk, [each[:8] for each in walks[1:]]))
    cache.close()


@pytest.mark.parametrize("filter", ["blank", "pixelate=25%"])
def test_the_published_view_is_what_apply_writes_for_a_turned_video(tmp_path, out, filter):
    video = encoded(tmp_path / "turned.mp4", "libx264", 12, rotation=90)
    given = Boxes.of([*range(12)] * 2, [[20, 150, 40, 40]] * 12 + [[62, 150, 40, 40]] * 12)
    with opened(video, out, boxes=given, filter=filter, ellipse=True) as page:
        page.edit("keep", tracks=[2])
        page.edit("zone", box=[100, 10, 40, 40])
        source = open_source(video)
        written = veilmeter.apply(source, boxes=out, filter=filter, ellipse=True).frames
        plain = list(source.read(range(12)))
        for frame in (11, 10, 2, 3):
            for published, candidates in ((0, plain), (1, written)):
                shown = page.image(f"api/files/0/frames/{frame}", published=published)
                errors = [difference(shown, each) for each in (*plain, *written)]
                assert np.argmin(errors) == frame + 12 * published
                assert difference(shown, candidates[frame]) < 2.5
        assert page.image("api/files/0/frames/0", width=50).shape == (75, 50, 3)


def test_crops_show_their_track(clip, out):
    with opened(clip, out, boxes=Boxes.joined([boxes(RED), boxes(GREEN, range(3))])) as page:
        for track, colour in ((1, RED), (2, GREEN)):
            strip = page.image(f"api/files/0/tracks/{track}/strip", count=5)
            crop = page.image("api/files/0/crop", track=track, frame=20)
            for square in (*np.hsplit(strip, 5), crop):
                assert square.shape == (96, 96, 3)
                assert square[30:66, 30:66].mean(axis=(0, 1)).argmax() == colour
        assert page.image("api/files/0/crop", frame=0, box="900,0,5,5", size=16).shape[0] == 16
