import numpy as np
import pytest

from tests.media.clips import decode, stored_frames
from veilmeter.media import open_source
from veilmeter.media.writer import write_h264


@pytest.mark.parametrize("shape", [(48, 64, 3), (47, 63, 3), (48, 64)])
def test_h264_for_browsers(tmp_path, shape):
    colour = (200, 40, 40) if len(shape) == 3 else 90
    path = tmp_path / "clip.mp4"
    write_h264(path, (np.full(shape, colour, np.uint8) for _ in range(7)), 30000 / 1001)
    first = stored_frames(path)[0]
    assert (first.format.name, first.width, first.height) == ("yuv420p", 64, 48)
    assert (first.colorspace, first.color_range, first.color_primaries) == (1, 1, 1)
    assert np.abs(np.array(decode(path), int) - colour).max() <= 3
    source = open_source(path)
    assert (len(source), source.fps) == (7, pytest.approx(30000 / 1001))
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
